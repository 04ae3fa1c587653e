"""A fitted recording, and the file that stores it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import numpy as np

from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import SEGMENTS, Pose, forward_kinematics
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS, Shape
from synth.geometry.arrays import Array, Points, blocks
from synth.reporting.errors import refuse_newer

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Motion:
    """One person's body and its pose in each frame of a file. The world is Z up, in metres, with the floor at 0."""

    body: str
    shape: Shape
    pose: Pose
    valid: Array
    """(F,) false where the markers did not determine a trustworthy pose."""
    measured: Array
    """(F, K) false where no marker informed the keypoint."""
    support: Array
    """(F, 2) the height of what each foot, left then right, stands on; NaN while it is in the air."""
    rate: float
    source_to_world: Array
    events: tuple[tuple[int, str, str], ...] = ()
    """Frame, name (such as left_heel_strike) and where it came from."""
    markers: Points = field(default_factory=lambda: np.empty((0, 3)))
    """(M, 3) the centre of each marker that the recording had, in the bind pose, without its name."""
    marker_segments: Array = field(default_factory=lambda: np.empty(0, int))
    """(M,) the segment that carries each."""

    def keypoints(self, names: Sequence[str] = ANATOMICAL.names) -> Points:
        """(F, K, 3) the anatomical keypoints, or those of them that are named. NaN in frames that are not valid."""
        body, rows = load_body(self.body), [KEYPOINT[name] for name in names]
        bones, local = body.bones(self.shape.joints), body.local_keypoints(self.shape)[rows]
        points = np.empty((len(self.pose), len(rows), 3))
        for block in blocks(len(points)):
            points[block] = forward_kinematics(self.pose[block], bones).to_world(KEYPOINT_SEGMENTS[rows], local)
        points[~self.valid] = np.nan
        return points

    def save(self, file: IO[bytes]) -> None:
        """Writes the motion, with its keypoints, as NumPy's .npz."""
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            names=ANATOMICAL.names,
            keypoints=self.keypoints(),
            valid=self.valid,
            measured=self.measured,
            support=self.support,
            source_to_world=self.source_to_world,
            rate=self.rate,
            events=np.array(self.events, str).reshape(-1, 3),
            body=self.body,
            segments=SEGMENTS,
            shape=self.shape.coefficients,
            joints=self.shape.joints,
            angles=self.pose.angles,
            position=self.pose.position,
            markers=self.markers,
            marker_segments=self.marker_segments,
        )

    def to_bytes(self) -> bytes:
        with io.BytesIO() as file:
            self.save(file)
            return file.getvalue()

    @classmethod
    def load(cls, file: Path | IO[bytes]) -> "Motion":
        """Reads what `save` wrote, in this release or an earlier one."""
        with np.load(file) as stored:
            refuse_newer("This motion", stored["format_version"], FORMAT_VERSION)
            motion = cls(
                body=str(stored["body"]),
                shape=Shape(stored["shape"], stored["joints"]),
                pose=Pose(stored["angles"], stored["position"]),
                valid=stored["valid"],
                measured=stored["measured"],
                support=stored["support"],
                rate=float(stored["rate"]),
                source_to_world=stored["source_to_world"],
                events=tuple((int(frame), str(name), str(source)) for frame, name, source in stored["events"]),
                **{name: stored[name] for name in ("markers", "marker_segments") if name in stored},
            )
            if motion.body == "smplx":  # its segments' axes were not symmetric in release 0.1.0
                shape = load_body("smplx").with_joints_at(motion.shape, motion.pose, stored["keypoints"])
                motion = replace(motion, shape=shape)
        return motion
