"""What a label can mean, from the marker sets in `assets/marker_sets`. Labels only propose; the fit decides."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import SEGMENT
from synth.config.tables import SIDES, mirrored, table, table_names, unsided

_SIDE_WORDS = {"left": ("L", "LT", "LFT", "LEFT"), "right": ("R", "RT", "RGT", "RIGHT")}
WANDS = {f"{side}_{limb}_wand": f"{side}_{limb}" for side in SIDES for limb in ("thigh", "shank")}
PLACES = {*LANDMARKS, *WANDS, *SEGMENT}
FEWEST_MARKERS = 6
"""A prefix names a person when removing it makes this many labels known."""
SHORT = 3
"""Labels of up to this many letters match a marker set by chance."""
SURE, UNSURE, STATED = 10.0, 1.0, 20.0
"""The penalty for reading a marker against a label that is well known, a chance match, or in the user's map."""
_CONFUSED = {
    "asis": {"waist_front": 9.0, "pelvic_frame_front": 9.0},
    "psis": {"waist_back": 9.0, "pelvic_frame_back": 6.0},
    "waist_back": {"psis": 9.0},
    "metatarsal_2": {"metatarsal_5": 6.0},
}
"""Labs also use the name of one landmark for another, with this penalty."""


@dataclass(frozen=True)
class MarkerSet:
    """One file of `assets/marker_sets`, with its labels as patterns."""

    title: str
    fallback: bool
    patterns: tuple[tuple[re.Pattern[str], str], ...]
    """Each with its place. That of a `left_` place serves both sides, and has @ where a side must stand."""


def normalise(label: str) -> str:
    """In upper case, without separators."""
    return re.sub(r"[\W_]", "", label).upper()


def segment_of(place: str) -> int:
    """The segment that carries a landmark or a wand, or that has this name."""
    return LANDMARKS[place].segment if place in LANDMARKS else SEGMENT[WANDS.get(place, place)]


@cache
def marker_sets() -> list[MarkerSet]:
    """Every marker set, in the order of their files."""
    sets = []
    for name in table_names("marker_sets"):
        content = table(f"marker_sets/{name}")
        rows = content["markers"].items()
        patterns = tuple((re.compile("|".join(stems).replace("{}", "@")), place) for place, stems in rows)
        sets.append(MarkerSet(content["title"], content.get("fallback", False), patterns))
    return sets


@lru_cache(maxsize=20_000)
def _readings(key: str) -> tuple[tuple[str, ...], ...]:
    """The places that each marker set gives this normalised label."""
    spelt_out = tuple(place for place in LANDMARKS if normalise(place) == key)
    first, second = [("", key)], []  # a side's prefix comes before its suffix, so LEL is first of all EL on the left
    for side, words in _SIDE_WORDS.items():
        first += [(side, key.removeprefix(word)) for word in words if key.startswith(word)]
        first += [(side, f"{key[: m.start()]}@{key[m.end() :]}") for word in words for m in re.finditer(word, key)]
        second += [(side, key.removesuffix(word)) for word in words if key.endswith(word)]

    def places(marker_set: MarkerSet, spellings: list[tuple[str, str]]) -> tuple[str, ...]:
        found = (
            mirrored(place) if side == "right" else place
            for pattern, place in marker_set.patterns
            for side, spelling in spellings
            if pattern.fullmatch(spelling) and bool(side) == place.startswith("left_")
        )
        return tuple(dict.fromkeys(found))

    return tuple(places(each, first) + places(each, second) + spelt_out * each.fallback for each in marker_sets())


def is_known(label: str) -> bool:
    """Whether any marker set gives a label a meaning."""
    return any(_readings(normalise(label)))


def is_computed(key: str) -> bool:
    """Whether a normalised label is one that software gives to a point that it computes."""
    return any(re.fullmatch(pattern, key) for pattern in table("computed_points"))


def belongs(key: str, title: str) -> bool:
    """Whether the marker set of this title knows a normalised label."""
    return any(reading and each.title == title for reading, each in zip(_readings(key), marker_sets(), strict=True))


def propose(keys: list[str], voting: list[bool]) -> tuple[str, list[tuple[dict[str, float], float]]]:
    """The marker set that knows most of the voting labels, and each label's meanings and certainty (see `Marker`).

    Every set that knows a label proposes its meaning, with a penalty that grows as the set knows less of the file.
    """
    sets = marker_sets()
    counts = np.array([[bool(each) for each in _readings(key)] for key in compress(keys, voting)], int)
    counts = counts.reshape(-1, len(sets)).sum(0)
    fallback = np.array([each.fallback for each in sets])
    support = np.where(fallback, 0.6, counts / max(counts.max(), 2 * FEWEST_MARKERS))
    title = sets[support.argmax()].title if counts.max() >= FEWEST_MARKERS else "unknown"
    return title, [_meanings(key, support.tolist()) for key in keys]


def _meanings(key: str, support: list[float]) -> tuple[dict[str, float], float]:
    strongest = max(compress(support, _readings(key)), default=0)
    proposals = [
        (4 * (1 - share) + 8 * (strongest - share) + 1.5 * rank, place)
        for share, places in zip(support, _readings(key), strict=True)
        for rank, place in enumerate(places)
    ]
    meanings = ranked(proposals)
    if len(key) <= SHORT and strongest < 0.6:
        return {place: penalty + 3 for place, penalty in meanings.items()}, UNSURE * bool(meanings)
    return meanings, SURE * bool(meanings)


def ranked(proposals: list[tuple[float, str]]) -> dict[str, float]:
    """The proposed places and those that labs confuse with them, each at its lowest penalty, likeliest first."""
    confused = [
        (penalty + extra, place.removesuffix(unsided(place)) + other)
        for penalty, place in proposals
        for other, extra in _CONFUSED.get(unsided(place), {}).items()
    ]
    meanings: dict[str, float] = {}
    for penalty, place in sorted(proposals + confused):
        meanings.setdefault(place, penalty)
    return meanings


def other_side(label: str) -> list[tuple[int, str]]:
    """Each side (1 left, -1 right) that a normalised label may state, with the label of its twin on the other."""
    found = []
    for left, right in ("LEFT", "RIGHT"), ("L", "R"):
        for side, own, other in (1, left, right), (-1, right, left):
            found += [(side, label[: m.start()] + other + label[m.end() :]) for m in re.finditer(own, label)]
    return found


def split_labels(labels: list[str]) -> list[tuple[str, str]]:
    """Each label as its person or prop, and the marker's name without a prefix or suffix that many labels share."""
    owned = [(owner.strip(), name) for owner, _, name in (label.rpartition(":") for label in labels)]
    for from_end in False, True:
        names = [name for owner, name in owned if (from_end or not owner) and not name.startswith("*")]
        affixes = _shared_affixes(names, from_end)
        for index, (owner, name) in enumerate(owned):
            affix = next(filter(name.endswith if from_end else name.startswith, affixes), "")
            if from_end:  # several suffixes tell people apart, as in LASI_1 and LASI_2
                owned[index] = owner or affix.strip(" _-.") * (len(affixes) > 1), name.removesuffix(affix)
            elif not owner:
                owned[index] = affix.strip(" _-."), name.removeprefix(affix)
    return owned


def _shared_affixes(labels: list[str], from_end: bool) -> list[str]:
    """The prefixes or suffixes whose removal makes many labels known, the most useful first."""
    step = -1 if from_end else 1
    common = os.path.commonprefix([label[::step] for label in labels])  # noqa: RUF071
    gains: dict[str, Counter[str]] = {}
    for label in labels:
        text = label[::step]
        cuts = {match.end() for match in re.finditer(r"[\W_]+", text)} | set(range(1, len(common) + 1))
        for cut in cuts:
            gains.setdefault(text[:cut][::step], Counter())[label] = is_known(text[cut:][::step]) - is_known(label)
    affixes: list[str] = []
    explained: set[str] = set()
    for affix in sorted(gains, key=lambda each: (-gains[each].total(), -len(each), each)):
        if sum(gain for label, gain in gains[affix].items() if label not in explained) >= FEWEST_MARKERS:
            affixes.append(affix)
            explained.update(gains[affix])
    return affixes
