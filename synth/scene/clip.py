"""What the schedule hands to the scene sampler: fitted trials, and the frames of them that one scene shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from synth.body.mirroring import mirror_motion
from synth.body.motion import Motion
from synth.geometry.arrays import Array, Points, single
from synth.scene.camera_placement import frames_in_view
from synth.scene.presets import CalibratedCamera


@dataclass(frozen=True, eq=False)
class FittedTrial:
    """One person's motion, under the dataset's neutral ids."""

    id: str
    subject: str
    file: str
    """Shared by the people who were recorded together."""
    motion: Motion
    cameras: Sequence[CalibratedCamera] = ()
    """The job's calibrated cameras, which may see only part of the motion."""
    changes: Mapping[str, str | int] = field(default_factory=dict)
    """How the motion differs from the recording, as the keys that this adds to a person's `source`."""

    @cached_property
    def mirror_image(self) -> "FittedTrial":
        """The same trial with left and right exchanged."""
        return replace(self, motion=mirror_motion(self.motion), changes={"mirrored": True})

    @cached_property
    def keypoints(self) -> Points:
        """(frames, keypoints, 3) in metres, and NaN in frames that are not valid."""
        return single(self.motion.keypoints())

    @cached_property
    def in_view(self) -> Array:
        """(frames, cameras) whether each calibrated camera sees the person. Without any, the valid frames."""
        return frames_in_view(self.motion, self.cameras) if self.cameras else self.motion.valid[:, None]

    @cached_property
    def seen_at_once(self) -> bool:
        """Whether there is a frame in which all the cameras see the person."""
        return bool(self.in_view.all(1).any())

    @cached_property
    def still_frames(self) -> Array:
        """The frames that stills may show: those that all cameras see or, failing that, that any camera sees."""
        return np.flatnonzero(self.in_view.all(1) if self.seen_at_once else self.in_view.any(1))


Stranger = Callable[[float], tuple[FittedTrial, int]]


@dataclass(frozen=True, eq=False)
class Clip:
    """Frames that share their people, place and cameras: one moment, or a sequence."""

    number: int
    """Unique in the dataset."""
    seed: tuple[int, ...]
    """It follows from the job's seed and its recordings."""
    split: str
    trial: FittedTrial
    frames: Array
    whole: Array
    """All the frames that its fixed cameras are placed to see."""
    partners: list[FittedTrial]
    """The split's other people from the same file."""
    stranger: Stranger | None = None
    """For stills: turns a number from 0 to 1 into any trial and frame of the split."""
    unusual: bool = False

    def mirror_image(self) -> "Clip":
        """The same clip with everyone in it mirrored."""
        recorded = self.stranger

        def stranger(position: float) -> tuple[FittedTrial, int]:
            trial, frame = cast(Stranger, recorded)(position)
            return trial.mirror_image, frame

        partners = [partner.mirror_image for partner in self.partners]
        return replace(self, trial=self.trial.mirror_image, partners=partners, stranger=stranger if recorded else None)
