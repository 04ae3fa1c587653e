"""Loops that Numba compiles, and the algebra of single vectors and colours inside them."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import is_jitted

from synth.geometry.arrays import Array

Triple: TypeAlias = tuple[float, float, float]
"""A point, a direction or a colour."""
Function = TypeVar("Function", bound=Callable[..., Any])
double: Any = np.float64
signed: Any = np.int64
unsigned: Any = np.uint32
"""Conversions. An unsigned index spares the test for a negative one, and lets a loop run on many values at once."""


def _compiled(function: Function, **options: bool) -> Function:
    """Numba's cache overlooks changes to what a function calls in other files, so its name carries their checksums."""
    called = "".join(each.py_func.__qualname__ for each in function.__globals__.values() if is_jitted(each))
    function.__qualname__ += f"_{zlib.crc32(Path(function.__code__.co_filename).read_bytes() + called.encode()):x}"
    loose = {"contract", "arcp", "reassoc", "nsz", "afn"}  # infinite distances keep their meaning
    settings: dict[str, Any] = {"fastmath": loose, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    settings |= options
    return cast(Function, njit(**settings)(function))


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep it on disk. It cannot make arrays, so it counts no references."""
    return _compiled(function, cache=True)


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True)


@inlined
def triple(values: Array) -> Triple:
    """The first three values of an array."""
    return double(values[0]), double(values[1]), double(values[2])


@inlined
def store(values: Array, a: Triple) -> None:
    """Set the first three values of an array."""
    values[0], values[1], values[2] = a


@inlined
def accumulate(values: Array, a: Triple) -> None:
    """Add to the first three values of an array."""
    store(values, add(triple(values), a, 1.0))


@inlined
def add(a: Triple, b: Triple, weight: float) -> Triple:
    """a + weight × b."""
    return a[0] + weight * b[0], a[1] + weight * b[1], a[2] + weight * b[2]


@inlined
def scale(a: Triple, factor: float) -> Triple:
    """factor × a."""
    return factor * a[0], factor * a[1], factor * a[2]


@inlined
def times(a: Triple, b: Triple) -> Triple:
    """The product of each pair of components."""
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def mix(a: Triple, b: Triple, share: float) -> Triple:
    """From a at 0 to b at 1."""
    return add(scale(a, 1 - share), b, share)


@inlined
def blend(a: Triple, b: Triple, c: Triple, weights: Triple) -> Triple:
    """The weighted sum of the values at a triangle's corners."""
    return add(add(scale(a, weights[0]), b, weights[1]), c, weights[2])


@inlined
def dot(a: Triple, b: Triple) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Triple, b: Triple) -> Triple:
    """The vector product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def unit(a: Triple) -> Triple:
    """Scaled to length 1. A zero vector stays zero."""
    return scale(a, 1 / math.sqrt(dot(a, a) + 1e-40))


@inlined
def clamp(value: float, low: float, high: float) -> float:
    """The nearest number from low to high."""
    return min(max(value, low), high)
