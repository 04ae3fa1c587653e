"""Blender's objects and meshes, from NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from synth.geometry.arrays import single
from synth.surfaces.mesh import Mesh, joined, vertex_tints


def add_object(name: str, data: Any) -> Any:
    """A new object in the scene, for a mesh, camera or light."""
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def fill_mesh(data: Any, meshes: Sequence[Mesh], materials: Sequence[Any]) -> None:
    """Replace what a Blender mesh holds by these meshes, each with its Blender material."""
    data.clear_geometry()
    data.materials.clear()
    if not meshes:
        return
    (vertices, faces), sizes = joined(meshes), [len(mesh.faces) for mesh in meshes]
    data.vertices.add(len(vertices))
    data.loops.add(faces.size)
    data.polygons.add(len(faces))
    data.attributes["position"].data.foreach_set("vector", single(vertices).ravel())
    data.attributes[".corner_vert"].data.foreach_set("value", faces.astype(np.int32).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    tints = np.ones((len(vertices), 4), np.float32)
    tints[:, :3] = vertex_tints(meshes)
    slots = {material: slot for slot, material in enumerate(dict.fromkeys(materials))}
    for material in slots:
        data.materials.append(material)
    for name, kind, domain, field, values in (
        ("tint", "FLOAT_COLOR", "POINT", "color", tints),
        ("uv", "FLOAT2", "CORNER", "vector", np.concatenate([mesh.uv for mesh in meshes], dtype=np.float32)),
        ("sharp_face", "BOOLEAN", "FACE", "value", np.repeat([not mesh.smooth for mesh in meshes], sizes)),
        ("material_index", "INT", "FACE", "value", np.repeat([slots[m] for m in materials], sizes).astype(np.int32)),
    ):
        data.attributes.new(name, kind, domain).data.foreach_set(field, values.ravel())
    data.update_tag()
