"""The people in a recording, at any moment between its frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import Pose
from synth.body.motion import Motion
from synth.evaluation.marker_alignment import LIMBS
from synth.footage.joint_fit import fit_joints
from synth.footage.joint_table import is_joint_table
from synth.geometry.arrays import Array, Points
from synth.pipeline.batch_fitting import fit_job
from synth.pipeline.job import load_job
from synth.reporting.errors import SynthError
from synth.reporting.problems import log, report_problems


@dataclass(frozen=True, eq=False)
class Subject:
    """One recorded person. Times are in seconds from the recording's first frame."""

    motion: Motion
    keypoints: Points
    """(frames, K, 3) in metres in the motion's world, and NaN in frames that are not valid."""
    report: dict[str, Any]
    fingerprint: str | None = None
    """Of the movement, as rendered datasets store it. A table of joint centres has none."""

    @cached_property
    def times(self) -> Array:
        """Of its frames."""
        return np.arange(len(self.keypoints)) / self.motion.rate

    @cached_property
    def limbs(self) -> Points:
        """(frames, 12, 3) the limb joints, with NaN for those that were not measured."""
        return np.where(self.motion.measured[:, LIMBS, None], self.keypoints[:, LIMBS], np.nan)

    def at(self, time: float) -> tuple[Pose, Points, Array] | None:
        """The pose, the keypoints and which of them were measured. None unless both frames around it are valid."""
        position = round(time * self.motion.rate, 3)
        frames, share = [int(np.floor(position)), int(np.ceil(position))], position % 1
        if frames[0] < 0 or frames[1] >= len(self.times) or not self.motion.valid[frames].all():
            return None
        pose, weights = self.motion.pose[frames], np.array([1 - share, share])
        before, after = map(Rotation.from_rotvec, pose.angles)
        angles = (before * Rotation.from_rotvec(share * (before.inv() * after).as_rotvec())).as_rotvec()
        keypoints = np.tensordot(weights, self.keypoints[frames], 1)
        return Pose(angles[None], (weights @ pose.position)[None]), keypoints, self.motion.measured[frames].all(0)


def read_subjects(recording: Path, **options: Any) -> list[Subject]:
    """Everyone in a marker recording, fitted with a job's `options`, or the person in a table of joint centres."""
    if recording.is_dir():
        raise SynthError(f"{recording} is a folder. Give the one recording that was made with the videos.")
    if is_joint_table(recording):
        subjects = [Subject(*fit_joints(recording))]
    else:
        job = load_job(recording, **options)
        if len(job.recordings) > 1:
            raise SynthError(f"{recording} lists several recordings. Give the one that was made with the videos.")
        outcomes = list(fit_job(job))
        subjects = [
            Subject(each.result.motion, each.result.motion.keypoints(), each.result.report, each.trial.fingerprint)
            for each in outcomes
            if each.trial and not isinstance(each.result, str)
        ]
        report_problems([each.result for each in outcomes if isinstance(each.result, str)], len(subjects))
    if not all(np.isfinite(subject.limbs).any() for subject in subjects):
        raise SynthError(f"{recording} measures no joint, as with an animated skeleton. Real video needs markers.")
    for subject in subjects:
        for text in subject.report["warnings"]:
            log.warning("Check %s: %s", recording, text)
        for text in subject.report["notes"]:
            log.warning("Note on %s: %s", recording, text)
    return [_on_floor_of(subject, subjects[0]) for subject in subjects]


def _on_floor_of(subject: Subject, first: Subject) -> Subject:
    """Each fit finds its own floor, and the people of one video need one world."""
    motion, to_world = subject.motion, first.motion.source_to_world
    if not np.allclose(motion.source_to_world[:3, :3], to_world[:3, :3]):
        raise SynthError("The recording's people were read with different axes. Export only those who are filmed.")
    shift = to_world[:3, 3] - motion.source_to_world[:3, 3]
    motion = replace(motion, pose=Pose(motion.pose.angles, motion.pose.position + shift), source_to_world=to_world)
    return replace(subject, motion=motion, keypoints=subject.keypoints + shift)
