"""The stretches of consecutive frames that one split's sequences show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synth.body.motion import Motion
from synth.geometry.arrays import Array, runs
from synth.scene.clip import FittedTrial

SHORTEST_SECONDS = 0.25


def apportion(total: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers that add up to `total`, in proportion to the weights, by largest remainder."""
    exact = total * np.array(weights) / sum(weights)
    counts = np.floor(exact + 1e-9).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return list(counts.tolist())


def stretches(motion: Motion, frame_rate: float | None) -> list[range]:
    """The runs of valid frames that are long enough to show, at the nearest whole fraction of the motion's rate."""
    step = max(1, round(motion.rate / (frame_rate or motion.rate)))
    found = [range(run.start, run.stop, step) for run in runs(motion.valid)]
    shortest = min(max(map(len, found)), SHORTEST_SECONDS * motion.rate / step)
    return [frames for frames in found if len(frames) >= shortest]


def _middle_in_view(trial: FittedTrial, stretch: range) -> int | None:
    """The position in a stretch of the middle one of the frames that most calibrated cameras see. None without any."""
    if not trial.cameras:
        return None
    seeing = trial.in_view[stretch].sum(1)
    best = np.flatnonzero(seeing == seeing.max())
    return int(best[len(best) // 2])


@dataclass(frozen=True, eq=False)
class SequencePool:
    """One split's sequences, in the order in which they are rendered. The pool holds no motion."""

    trials: Array
    """(T,) ids."""
    files: Array
    """(T,) each trial's file id."""
    clips: Array
    """(N, 5) the position of a trial in `trials`, a stretch's start, stop and step, and how many frames are shown."""

    @classmethod
    def build(
        cls, members: Iterable[tuple[FittedTrial, float]], frames: int | None, frame_rate: float | None
    ) -> "SequencePool":
        """Share `frames` between the trials' stretches by length and weight. None takes every frame once.

        A stretch that gets more frames than it has is shown several times. A file's first person leads its
        sequences, and the others appear beside them.
        """
        files: dict[str, str] = {}
        led, found, weights, middles = set(), [], [], []
        for index, (trial, weight) in enumerate(members):
            files[trial.id] = trial.file
            if weight and trial.file not in led:
                led.add(trial.file)
                for stretch in stretches(trial.motion, frame_rate):
                    found.append((index, stretch))
                    weights.append(weight * len(stretch))
                    middles.append(_middle_in_view(trial, stretch))
        counts = [len(stretch) for _, stretch in found] if frames is None else apportion(frames, weights)
        for row, ((index, stretch), count, middle) in enumerate(zip(found, counts, middles, strict=True)):
            if middle is not None and 0 < count < len(stretch):
                found[row] = index, stretch[min(max(middle - count // 2, 0), len(stretch) - count) :][:count]
        clips = [
            (index, stretch.start, stretch.stop, stretch.step, min(count - done, len(stretch)))
            for (index, stretch), count in zip(found, counts, strict=True)
            for done in range(0, count, len(stretch))
        ]
        return cls(np.array(list(files)), np.array(list(files.values())), np.array(clips))

    @cached_property
    def starts(self) -> Array:
        """(N + 1,) how many frames are shown before each clip, and in all."""
        return np.r_[0, np.cumsum(self.clips[:, 4])]

    def frames(self, row: int) -> tuple[str, Array, Array]:
        """A clip's trial, the frames that it shows, and the whole stretch of which they are the middle."""
        trial, start, stop, step, size = self.clips[row]
        whole = np.arange(start, stop, step)
        return str(self.trials[trial]), whole[(len(whole) - size) // 2 :][:size], whole
