"""The rules that divide subjects, trials or stretches of time between train, val and test."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from synth.geometry.arrays import Array
from synth.scene.sequences import apportion
from synth.storage.files import digest

GAP_SECONDS = 0.3
"""Between stretches of one recording that go to different splits."""
SHANK_PERIOD = 0.08
"""In metres: short enough that every split gets short and tall people, and long against a marker's wander."""
Shares = Mapping[str, float]
"""The share of the images for each split that is wanted, in the order train, val, test."""
Windows = dict[str, tuple[int, int]]
"""For each split that uses a trial, the first frame that it may use and the one after the last."""


def name_position(name: str) -> float:
    """A number from 0 to 1 that depends on a subject's name alone. Changing it would move people between splits."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="backslashreplace")).digest()[:6]) / 2**48


def size_position(shank: float) -> float:
    """The same for a subject with no name, from their shank's length in metres, which all their recordings show."""
    return shank / SHANK_PERIOD % 1


def split_at(position: float, shares: Shares) -> str:
    """The split in which a position falls when the shares are laid end to end."""
    ends = np.cumsum(list(shares.values())) / sum(shares.values())
    return list(shares)[int(np.searchsorted(ends[:-1], position, "right"))]


def rule_name(shares: Shares) -> str:
    """Equal for two datasets only if `split_at` puts every person in the same split of both."""
    return digest("name or shank", SHANK_PERIOD, {split: round(share, 6) for split, share in shares.items()})


def deal(units: Sequence[str], shares: Shares) -> dict[str, str]:
    """Give the units, in their order, to the splits by share, and at least one to each split while they last."""
    splits = list(shares)[: len(units)]
    sizes = apportion(len(units), [shares[split] for split in splits])
    while min(sizes) == 0:
        sizes[sizes.index(max(sizes))] -= 1
        sizes[sizes.index(0)] += 1
    return dict(zip(units, np.repeat(splits, sizes).tolist(), strict=True))


def cut_in_time(trials: Mapping[str, tuple[Array, float]], shares: Shares) -> dict[str, Windows] | None:
    """Cut a recording into one stretch for each split, or return None if it is too short.

    `trials` has each person's usable frames and their rate in Hz. Everyone is cut at the same moments.
    """
    start, end = (pick(pick(frames) / rate for frames, rate in trials.values()) for pick in (min, max))
    seconds = end - start - GAP_SECONDS * (len(shares) - 1)
    windows: dict[str, Windows] = {trial: {} for trial in trials}
    for split, share in shares.items():
        stop = start + seconds * share / sum(shares.values())
        for trial, (frames, rate) in trials.items():
            inside = frames[np.abs(frames / rate - (start + stop) / 2) <= (stop - start) / 2 + 1e-9]
            if len(inside):
                windows[trial][split] = int(inside[0]), int(inside[-1]) + 1
        start = stop + GAP_SECONDS
    filled = {split for each in windows.values() for split in each} == set(shares)
    return {trial: each for trial, each in windows.items() if each} if seconds > GAP_SECONDS and filled else None
