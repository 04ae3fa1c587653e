"""Blender's objects, meshes, images and materials, from NumPy arrays."""

import uuid
from typing import Any

import bpy
import numpy as np

from synth.geometry.arrays import Array, single


def add_object(name: str, data: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def fill_mesh(
    data: Any, vertices: Array, faces: Array, tints: Array, smooth: Array | bool, uv: Array | None = None
) -> None:
    data.clear_geometry()
    data.vertices.add(len(vertices))
    data.loops.add(faces.size)
    data.polygons.add(len(faces))
    data.attributes["position"].data.foreach_set("vector", single(vertices).ravel())
    data.attributes[".corner_vert"].data.foreach_set("value", np.int32(faces).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    colours = np.ones((len(vertices), 4), np.float32)
    colours[:, :3] = tints
    data.attributes.new("tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    if not np.all(smooth):
        data.attributes.new("sharp_face", "BOOLEAN", "FACE").data.foreach_set(
            "value", ~np.broadcast_to(smooth, len(faces))
        )
    if uv is not None:
        data.attributes.new("uv", "FLOAT2", "CORNER").data.foreach_set("vector", single(uv).ravel())
    data.update_tag()


def set_materials(data: Any, indices: Array) -> None:
    """Of each face, after `fill_mesh`."""
    data.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", indices.astype(np.int32))


class Nodes:
    """A new material's shader graph."""

    def __init__(self, name: str) -> None:
        self.material = bpy.data.materials.new(name)
        self.tree = self.material.node_tree
        self.tree.nodes.remove(self.tree.nodes["Principled BSDF"])
        self.tint = self.add("Attribute", attribute_name="tint").outputs["Color"]

    def add(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for key, value in settings.items():
            setattr(node, key, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node

    def finish(self, shader: Any) -> Any:
        self.tree.links.new(shader.outputs[0], self.tree.nodes["Material Output"].inputs["Surface"])
        return self.material


def new_image(rgba: Array) -> Any:
    """From sRGB bytes or linear floats. Cycles does not notice new pixels in an image that it has already read."""
    linear = rgba.dtype != np.uint8
    image = bpy.data.images.new(uuid.uuid4().hex, rgba.shape[1], len(rgba), alpha=True, float_buffer=linear)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(rgba[::-1].astype(np.float32).ravel() / single(1 if linear else 255))
    return image


def replace_image(old: Any, rgba: Array) -> Any:
    """The old one stays until after the next render: Cycles knows images by address, and would mistake its heir."""
    new = new_image(rgba)
    old.user_remap(new)
    return new


def remove_unused_images() -> None:
    for image in [image for image in bpy.data.images if not image.users and image.source == "GENERATED"]:
        bpy.data.images.remove(image)
