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
LANES = 16
PACKET = np.dtype(
    {
        "names": [
            "origin", "direction", "far", "mask", "u", "v", "face", "geometry", "instance", "valid", "options",
        ],
        "formats": [(kind, (3, LANES)) for kind in ("f4", "f4")]
        + [(kind, LANES) for kind in ("f4", "i4", "f4", "f4", "i4", "i4", "i4", "i4")] + ["2u4"],
        "offsets": [4 * LANES * row for row in (0, 4, 8, 9, 15, 16, 17, 18, 19, 21, 22)],
        "itemsize": 4 * LANES * 23,
    }
)  # fmt: skip
"""RTCRayHit16, then which of its rays are to be cast, then RTCIntersectArguments."""
SOLID, ANY = 1, 3
"""The masks of a ray that meets only what blocks light, and of one that meets everything."""
_COHERENT, _ALL_FEATURES = 1 << 16, 2**32 - 1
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
    "SetGeometryMask": [c_void_p, c_int],
    "AttachGeometry": [c_void_p, c_void_p],
    **{name: [c_void_p] for name in ("CommitGeometry", "ReleaseGeometry", "CommitScene", "ReleaseScene")},
}
_library = ctypes.CDLL(rtcore_scene.__file__)
_rtc = {name: ctypes.CFUNCTYPE(c_void_p, *kinds)((f"rtc{name}", _library)) for name, kinds in _ARGUMENTS.items()}

llvmlite.binding.add_symbol("synth_intersect", ctypes.cast(_library.rtcIntersect1, c_void_p).value)
intersect: Any = types.ExternalFunction("synth_intersect", types.void(types.int64, types.int64, types.int64))
"""For compiled code: takes a tree's handle, the address of a RAY, and 0."""
llvmlite.binding.add_symbol("synth_intersect16", ctypes.cast(_library.rtcIntersect16, c_void_p).value)
intersect_packet: Any = types.ExternalFunction("synth_intersect16", types.void(*[types.int64] * 4))
"""For compiled code: takes the addresses of a PACKET's `valid`, of a tree, of the PACKET and of its `options`."""


def new_packet() -> Array:
    """One PACKET for rays that run side by side, aligned as Embree needs."""
    room = np.zeros(PACKET.itemsize + 64, np.uint8)
    packet = room[-room.ctypes.data % 64 :][: PACKET.itemsize].view(PACKET)
    packet["options"] = _COHERENT, _ALL_FEATURES
    return packet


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
    def of_triangles(cls, vertices: Points, faces: Array, solid: Array) -> "Tree":
        """The tree of one mesh. `solid` says which of its faces block light."""
        tree, geometries = cls(), []
        padded = np.concatenate([vertices, [(0, 0, 0)]], dtype=np.float32)  # Embree reads four numbers at a time
        kinds = (_VERTICES, _FLOAT3, len(vertices)), (_INDICES, _UINT3, len(faces))
        for mask, left_out in [(SOLID, ~solid), (ANY - SOLID, solid)][: 1 if solid.all() else 2]:
            buffers = [np.ascontiguousarray(padded), np.array(faces, np.uint32, order="C")]
            buffers[1][left_out] = len(vertices)  # Embree drops such faces, and the others keep their numbers
            geometries.append(geometry := _rtc["NewGeometry"](_device(), _TRIANGLES))
            for buffer, (kind, layout, count) in zip(buffers, kinds, strict=True):
                _rtc["SetSharedGeometryBuffer"](geometry, kind, 0, layout, buffer.ctypes.data, 0, 12, count)
            _rtc["SetGeometryMask"](geometry, mask)
            tree._buffers += buffers
        return tree._holding(geometries)

    @classmethod
    def of_trees(cls, trees: Sequence["Tree"]) -> "Tree":
        """Several trees of triangles as one, at no cost. A hit's `instance` says which it is on."""
        tree, instances = cls(), [_rtc["NewGeometry"](_device(), _INSTANCE) for _ in trees]
        for instance, part in zip(instances, trees, strict=True):
            _rtc["SetGeometryInstancedScene"](instance, part.handle)
            _rtc["SetGeometryMask"](instance, ANY)
            tree._buffers += part._buffers
        return tree._holding(instances)

    def _holding(self, geometries: list[int]) -> "Tree":
        for geometry in geometries:
            _rtc["CommitGeometry"](geometry)
            _rtc["AttachGeometry"](self.handle, geometry)
            _rtc["ReleaseGeometry"](geometry)
        _rtc["CommitScene"](self.handle)
        return self
