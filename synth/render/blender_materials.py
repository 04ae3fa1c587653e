"""Meshes' materials as Cycles' shaders."""

from functools import cache
from typing import Any

import bpy
import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.material import SHEEN_PALENESS, Material
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import PLAIN, Texture, pixels


class Nodes:
    """A new material's shader graph."""

    def __init__(self) -> None:
        self.material = bpy.data.materials.new("material")
        self.material.cycles.emission_sampling = "NONE"
        self._tree = self.material.node_tree
        self._tree.nodes.remove(self._tree.nodes["Principled BSDF"])

    def add(self, kind: str, inputs: dict[int | str, Any], **settings: Any) -> Any:
        """The outputs of a `ShaderNode<kind>`, whose inputs are set to these values or linked to these sockets."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs

    def math(self, operation: str, a: Any, b: Any) -> Any:
        """The socket of an operation on two numbers."""
        return self.add("Math", {0: a, 1: b}, operation=operation)[0]

    def finish(self, shader: Any) -> Any:
        """The material, with this socket as its surface."""
        self._tree.links.new(shader, self._tree.nodes["Material Output"].inputs["Surface"])
        return self.material


def new_image(rgba: Array, colour: bool = True) -> Any:
    """An image from bytes or linear floats. Bytes are sRGB if they are a `colour`."""
    linear = rgba.dtype != np.uint8
    size = rgba.shape[1], len(rgba)
    image = bpy.data.images.new("image", *size, alpha=True, float_buffer=linear, is_data=not colour)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(rgba[::-1].astype(np.float32).ravel() / single(1 if linear else 255))
    return image


class Materials:
    """Makes each material and image once."""

    def __init__(self) -> None:
        self._image, self._material = cache(lambda *key: new_image(pixels(key[0]), key[1])), cache(self._new_material)

    def of(self, mesh: Mesh, horizon: tuple[float, float] | None = None) -> Any:
        """The mesh's material. Between the two distances of a `horizon`, it fades to nothing."""
        return self._material(mesh.texture, mesh.material, mesh.glow, horizon)

    def _new_material(
        self, texture: Texture, finish: Material, glow: float, horizon: tuple[float, float] | None
    ) -> Any:
        nodes = Nodes()
        colour, uv = nodes.add("Attribute", {}, attribute_name="tint")["Color"], nodes.add("UVMap", {}, uv_map="uv")[0]
        if texture != PLAIN:
            image = nodes.add("TexImage", {0: uv}, image=self._image(texture, True))
            colour = nodes.add("VectorMath", {0: colour, 1: image["Color"]}, operation="MULTIPLY")[0]
        shader = self._reflection(nodes, colour, uv, finish)
        if glow:
            seen = nodes.math("SUBTRACT", 1, nodes.add("LightPath", {})["Is Diffuse Ray"])
            shine = nodes.add("Emission", {0: colour, 1: nodes.math("MULTIPLY", seen, glow)})[0]
            shader = nodes.add("AddShader", {0: shader, 1: shine})[0]
        if texture.cut_out:
            solid, hole = nodes.math("GREATER_THAN", image["Alpha"], 0.5), nodes.add("BsdfTransparent", {})[0]
            shader = nodes.add("MixShader", {0: solid, 1: hole, 2: shader})[0]
        if horizon:
            depth = nodes.add("CameraData", {})["View Z Depth"]
            fade = nodes.add("MapRange", dict(enumerate((depth, *horizon))), interpolation_type="SMOOTHSTEP")[0]
            shader = nodes.add("MixShader", {0: fade, 1: shader, 2: nodes.add("Holdout", {})[0]})[0]
        return nodes.finish(shader)

    def _reflection(self, nodes: Nodes, colour: Any, uv: Any, finish: Material) -> Any:
        uv = nodes.add("VectorMath", {0: uv, "Scale": finish.map_repeats}, operation="SCALE")[0]

        def mapped(texture: Texture) -> Any:
            return nodes.add("TexImage", {0: uv}, image=self._image(texture, False))["Color"]

        inputs: dict[int | str, Any] = {}
        if finish.normal_map:
            bumps: dict[int | str, Any] = {"Strength": finish.normal_strength, "Color": mapped(finish.normal_map)}
            inputs["Normal"] = nodes.add("NormalMap", bumps, uv_map="uv")[0]
        if finish.sheen:
            turned = nodes.math("POWER", nodes.add("LayerWeight", inputs)["Facing"], 3)
            paler = nodes.math("MULTIPLY", turned, SHEEN_PALENESS * finish.sheen)
            colour = nodes.add("MixRGB", {0: paler, 1: colour, 2: (1, 1, 1, 1)})[0]
        if not finish.specular + finish.metallic:
            return nodes.add("BsdfDiffuse", inputs | {"Color": colour})[0]
        root = np.sqrt(finish.specular)
        inputs |= {"Base Color": colour, "Metallic": finish.metallic, "IOR": (1 + root) / (1 - root)}
        inputs["Roughness"] = finish.roughness
        if finish.roughness_map:
            green = nodes.add("SeparateColor", {0: mapped(finish.roughness_map)})["Green"]
            inputs["Roughness"] = nodes.math("MULTIPLY", green, finish.roughness)
        return nodes.add("BsdfPrincipled", inputs, distribution="GGX")[0]
