"""Embree's C interface, in the library that embreex ships.

embreex's own classes cannot join trees, and cannot be called from compiled code.
"""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any

import llvmlite.binding
import numpy as np
from embreex import rtcore_scene
from numba import types

from synth.geometry.arrays import Array, Points

RAY = np.dtype(
    {
        "names": ["origin", "near", "direction", "far", "mask", "normal", "u", "v", "face", "geometry", "instance"],
        "formats": ["3f4", "f4", "3f4", "f4", "i4", "3f4", "f4", "f4", "i4", "i4", "i4"],
        "offsets": [0, 12, 16, 32, 36, 48, 60, 64, 68, 72, 76],
        "itemsize": 96,
    }
)
"""RTCRayHit."""
_TRIANGLES, _INSTANCE, _INDICES, _VERTICES, _UINT3, _FLOAT3 = 0, 121, 0, 1, 0x5003, 0x9003
_ROBUST = 4
"""Without it, a ray can slip between two triangles that share an edge."""
_ARGUMENTS: dict[str, list[Any]] = {
    "SetSceneFlags": [c_void_p, c_int],
    "NewDevice": [c_char_p],
    "NewScene": [c_void_p],
    "NewGeometry": [c_void_p, c_int],
    "SetSharedGeometryBuffer": [c_void_p, c_int, c_int, c_int, c_void_p, c_size_t, c_size_t, c_size_t],
    "SetGeometryInstancedScene": [c_void_p, c_void_p],
    "AttachGeometry": [c_void_p, c_void_p],
    **{name: [c_void_p] for name in ("CommitGeometry", "ReleaseGeometry", "CommitScene", "ReleaseScene")},
}
_library = ctypes.CDLL(rtcore_scene.__file__)
_rtc = {name: ctypes.CFUNCTYPE(c_void_p, *kinds)((f"rtc{name}", _library)) for name, kinds in _ARGUMENTS.items()}

llvmlite.binding.add_symbol("synth_intersect", ctypes.cast(_library.rtcIntersect1, c_void_p).value)
intersect: Any = types.ExternalFunction("synth_intersect", types.void(types.int64, types.int64, types.int64))
"""For compiled code: takes a tree's handle, the address of a RAY, and 0."""


@cache
def _device() -> int:
    return int(_rtc["NewDevice"](b"threads=1"))


class Tree:
    """Embree's structure for finding what a ray hits."""

    def __init__(self) -> None:
        self.handle: int = _rtc["NewScene"](_device())
        _rtc["SetSceneFlags"](self.handle, _ROBUST)
        self._buffers: list[Array] = []
        weakref.finalize(self, _rtc["ReleaseScene"], self.handle)

    @classmethod
    def of_triangles(cls, vertices: Points, faces: Array) -> "Tree":
        """The tree of one mesh."""
        tree, geometry = cls(), _rtc["NewGeometry"](_device(), _TRIANGLES)
        padded = np.concatenate([vertices, [(0, 0, 0)]], dtype=np.float32)  # Embree reads four numbers at a time
        tree._buffers = [np.ascontiguousarray(padded), np.ascontiguousarray(faces, np.uint32)]
        kinds = (_VERTICES, _FLOAT3, len(vertices)), (_INDICES, _UINT3, len(faces))
        for buffer, (kind, layout, count) in zip(tree._buffers, kinds, strict=True):
            _rtc["SetSharedGeometryBuffer"](geometry, kind, 0, layout, buffer.ctypes.data, 0, 12, count)
        return tree._holding([geometry])

    @classmethod
    def of_trees(cls, trees: Sequence["Tree"]) -> "Tree":
        """Several trees of triangles as one, at no cost. A hit's `instance` says which it is on."""
        tree, instances = cls(), [_rtc["NewGeometry"](_device(), _INSTANCE) for _ in trees]
        for instance, part in zip(instances, trees, strict=True):
            _rtc["SetGeometryInstancedScene"](instance, part.handle)
            tree._buffers += part._buffers
        return tree._holding(instances)

    def _holding(self, geometries: list[int]) -> "Tree":
        for geometry in geometries:
            _rtc["CommitGeometry"](geometry)
            _rtc["AttachGeometry"](self.handle, geometry)
            _rtc["ReleaseGeometry"](geometry)
        _rtc["CommitScene"](self.handle)
        return self
