"""Reads the YAML files that users write into strict pydantic models."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from synth.reporting.errors import SynthError

MAX_BYTES = 4_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000

Model = TypeVar("Model", bound=BaseModel)


def suggest(name: str, choices: Iterable[str]) -> str:
    """The end of an error message: the choice that is nearest to a mistyped name, or else all of them."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known)}"


class Strict(BaseModel):
    """An immutable model that refuses unknown keys, NaN and infinity, and takes keywords in any case."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        for key in value.keys() - cls.model_fields.keys():
            raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
        keywords = (key for key in value if get_origin(cls.model_fields[key].annotation) is Literal)
        return value | {key: str(value[key]).lower() for key in keywords}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for pydantic to type (YAML reads subject 010 as 8), and refuses repeated keys."""

    yaml_implicit_resolvers = {
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def _check_size(data: bytes) -> None:
    """Counts values with aliases expanded, before anything is built."""
    starts: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(data, yaml.SafeLoader):
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            starts.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = starts.pop()
            sizes[anchor] = total - start
        if len(starts) > MAX_DEPTH or total > MAX_VALUES:
            raise yaml.YAMLError(f"it is nested more than {MAX_DEPTH} deep or holds more than {MAX_VALUES} values")


def read_yaml(path: Path) -> dict[str, Any]:
    """`parse_yaml` for a file."""
    try:
        with path.open("rb") as file:
            return parse_yaml(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise SynthError(f"{path} cannot be read: {error.strerror}.") from None


def parse_yaml(data: bytes, source: object) -> dict[str, Any]:
    """A YAML mapping, with its scalars as text. Errors name `source`."""
    if len(data) > MAX_BYTES:
        raise SynthError(f"{source} is larger than {MAX_BYTES // 10**6} MB, the limit for YAML.")
    try:
        _check_size(data)
        value = yaml.load(data, _Loader)
    except yaml.YAMLError as error:
        raise SynthError(
            f"{source} cannot be read as YAML: {error}\n"
            "Save it as UTF-8, indent with spaces, and put Windows paths in single quotes."
        ) from None
    if not isinstance(value, dict):
        raise SynthError(f"{source} should hold lines of the form 'key: value'.")
    return value


def validate(model: type[Model], value: Any, source: object) -> Model:
    """The value as this model. Raises SynthError with `source` and the first ten problems."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for problem in error.errors()
        ]
        raise SynthError(f"{source}: " + "\n  ".join(problems[:10])) from None
