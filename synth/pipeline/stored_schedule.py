"""A dataset's splits and schedule, as they are stored before its first image is made. They are only ever added to."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from pydantic import BaseModel

from synth.body.motion import Motion
from synth.pipeline.defaults import Defaults
from synth.pipeline.scan import TrialIdentity
from synth.pipeline.splits import Windows
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.reporting.errors import refuse_newer
from synth.scene.clip import FittedTrial
from synth.scene.schedule import Block, Pool, Schedule
from synth.scene.sequences import SequencePool
from synth.scene.settings import MAX_IMAGES, RenderSettings
from synth.scene.stills import StillPool
from synth.storage.files import digest

MOST_CACHED_FRAMES = 250_000
"""A process keeps the motions that it used last, up to so many frames: about 300 MB."""
LoadTrial = Callable[[str], FittedTrial]


class ScheduledTrial(TrialIdentity, frozen=True):
    """A trial whose motion and split are fixed."""

    inputs: str
    """A digest of its recording with the static trial and marker map that the job gave it."""
    windows: Windows
    size: int = 1
    """Its claim on the images: 1 for stills, and its valid frames for sequences."""
    drawn: dict[str, float] = {}
    """About how many images of each split have been meant for it so far."""


class StoredSchedule(BaseModel, frozen=True):
    """The content of `.work/schedule.json`."""

    format_version: int = FORMAT_VERSION
    settings: dict[str, Any] = {}
    """Those of the job's that cannot change."""
    defaults: Defaults | None = None
    """Which of those were left to the defaults. None if release 0.1.0 began the dataset."""
    packs: list[str] = []
    """The checksum of each asset pack."""
    split_by: str = "none"
    split_rule: str | None = None
    trials: list[ScheduledTrial] = []
    blocks: list[Block] = []
    batches: list[int] = []
    """How many images the first run and each extension added."""
    sequences: int = 0

    @classmethod
    def read(cls, workspace: Workspace) -> "StoredSchedule | None":
        """None until the job's first schedule is stored."""
        if not workspace.schedule.exists():
            return None
        content = workspace.schedule.read_json()
        refuse_newer(workspace.dataset, content["format_version"], FORMAT_VERSION)
        return cls(**content)

    def write(self, workspace: Workspace, pools: Mapping[Block, Pool]) -> None:
        """Store it, after the pools of its new blocks."""
        for block, pool in pools.items():
            with workspace.pool(block.first).writer() as file:
                np.savez(file, **{field.name: getattr(pool, field.name) for field in fields(pool)})
        workspace.schedule.write(self.model_dump_json().encode())

    def images(self, split: str | None = None) -> int:
        """How many images a split has, or the whole dataset."""
        return sum(block.images for block in self.blocks if split in (None, block.split))

    def with_batch(
        self,
        settings: RenderSettings,
        counts: Mapping[str, int | None],
        weights: Mapping[str, Mapping[str, float]],
        load: LoadTrial,
    ) -> tuple["StoredSchedule", dict[Block, Pool]]:
        """The schedule with more images, and their pools.

        For each split, `counts` has the number of images, or None for every frame of its sequences, and `weights`
        says how much each of its trials is drawn on.
        """
        salt = int(digest(sorted(trial.fingerprint or trial.content for trial in self.trials)), 16) % 2**52
        pools: dict[Block, Pool] = {}
        first, sequences = self.images(), self.sequences
        drawn = {trial.id: dict.fromkeys(trial.windows, 0.0) | trial.drawn for trial in self.trials}
        for split, images in counts.items():
            members = [(trial, weights[split][trial.id]) for trial in self.trials if trial.id in weights[split]]
            pool: Pool
            if settings.sequence:
                frames = images and -(-images // settings.views)
                pool = SequencePool.build(((load(t.id), weight) for t, weight in members), frames, settings.frame_rate)
                images = images or min(int(pool.starts[-1]) * settings.views, MAX_IMAGES)
            else:
                usable = ((load(t.id), t.windows[split], weight) for t, weight in members)
                pool = StillPool.build(usable, len(members), settings.poses.even)
            block = Block(split=split, first=first, images=images or 0, salt=salt, first_sequence=sequences)
            pools[block] = pool
            claims = sum(weight * trial.size for trial, weight in members)
            for trial, weight in members:
                drawn[trial.id][split] += block.images * weight * trial.size / claims
            first, sequences = first + block.images, sequences + len(getattr(pool, "clips", ()))
        added = {
            "blocks": [*self.blocks, *pools],
            "batches": [*self.batches, first - self.images()],
            "sequences": sequences,
        }
        added["trials"] = [trial.model_copy(update={"drawn": drawn[trial.id]}) for trial in self.trials]
        return self.model_copy(update=added), pools

    def open(self, workspace: Workspace, settings: RenderSettings) -> Schedule:
        """The schedule for the scene sampler, which reads pools and motions from the store as it needs them."""

        @lru_cache(maxsize=4)
        def pool(block: Block) -> Pool:
            with np.load(io.BytesIO(workspace.pool(block.first).read())) as arrays:
                return SequencePool(**arrays) if settings.sequence else StillPool(**arrays)

        return Schedule(settings, self.blocks, pool, trial_loader(workspace, settings, self.trials))


def trial_loader(workspace: Workspace, settings: RenderSettings, trials: Iterable[TrialIdentity]) -> LoadTrial:
    """A function that reads a fitted trial by its id, and remembers the latest."""
    by_id = {trial.id: trial for trial in trials}

    @cached(LRUCache(MOST_CACHED_FRAMES, lambda trial: min(len(trial.motion.valid), MOST_CACHED_FRAMES)))
    def load(name: str) -> FittedTrial:
        motion = Motion.load(io.BytesIO(workspace.motion(name).read()))
        cameras = settings.scene.calibration
        changes = {"moved": True} if cameras and "moved" in workspace.report(name) else {}
        return FittedTrial(name, by_id[name].subject, by_id[name].file, motion, cameras, changes)

    return load


@dataclass(frozen=True)
class ShardIndex:
    """Which images each shard holds. Stored shards rely on this arithmetic, so it is part of the format."""

    batches: list[int]

    @cached_property
    def _runs(self) -> list[tuple[int, range]]:
        """For each batch, its first shard's number and the first image of each of its shards."""
        runs, shard, first = [], 0, 0
        for images in self.batches:
            starts = range(first, first + images, min(max(images // 100, 2), 20))  # small jobs get small shards
            runs.append((shard, starts))
            shard, first = shard + len(starts), first + images
        return runs

    def __len__(self) -> int:
        return sum(len(starts) for _, starts in self._runs)

    def images(self, shard: int) -> range:
        """The indices of a shard's images."""
        first, starts = next(run for run in reversed(self._runs) if run[0] <= shard)
        return range(starts.start, starts.stop)[(shard - first) * starts.step :][: starts.step]

    def shard(self, index: int) -> int:
        """The number of the shard that holds an image."""
        first, starts = next(run for run in reversed(self._runs) if run[1].start <= index)
        return first + (index - starts.start) // starts.step
