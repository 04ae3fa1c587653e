"""Holds Blender to one thread, in a process that shares the machine with other workers.

Cycles has a setting for that, but by the time that it applies, Blender's pool has started a thread for each core, and
oneTBB leaves those spinning for ever, even between renders (oneTBB issue 1417). So the limit is set first.
"""

import ctypes
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

_CREATE_GLOBAL_CONTROL = "_ZN3tbb6detail2r16createERNS0_2d114global_controlE"
_MAX_ALLOWED_PARALLELISM = 0


class _GlobalControl(ctypes.Structure):
    """tbb::global_control, whose layout is part of oneTBB's binary interface."""

    _fields_ = (("value", ctypes.c_size_t), ("reserved", ctypes.c_ssize_t), ("parameter", ctypes.c_int))


@cache
def hold_to_one_thread() -> object:
    """Set the limit, before bpy is imported. It lasts as long as the result, which the cache keeps."""
    control = _GlobalControl(1, 0, _MAX_ALLOWED_PARALLELISM)
    for library in Path(str(distribution("bpy").locate_file("bpy/lib"))).glob("libtbb.*"):
        ctypes.CDLL(str(library))[_CREATE_GLOBAL_CONTROL](ctypes.byref(control))
    return control
