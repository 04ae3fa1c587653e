"""Reads the YAML files that users write into strict pydantic models."""

import ast
import difflib
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError, model_validator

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
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Fields are described by their docstrings. `use_attribute_docstrings` would parse them at every start."""
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for model in (each for each in cls.__mro__ if issubclass(each, Strict)):
            for name, text in _field_docstrings(model):
                properties.get(name, {}).setdefault("description", text)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        for key in value.keys() - cls.model_fields.keys():
            raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
        keywords = (key for key in value if get_origin(cls.model_fields[key].annotation) is Literal)
        return value | {key: str(value[key]).lower() for key in keywords}


def _field_docstrings(model: type[Strict]) -> Iterator[tuple[str, str]]:
    definition = ast.parse(textwrap.dedent(inspect.getsource(model))).body[0]
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)


class _Loader(yaml.CSafeLoader):
    """Leaves scalars as text for pydantic to type (YAML reads subject 010 as 8), and refuses repeated keys."""

    yaml_implicit_resolvers = {
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._flat: set[yaml.MappingNode] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Keys are checked before `<<` adds those that the mapping may override."""
        if node in self._flat:
            return
        self._flat.add(node)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        super().flatten_mapping(node)


def _check_size(data: bytes) -> None:
    """Counts values with aliases expanded, before anything is built."""
    starts: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(data, yaml.CSafeLoader):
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
        mark = getattr(error, "problem_mark", None)
        lines = data.decode(errors="replace").splitlines()[mark.line : mark.line + 1] if mark else []
        cause = "\n    ".join([str(error).replace('in "<byte string>", ', "in "), *(line[:100] for line in lines)])
        raise SynthError(
            f"{source} cannot be read as YAML: {cause}\n"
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
