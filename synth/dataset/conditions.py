"""What an image can be filtered and grouped by."""

import operator
import re
from collections.abc import Callable
from typing import Any

from synth.config.userfiles import suggest
from synth.dataset.records import Annotation, AppearanceFields, Conditions, ImageRecord
from synth.reporting.errors import SynthError

_APPEARANCE = AppearanceFields.__optional_keys__
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


def appearance_of(person: Annotation) -> dict[str, Any]:
    """How a rendered person was drawn."""
    return {key: value for key, value in person.items() if key in _APPEARANCE}


def conditions_of(image: ImageRecord, annotations: list[Annotation]) -> dict[str, Any]:
    """An image's conditions, camera name and sensor effects, with the appearance and pose of its first person."""
    conditions: dict[str, Any] = dict(image["conditions"])
    appearance = appearance_of(annotations[0]) if annotations else {}
    if annotations and "pose" in conditions:
        conditions["pose"] = annotations[0].get("source", {}).get("varied", "recorded")
    return {"camera": image["camera"]["name"], **conditions.pop("effects", {}), **conditions, **appearance}


def holds(condition: str, known: dict[str, Any]) -> bool:
    """Whether these conditions meet one such as `light=low`, `distance>5` or `occluder`."""
    parts = re.fullmatch(r"\s*(\w+)\s*(?:(!=|<=|>=|=|<|>)=?\s*(.*?)\s*)?", condition.lower())
    if parts and parts[1] not in known and parts[1] in _APPEARANCE | Conditions.__optional_keys__:
        return False
    if not parts or parts[1] not in known:
        raise SynthError(
            f"Unknown condition '{condition}'; "
            f"{suggest(parts[1] if parts else condition, known)} Write it as light=low or distance>5."
        )
    key, sign, wanted = parts[1], parts[2] or "=", parts[3] or "true"
    if not isinstance(known[key], int | float) or isinstance(known[key], bool):
        return sign in ("=", "!=") and _COMPARISONS[sign](str(known[key]).lower(), wanted)
    try:
        return _COMPARISONS[sign](known[key], float(wanted))
    except ValueError:
        raise SynthError(f"'{condition}' needs a number, with a point for decimals.") from None
