"""Reads the arrays in a pickle, as OpenCap writes, without importing or calling anything that it names."""

import io
import pickle
import pickletools
from typing import Any

import numpy as np

from synth.geometry.arrays import Array


class _Call:
    """Stands in for one of NumPy's constructors, and only keeps what it was given."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if module.partition(".")[0] not in ("numpy", "_codecs"):
            raise ValueError(f"it holds more than arrays ({module}.{name})")
        return _Call


def read_arrays(data: bytes) -> dict[str, Array]:
    """The numeric arrays of a pickled dictionary. Raises ValueError for any other pickle."""
    for code, argument, _ in pickletools.genops(data):  # which also checks every stated length
        if code.name.endswith("PUT") and int(argument or 0) > len(data):
            raise ValueError("it is a damaged pickle")
    try:
        content = _Unpickler(io.BytesIO(data)).load()
        calls = {str(key): value for key, value in content.items() if isinstance(value, _Call)}
        return {key: _array(call) for key, call in calls.items() if call.state or len(call.arguments) == 4}
    except (pickle.UnpicklingError, AttributeError, TypeError, IndexError) as error:
        raise ValueError("it is not a pickled dictionary of arrays") from error


def _array(call: _Call) -> Array:
    if call.state:
        _, shape, kind, by_columns, raw = call.state
    else:  # protocol 5
        raw, kind, shape, order = call.arguments
        by_columns = order == "F"
    if kind.arguments[0] not in ("f4", "f8", "i4", "i8"):
        raise ValueError("it holds an array that is not of numbers")
    raw = raw.arguments[0].encode("latin1") if isinstance(raw, _Call) else raw  # protocol 2 stores bytes as text
    return np.frombuffer(raw, kind.state[1] + kind.arguments[0]).reshape(shape, order="F" if by_columns else "C")
