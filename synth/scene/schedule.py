"""Which frame of which trial each image shows."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from synth.geometry.arrays import Array, runs, spread, to_matrices
from synth.scene.recipe import DEFAULT_COUNT, MAX_IMAGES, Recipe
from synth.scene.splits import Source, apportion, divide

POSE_WIDTH = 0.6
"""Poses count as alike within about this distance, in radians over all joints."""
UNUSUAL_SHARE = 0.1
MOST_CANDIDATES, MOST_COMPARED = 20_000, 1500
_GOLDEN = (5**0.5 - 1) / 2


class FramePool:
    """The frames of one split. Rare poses are drawn more often, so standing about does not fill a dataset."""

    def __init__(self, frames: list[tuple[Source, Array]]) -> None:
        self.frames = frames
        self.sources = [source for source, _ in frames]

    @cached_property
    def _candidates(self) -> tuple[Array, Array, Array]:
        """Source and frame of each, the running total of their weights, and the rarest of them."""
        most = max(20, MOST_CANDIDATES // len(self.frames))
        picked = [spread(frames, most) for _, frames in self.frames]
        rows = np.concatenate([np.c_[np.full(len(frames), index), frames] for index, frames in enumerate(picked)])
        features = np.concatenate(
            [_features(source, frames) for source, frames in zip(self.sources, picked, strict=True)]
        )
        others = features[spread(np.arange(len(rows)), MOST_COMPARED)]
        crowding = np.concatenate(
            [
                np.exp(-cdist(part, others, "sqeuclidean") / POSE_WIDTH**2).sum(1)
                for part in np.array_split(features, len(rows) // 2000 + 1)
            ]
        )
        weights = 1 / (crowding + 1 + 0.002 * len(others))
        weights /= np.bincount(rows[:, 0], weights)[rows[:, 0]] ** 0.6  # nor does one lively trial crowd out the rest
        oddness = np.linalg.norm(features - np.average(features, axis=0, weights=weights), axis=1)
        rare = np.argsort(-oddness, kind="stable")[: max(1, int(UNUSUAL_SHARE * len(rows)))]
        return rows, np.cumsum(weights.round(9)) / weights.round(9).sum(), rare

    def draw(self, position: float, unusual: bool = False) -> tuple[Source, int]:
        """`position` runs from 0 to 1."""
        rows, cumulative, rare = self._candidates
        row = rare[int(position * len(rare))] if unusual else min(np.searchsorted(cumulative, position), len(rows) - 1)
        index, frame = rows[row]
        return self.sources[index], int(frame)


def _features(source: Source, frames: Array) -> Array:
    angles = source.motion.pose.angles[frames]
    return np.c_[2 * to_matrices(angles[:, 0])[:, 2], angles[:, 1:].reshape(len(frames), -1)]


@dataclass(frozen=True, eq=False)
class Clip:
    """People, place and cameras that stay the same: one moment, or the frames of a sequence."""

    number: int
    split: str
    source: Source
    frames: Array
    whole: Array
    """All the frames that its cameras are placed to see."""
    unusual: bool = False


class Schedule:
    def __init__(self, recipe: Recipe, sources: list[Source]) -> None:
        self.recipe = recipe
        self.views = max(1, len(recipe.scene.rig) + len(recipe.scene.calibration))
        self.division = divide(recipe, sources, recipe.count or DEFAULT_COUNT)
        self.pools = {split: FramePool(frames) for split, frames in self.division.frames.items()}
        self._clips: list[Clip] = []
        self._starts: list[int] = []
        self.counts = dict(self.division.counts)
        if recipe.sequence:
            self._lay_out_sequences()
        self.total = sum(self.counts.values())

    def _lay_out_sequences(self) -> None:
        """Every stretch of valid frames gets its share of the images, in several takes if that is more than it has."""
        start = 0
        for split, pool in self.pools.items():
            stretches = [(source, stretch) for source in _leads(pool.sources) for stretch in self._stretches(source)]
            lengths: list[float] = [len(stretch) for _, stretch in stretches]
            if self.recipe.count is None:
                self.counts[split] = min(int(sum(lengths)) * self.views, MAX_IMAGES)
            end = start + self.counts[split]
            for (source, stretch), frames in zip(
                stretches, apportion(-(-self.counts[split] // self.views), lengths), strict=True
            ):
                for done in range(0, frames, len(stretch)):
                    size = min(frames - done, len(stretch))
                    middle = stretch[(len(stretch) - size) // 2 :][:size]
                    self._clips.append(Clip(len(self._clips), split, source, middle, stretch))
                    self._starts.append(start)
                    start = min(start + size * self.views, end)

    def _stretches(self, source: Source) -> list[Array]:
        step = max(1, round(source.motion.rate / (self.recipe.frame_rate or source.motion.rate)))
        found = [np.arange(run.start, run.stop, step) for run in runs(source.motion.valid)]
        longest = max(map(len, found))
        return [frames for frames in found if len(frames) >= min(longest, 0.25 * source.motion.rate / step)]

    def locate(self, index: int) -> tuple[int, int, int]:
        """The number of an image's take, its camera, and its place among the take's frames."""
        if not self.recipe.sequence:
            first = self._split_start(index)[1]
            return index - (index - first) % self.views, (index - first) % self.views, 0
        number = bisect_right(self._starts, index) - 1
        return number, *divmod(index - self._starts[number], len(self._clips[number].frames))

    def _split_start(self, index: int) -> tuple[str, int]:
        ends = np.cumsum(list(self.counts.values()))
        split = list(self.counts)[bisect_right(ends, index)]
        return split, int(ends[bisect_right(ends, index)]) - self.counts[split]

    def clip(self, number: int) -> Clip:
        if self.recipe.sequence:
            return self._clips[number]
        split = self._split_start(number)[0]
        unusual = np.random.default_rng([self.recipe.seed, 2, number]).random() < self.recipe.hard_cases.unusual_pose
        position = (np.random.default_rng([self.recipe.seed, 1]).random() + number // self.views * _GOLDEN) % 1
        source, frame = self.pools[split].draw(position, unusual)
        return Clip(number, split, source, np.array([frame]), np.flatnonzero(source.motion.valid), bool(unusual))


def _leads(sources: list[Source]) -> list[Source]:
    """The first person of each file. The others appear beside them."""
    return list({source.file: source for source in reversed(sources)}.values())[::-1]
