"""Which frame of which trial each image shows. Images are known by their index, which is their id less one."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np
from pydantic import BaseModel

from synth.geometry.arrays import Array
from synth.scene.clip import Clip, FittedTrial
from synth.scene.sequences import SequencePool
from synth.scene.settings import RenderSettings
from synth.scene.stills import StillPool

Pool = StillPool | SequencePool
_GOLDEN_RATIO = (5**0.5 - 1) / 2
"""Steps of this length around a circle cover it evenly, however many are taken."""


class Block(BaseModel, frozen=True):
    """Consecutive images of one split that draw on one pool. A dataset grows by getting more blocks."""

    split: str
    first: int
    """The index of its first image."""
    images: int
    salt: int
    """A number that follows from the recordings, so that other recordings get other people and places."""
    first_sequence: int = 0
    """How many sequence clips come before it."""

    @property
    def indices(self) -> range:
        """Of its images."""
        return range(self.first, self.first + self.images)


class Schedule:
    """Looks up an image's clip. It asks for a block's pool and a trial's motion only when it needs them."""

    def __init__(
        self,
        settings: RenderSettings,
        blocks: Sequence[Block],
        pool: Callable[[Block], Pool],
        trial: Callable[[str], FittedTrial],
    ) -> None:
        self.settings, self.blocks, self._pool, self._trial = settings, blocks, pool, trial
        self.total = sum(block.images for block in blocks)

    def block(self, index: int) -> Block:
        """The block that an image belongs to."""
        return self.blocks[bisect_right(self.blocks, index, key=lambda block: block.first) - 1]

    def clip_images(self, index: int) -> range:
        """All the images, from every camera, of the moment or the sequence that an image shows."""
        block, views = self.block(index), self.settings.views
        start = (index - block.first) // views
        stop = start + 1
        if isinstance(pool := self._pool(block), SequencePool):
            start, stop = pool.starts[np.searchsorted(pool.starts, start, "right") - 1 :][:2]
        return block.indices[start * views : stop * views]

    def locate(self, index: int) -> tuple[int, int, int]:
        """The argument of `clip` for an image, the number of its camera, and its place among the clip's frames."""
        first, block = self.clip_images(index).start, self.block(index)
        pool = self._pool(block)
        if isinstance(pool, SequencePool):
            return first, *divmod(index - first, int(pool.clips[self._row(first), 4]))
        apart = index != first and not self._trial(self._draw(pool, first)[0]).seen_at_once
        return index if apart else first, index - first, 0

    def sequence_id(self, index: int) -> int:
        """The id of the sequence, one clip from one camera, that an image of a job of sequences is in."""
        block, (first, view, _) = self.block(index), self.locate(index)
        return (block.first_sequence + self._row(first)) * self.settings.views + view + 1

    def clip(self, first: int) -> Clip:
        """The clip that begins with this image."""
        block = self.block(first)
        pool, seed = self._pool(block), (self.settings.seed, block.salt)
        if isinstance(pool, SequencePool):
            row = self._row(first)
            name, frames, whole = pool.frames(row)
            trial = self._trial(name)
            return Clip(
                block.first_sequence + row, seed, block.split, trial, frames, whole, self._partners(pool, trial)
            )
        moment = self.clip_images(first).start
        name, span, within, unusual = self._draw(pool, moment)
        trial = self._trial(name)
        if trial.seen_at_once:
            frame = _pick(trial.still_frames, span, within)
        else:  # the cameras cover different parts of the lab, so each gets a moment of its own
            seen = np.flatnonzero(trial.in_view[:, max(first - moment - len(self.settings.scene.rig), 0)])
            frame, unusual = _pick(seen, pool.span(name), within), False
        whole, stranger = np.flatnonzero(trial.motion.valid), partial(self._stranger, pool)
        return Clip(
            first, seed, block.split, trial, np.array([frame]), whole, self._partners(pool, trial), stranger, unusual
        )

    def _row(self, first: int) -> int:
        block = self.block(first)
        return int(
            np.searchsorted(cast(SequencePool, self._pool(block)).starts, (first - block.first) // self.settings.views)
        )

    def _draw(self, pool: StillPool, first: int) -> tuple[str, range, float, bool]:
        seed = self.settings.seed, self.block(first).salt
        unusual = bool(np.random.default_rng([*seed, 2, first]).random() < self.settings.hard_cases.unusual_pose)
        position = (np.random.default_rng([*seed, 1]).random() + first // self.settings.views * _GOLDEN_RATIO) % 1
        return *pool.draw(position, unusual), unusual

    def _stranger(self, pool: StillPool, position: float) -> tuple[FittedTrial, int]:
        name, span, within = pool.draw(position)
        trial = self._trial(name)
        return trial, _pick(trial.still_frames, span, within)

    def _partners(self, pool: Pool, trial: FittedTrial) -> list[FittedTrial]:
        file = pool.files[pool.trials == trial.id][0]
        return [self._trial(name) for name in pool.trials[pool.files == file].tolist() if name != trial.id]


def _pick(frames: Array, span: range, within: float) -> int:
    low, high = np.searchsorted(frames, [span.start, span.stop])
    return int(frames[min(low + int(within * (high - low)), high - 1)]) if high > low else span.start
