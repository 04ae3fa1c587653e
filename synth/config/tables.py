"""The data files under `assets/`, which state each paired part once, for the left side."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

SIDES = {"left": 1, "right": -1}
"""Each side's sign on the Y axis."""


@cache
def table(name: str) -> Any:
    """The content of `assets/NAME.yaml`. It is shared between callers, so do not change it."""
    return yaml.load((files("synth.assets") / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)


def table_names(folder: str) -> list[str]:
    """The names of the tables in a folder under `assets/`."""
    return sorted(entry.name.removesuffix(".yaml") for entry in (files("synth.assets") / folder).iterdir())


def mirrored(name: str) -> str:
    """The same part on the other side. Parts on the midline are their own mirror images."""
    side, _, rest = name.partition("_")
    return {"left": f"right_{rest}", "right": f"left_{rest}"}.get(side, name)


def unsided(name: str) -> str:
    """A part's name without `left_` or `right_`."""
    return name.removeprefix("left_").removeprefix("right_")


def both_sides(rows: dict[str, Any]) -> Iterator[tuple[str, Any, int]]:
    """Name, row and sign of Y for each row, and for the right-hand twin of each `left_` row."""
    for name, row in rows.items():
        yield name, row, 1
        if name.startswith("left_"):
            yield mirrored(name), _mirror_names(row), -1


def _mirror_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {_mirror_names(key): _mirror_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mirror_names(item) for item in value]
    return mirrored(value) if isinstance(value, str) else value
