"""Blender's objects, meshes, images and materials, from NumPy arrays."""

import uuid
from typing import Any

import bpy
import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import Texture, pixels


def add_object(name: str, data: Any) -> Any:
    """A new object in the scene, for a mesh, camera or light."""
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def fill_mesh(
    data: Any, vertices: Array, faces: Array, tints: Array, smooth: Array | bool, uv: Array | None = None
) -> None:
    """Replace a Blender mesh's geometry. `tints` are linear RGB for each vertex, and `smooth` is for each face."""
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
    """Choose each face's material, after `fill_mesh`."""
    data.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", indices.astype(np.int32))


class Nodes:
    """A new material's shader graph."""

    def __init__(self, name: str) -> None:
        self.material = bpy.data.materials.new(name)
        self.tree = self.material.node_tree
        self.tree.nodes.remove(self.tree.nodes["Principled BSDF"])
        self.tint = self.add("Attribute", attribute_name="tint").outputs["Color"]

    def add(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """A `ShaderNode<kind>`, whose inputs are set to these values or linked to these sockets."""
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
        """The material, with this node as its surface."""
        self.tree.links.new(shader.outputs[0], self.tree.nodes["Material Output"].inputs["Surface"])
        return self.material


def new_image(rgba: Array) -> Any:
    """An image from sRGB bytes or linear floats. Cycles does not notice new pixels in one that it has already read."""
    linear = rgba.dtype != np.uint8
    image = bpy.data.images.new(uuid.uuid4().hex, rgba.shape[1], len(rgba), alpha=True, float_buffer=linear)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(rgba[::-1].astype(np.float32).ravel() / single(1 if linear else 255))
    return image


def replace_image(old: Any, rgba: Array) -> Any:
    """A new image in the old one's place. Cycles knows images by address, so the old stays until the next render."""
    new = new_image(rgba)
    old.user_remap(new)
    return new


def remove_unused_images() -> None:
    """Free the images that `replace_image` left behind."""
    for image in [image for image in bpy.data.images if not image.users and image.source == "GENERATED"]:
        bpy.data.images.remove(image)


class MeshObject:
    """An object that shows one textured mesh after another."""

    def __init__(self) -> None:
        self.object = add_object("part", bpy.data.meshes.new("part"))
        self.image = bpy.data.images.new("part", 4, 4)
        self.texture: Texture | None = None
        self.kinds: list[tuple[float, bool]] = []
        """Each material's roughness and cut-out. All stay on the mesh, or Cycles would not see their image change."""

    def _material(self, roughness: float, cut_out: bool) -> Any:
        nodes = Nodes("part")
        image = nodes.add("TexImage", nodes.add("UVMap", uv_map="uv").outputs[0], image=self.image)
        colour = nodes.add("VectorMath", nodes.tint, image.outputs["Color"], operation="MULTIPLY").outputs[0]
        shader = nodes.add("BsdfDiffuse", colour)
        if roughness < 0.7:
            gloss = nodes.add("BsdfAnisotropic", (1, 1, 1, 1), roughness)
            shader = nodes.add("MixShader", 0.035, shader.outputs[0], gloss.outputs[0])
        if cut_out:
            solid = nodes.add("Math", image.outputs["Alpha"], 0.5, operation="GREATER_THAN").outputs[0]
            shader = nodes.add("MixShader", solid, nodes.add("BsdfTransparent").outputs[0], shader.outputs[0])
        return nodes.finish(shader)

    def show(self, mesh: Mesh) -> None:
        """Take on this mesh's geometry, material and texture."""
        fill_mesh(self.object.data, mesh.vertices, mesh.faces, mesh.tint, mesh.smooth, mesh.uv)
        kind = mesh.roughness, mesh.texture.cut_out
        if kind not in self.kinds:
            self.kinds.append(kind)
            self.object.data.materials.append(self._material(*kind))
        set_materials(self.object.data, np.full(len(mesh.faces), self.kinds.index(kind)))
        if mesh.texture != self.texture:
            self.texture, self.image = mesh.texture, replace_image(self.image, pixels(mesh.texture))
