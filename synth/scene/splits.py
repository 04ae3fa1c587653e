"""Divides recordings between train, val and test so that no person, trial or moment is in two of them."""

from dataclasses import dataclass

import numpy as np

from synth.body.motion import Motion
from synth.geometry.arrays import Array
from synth.scene.recipe import SPLITS, Recipe

GAP_SECONDS = 0.3
"""Between stretches of one recording that go to different splits."""


@dataclass(frozen=True, eq=False)
class Source:
    """A fitted trial, under neutral ids."""

    trial: str
    subject: str
    group: str
    """Shared by all who may be one person, or who were recorded together."""
    recording: str
    """Shared by the people in one file, and by copies of it."""
    file: str
    motion: Motion


@dataclass(frozen=True)
class Division:
    by: str
    """subject, trial, time or none."""
    frames: dict[str, list[tuple[Source, Array]]]
    counts: dict[str, int]


def apportion(total: int, weights: list[float]) -> list[int]:
    """Whole numbers in proportion to the weights, by largest remainder."""
    exact = total * np.array(weights) / sum(weights)
    counts = np.floor(exact + 1e-9).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return list(counts.tolist())


def divide(recipe: Recipe, sources: list[Source], total: int) -> Division:
    shares = {name: getattr(recipe.splits, name) for name in SPLITS}
    wanted = [name for name, count in zip(SPLITS, apportion(total, list(shares.values())), strict=True) if count]
    valid = [(source, np.flatnonzero(source.motion.valid)) for source in sources]
    by, frames = "none", {wanted[0]: valid}
    for level, key in ("time", None), ("trial", "recording"), ("subject", "group"):
        if key is None:
            found = None if recipe.sequence else _by_time(valid, {name: shares[name] for name in wanted})
        else:
            found = _by_unit(valid, key, {name: shares[name] for name in wanted}, recipe.seed)
        if found and len(found) > 1:
            by, frames = level, found
    return Division(by, frames, dict(zip(frames, apportion(total, [shares[name] for name in frames]), strict=True)))


def _by_unit(
    valid: list[tuple[Source, Array]], key: str, shares: dict[str, float], seed: int
) -> dict[str, list[tuple[Source, Array]]]:
    units = np.random.default_rng([seed, 0]).permutation(sorted({getattr(source, key) for source, _ in valid}))
    names = list(shares)[: len(units)]
    sizes = apportion(len(units), [shares[name] for name in names])
    while min(sizes) == 0:
        sizes[sizes.index(max(sizes))] -= 1
        sizes[sizes.index(0)] += 1
    owner = dict(zip(units, np.repeat(names, sizes), strict=True))
    return {name: [row for row in valid if owner[getattr(row[0], key)] == name] for name in names}


def _by_time(
    valid: list[tuple[Source, Array]], shares: dict[str, float]
) -> dict[str, list[tuple[Source, Array]]] | None:
    """Everyone in the recording is cut at the same moments. None if it is too short."""
    start, end = (pick(pick(frames) / source.motion.rate for source, frames in valid) for pick in (min, max))
    usable = end - start - GAP_SECONDS * (len(shares) - 1)
    stretches = {}
    for name, share in shares.items():
        stop = start + usable * share / sum(shares.values())
        cut = [
            (source, frames[np.abs(frames / source.motion.rate - (start + stop) / 2) <= (stop - start) / 2 + 1e-9])
            for source, frames in valid
        ]
        stretches[name] = [(source, frames) for source, frames in cut if len(frames)]
        start = stop + GAP_SECONDS
    return stretches if usable > GAP_SECONDS and all(stretches.values()) else None
