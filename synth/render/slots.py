"""The Blender objects that people are shown on."""

from typing import Any

import bpy
import numpy as np

from synth.render.datablocks import Nodes, add_object, fill_mesh, replace_image, set_materials
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import Texture, pixels


class Slot:
    """An object that shows one textured mesh after another."""

    def __init__(self) -> None:
        self.object = add_object("part", bpy.data.meshes.new("part"))
        self.image = bpy.data.images.new("part", 4, 4)
        self.texture: Texture | None = None
        self.kinds: list[tuple[float, bool]] = []
        """Of its materials. All stay on the mesh, or Cycles would not see their image change."""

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
        fill_mesh(self.object.data, mesh.vertices, mesh.faces, mesh.tint, mesh.smooth, mesh.uv)
        kind = mesh.roughness, mesh.texture.cut_out
        if kind not in self.kinds:
            self.kinds.append(kind)
            self.object.data.materials.append(self._material(*kind))
        set_materials(self.object.data, np.full(len(mesh.faces), self.kinds.index(kind)))
        if mesh.texture != self.texture:
            self.texture, self.image = mesh.texture, replace_image(self.image, pixels(mesh.texture))
