"""Reads glTF models as furniture."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import trimesh

from synth.geometry.arrays import Array, bounds
from synth.surfaces.finishes import SIZE
from synth.surfaces.material import Material
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import PLAIN, painted

MAX_PROP_FACES = 200_000
PROP_SIZES = (0.25, 2.2)
"""A prop is scaled until its longest side is in this range, in metres."""
HARD_EDGE = 0.9
"""In radians. A part with many edges that are sharper is shaded flat."""


@lru_cache(maxsize=32)
def read_prop(path: str) -> tuple[Mesh, ...]:
    """A glTF model with its materials, set on the floor at a size that furniture has."""
    parts = _parts(path)
    if not 0 < sum(len(part.faces) for part in parts) <= MAX_PROP_FACES:
        raise ValueError(f"a prop needs between 1 and {MAX_PROP_FACES} triangles")
    meshes = [_mesh(path, index, part) for index, part in enumerate(parts)]
    low, high = bounds(np.concatenate([mesh.vertices for mesh in meshes]))
    size = np.max(high - low)
    foot = np.r_[(low[:2] + high[:2]) / 2, low[2]]
    return tuple(replace(mesh, vertices=(mesh.vertices - foot) * np.clip(size, *PROP_SIZES) / size) for mesh in meshes)


@lru_cache(maxsize=2)
def _parts(path: str) -> list[Any]:
    return [part for part in trimesh.load_scene(path).dump() if isinstance(part, trimesh.Trimesh) and len(part.faces)]


def _mesh(path: str, index: int, part: Any) -> Mesh:
    upright, faces = np.array(part.vertices)[:, [0, 2, 1]] * (-1, 1, 1), np.array(part.faces)  # glTF is Y up
    uv = getattr(part.visual, "uv", None)
    smooth = bool(np.sum(part.face_adjacency_angles > HARD_EDGE) < 0.2 * len(faces))
    mesh = Mesh(upright, faces, np.zeros((len(faces), 3, 2)) if uv is None else uv[faces], np.ones(3), smooth=smooth)
    look = getattr(part.visual, "material", None)
    if not isinstance(look, trimesh.visual.material.PBRMaterial):
        return replace(mesh, tint=part.visual.vertex_colors[:, :3] / 255) if look is None else mesh
    colour, roughness, normals = (
        painted(_image, path, index, slot, cut_out=slot == "baseColorTexture" and look.alphaMode in ("MASK", "BLEND"))
        if uv is not None and getattr(look, slot)
        else None
        for slot in ("baseColorTexture", "metallicRoughnessTexture", "normalTexture")
    )
    rough, metallic = (1.0 if factor is None else factor for factor in (look.roughnessFactor, look.metallicFactor))
    if roughness:
        metallic *= float(_image(path, index, "metallicRoughnessTexture")[..., 2].mean()) / 255
    return replace(
        mesh,
        texture=colour or PLAIN,
        tint=np.ones(3) if look.baseColorFactor is None else look.baseColorFactor[:3] / 255,
        material=Material(max(rough, 0.05), 0.04, metallic, roughness_map=roughness, normal_map=normals),
    )


def _image(path: str, index: int, slot: str) -> Array:
    return np.array(getattr(_parts(path)[index].visual.material, slot).convert("RGBA").resize((SIZE, SIZE)))
