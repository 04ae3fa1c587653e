"""What a label means, from the marker sets in `assets/marker_sets`."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress

from synth.config.tables import SIDES, both_sides, mirrored, table, table_names

_SIDE_WORDS = {1: "(?:L|LT|LFT|LEFT)", -1: "(?:R|RT|RGT|RIGHT)"}
LANDMARK_NAMES = frozenset(name for name, _, _ in both_sides(table("landmarks")))
WANDS = {f"{side}_{limb}_wand": f"{side}_{limb}" for side in SIDES for limb in ("thigh", "shank")}
PLACES = LANDMARK_NAMES | set(WANDS) | {name for name, _, _ in both_sides(table("skeleton"))}
FEWEST_MARKERS = 6
"""A prefix names a person when removing it makes this many labels known."""


@dataclass(frozen=True)
class MarkerSet:
    title: str
    fallback: bool
    patterns: tuple[tuple[re.Pattern[str], str], ...]
    """A side's prefix forms come before any suffix form, so LEL is never LE on the left."""


def normalise(label: str) -> str:
    return re.sub(r"[\W_]", "", label).upper()


@cache
def marker_sets() -> list[MarkerSet]:
    sets = []
    for name in table_names("marker_sets"):
        content = table(f"marker_sets/{name}")
        first, second = [], []
        for place, stems in content["markers"].items():
            if mirrored(place) == place:
                first.append(("|".join(stems), place))
                continue
            for sided, side in (place, _SIDE_WORDS[1]), (mirrored(place), _SIDE_WORDS[-1]):
                first.append(("|".join(s.replace("{}", side) if "{}" in s else f"{side}(?:{s})" for s in stems), sided))
                second.append(("|".join(f"(?:{s}){side}" for s in stems if "{}" not in s) or "(?!)", sided))
        patterns = tuple((re.compile(pattern), place) for pattern, place in first + second)
        sets.append(MarkerSet(content["title"], content.get("fallback", False), patterns))
    return sets


@lru_cache(maxsize=20_000)
def _readings(key: str) -> tuple[tuple[str, ...], ...]:
    """The places that each marker set gives this normalised label."""
    spelt_out = tuple(place for place in LANDMARK_NAMES if normalise(place) == key)
    return tuple(
        tuple(place for pattern, place in each.patterns if pattern.fullmatch(key)) + spelt_out * each.fallback
        for each in marker_sets()
    )


def is_known(label: str) -> bool:
    return any(_readings(normalise(label)))


def is_computed(key: str) -> bool:
    return any(re.fullmatch(pattern, key) for pattern in table("computed_points"))


def belongs(key: str, title: str) -> bool:
    return any(reading and each.title == title for reading, each in zip(_readings(key), marker_sets(), strict=True))


def interpret(keys: list[str], voting: list[bool]) -> tuple[str, list[tuple[str, ...]]]:
    """The marker set that knows most of the voting labels, and each label's places, the better sets' first."""
    sets = marker_sets()
    counts = [sum(bool(_readings(key)[index]) for key in compress(keys, voting)) for index in range(len(sets))]
    order = sorted(range(len(sets)), key=lambda index: (sets[index].fallback, -counts[index]))
    best = order[0] if counts[order[0]] >= 0.6 * max(counts) else order[-1]
    # Labels of up to three letters match by chance, so only sets that are well represented may read them.
    trusted = [index for index in order if sets[index].fallback or counts[index] >= 2 * FEWEST_MARKERS]
    places = [
        tuple(
            dict.fromkeys(
                place for index in [best, *(order if len(key) > 3 else trusted)] for place in _readings(key)[index]
            )
        )
        for key in keys
    ]
    return sets[best].title if max(counts) >= FEWEST_MARKERS else "unknown", places


def split_prefixes(labels: list[str]) -> list[tuple[str, str]]:
    """Each label as its person or prop, and the rest."""
    plain = [label for label in labels if ":" not in label and not label.startswith("*")]
    cuts = {label: {label[: match.end()] for match in re.finditer(r"[\W_]+", label)} for label in plain}
    common = os.path.commonprefix(plain)  # noqa: RUF071
    gains: Counter[str] = Counter()
    for label in plain:
        for prefix in cuts[label] | {common[:size] for size in range(1, len(common) + 1)}:
            gains[prefix] += is_known(label.removeprefix(prefix)) - is_known(label)
    prefixes = [prefix for prefix in sorted(gains, key=lambda p: (-gains[p], p)) if gains[prefix] >= FEWEST_MARKERS]

    def split(label: str) -> tuple[str, str]:
        if ":" in label:
            owner, _, rest = label.rpartition(":")
            return owner.strip(), rest
        prefix = next((prefix for prefix in prefixes if label.startswith(prefix)), "")
        return prefix.strip(" _-."), label.removeprefix(prefix)

    return [split(label) for label in labels]
