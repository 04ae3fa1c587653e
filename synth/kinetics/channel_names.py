"""Which muscle an EMG channel records, from its label and the job's `emg_map`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations
from typing import Annotated

from pydantic import AfterValidator, Field

from synth.anatomy.muscles import MUSCLES
from synth.config.tables import table
from synth.config.userfiles import suggest
from synth.mocap.marker_map import IGNORE
from synth.mocap.names import normalise

_SPELLINGS = {"left": ("L", "LT", "LEFT"), "right": ("R", "RT", "RIGHT")}
_EQUIPMENT = re.compile(
    r"(?:\bIM |\bs)?EMG[\s_]*\d*|VOLTAGE|ELECTRIC POTENTIAL|\bSENSOR\s*\d*|[(\[,]\s*[muµ]?V[)\]]?$|^\d+", re.IGNORECASE
)
"""What recording software puts around the name that the lab typed."""


def _known_muscles(names: dict[str, str]) -> dict[str, str]:
    names = {label: re.sub(r"[\s-]+", "_", muscle.strip().lower()) for label, muscle in names.items()}
    choices = {*MUSCLES, *table("muscles"), IGNORE}
    for label, muscle in names.items():
        if muscle not in choices:
            hint = "write the channel's label first, then the muscle" if label in choices else suggest(muscle, choices)
            raise ValueError(f"'{label}: {muscle}' names no known muscle; {hint}")
    return names


EmgMap = Annotated[dict[str, str], Field(max_length=500), AfterValidator(_known_muscles)]
"""From a channel's label to a muscle with its side, or to `ignore`; or from an alias to a muscle without a side."""


@cache
def _aliases() -> dict[str, str]:
    return {
        normalise("".join(words)): muscle
        for muscle, row in table("muscles").items()
        for alias in (muscle.replace("_", " "), *row["aliases"])
        for words in permutations(alias.split())
    }


def muscles_of(labels: Sequence[str], emg_map: Mapping[str, str]) -> list[str | None]:
    """For each of a file's labels: a muscle with its side, a muscle without one, `ignore`, or None if it is unknown."""
    stated = {normalise(label): muscle for label, muscle in emg_map.items()}
    aliases = _aliases() | {key: muscle for key, muscle in stated.items() if muscle in table("muscles")}
    keys = [normalise(_EQUIPMENT.sub(" ", label)) for label in labels]
    readings = [_sided_readings(key, aliases) for key in keys]
    on_the_right = {alias for each in readings for side, alias in each if side == "right"}

    def muscle(label: str, key: str, sided: set[tuple[str, str]]) -> str | None:
        given = stated.get(normalise(label)) or stated.get(key)
        if given in (*MUSCLES, IGNORE):
            return given
        if key in aliases:  # the L of LGAS may mean lateral, unless there is an RGAS
            sided = {(side, alias) for side, alias in sided if side == "left" and alias in on_the_right}
        found = {f"{side}_{aliases[alias]}" for side, alias in sided}
        return found.pop() if len(found) == 1 else given or aliases.get(key)

    return [muscle(*each) for each in zip(labels, keys, readings, strict=True)]


def _sided_readings(key: str, aliases: Mapping[str, str]) -> set[tuple[str, str]]:
    """Each way to read a label as a side before or after an alias."""
    return {
        (side, rest)
        for side, spellings in _SPELLINGS.items()
        for spelling in spellings
        for rest in (key.removeprefix(spelling), key.removesuffix(spelling))
        if rest != key and rest in aliases
    }
