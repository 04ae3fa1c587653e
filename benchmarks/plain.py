"""The yardstick: a well-tuned plain Cycles script, which renders whole frames of the same shots.

It has the product's settings (persistent data, two bounces, one lamp, fast denoising, cached materials) and gives
Cycles every texture, the glow of lamps and windows, and the panorama.
"""

import bpy
import numpy as np

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.blender_objects import Nodes, fill_mesh, new_image, set_materials
from synth.render.blender_scene import BlenderScene
from synth.scene import sky
from synth.scene.posing import PosedPerson
from synth.scene.shot import Place, Shot
from synth.surfaces.mesh import Mesh, joined
from synth.surfaces.textures import pixels


class PlainCycles:
    def __init__(self) -> None:
        self.blender_scene = BlenderScene("cpu")
        self._materials: dict[tuple[object, ...], tuple[bpy.types.Material, bpy.types.Node | None]] = {}
        self._place: Place | None = None

    def _material(self, mesh: Mesh, horizon: tuple[float, float] | None) -> bpy.types.Material:
        key = mesh.texture, mesh.glow, horizon is None
        if key not in self._materials:
            nodes, fade = Nodes("plain"), None
            nodes.material.cycles.emission_sampling = "NONE"
            image = nodes.add(
                "TexImage", nodes.add("UVMap", uv_map="uv").outputs[0], image=new_image(pixels(mesh.texture))
            )
            colour = nodes.add("VectorMath", nodes.tint, image.outputs[0], operation="MULTIPLY").outputs[0]
            shader = nodes.add("BsdfDiffuse", colour)
            if mesh.glow:
                strength = nodes.add(
                    "Math", nodes.add("LightPath").outputs["Is Camera Ray"], mesh.glow, operation="MULTIPLY"
                )
                shader = nodes.add(
                    "AddShader", shader.outputs[0], nodes.add("Emission", colour, strength.outputs[0]).outputs[0]
                )
            if horizon:
                fade = nodes.add(
                    "MapRange", nodes.add("CameraData").outputs["View Z Depth"], interpolation_type="SMOOTHSTEP"
                )
                shader = nodes.add("MixShader", fade.outputs[0], shader.outputs[0], nodes.add("Holdout").outputs[0])
            self._materials[key] = nodes.finish(shader), fade
        material, fade = self._materials[key]
        if fade and horizon:
            fade.inputs[1].default_value, fade.inputs[2].default_value = horizon
        return material

    def _show_place(self, place: Place) -> None:
        self.blender_scene.show_light(place)
        for target, blocks in zip(self.blender_scene.surroundings, (True, False), strict=True):
            meshes = [mesh for mesh in place.meshes if mesh.blocks_light == blocks]
            target.data.clear_geometry()
            if not meshes:
                continue
            sizes = [len(mesh.faces) for mesh in meshes]
            tints = np.concatenate([np.broadcast_to(mesh.tint, mesh.vertices.shape) for mesh in meshes])
            target.data.materials.clear()
            fill_mesh(
                target.data,
                *joined(meshes),
                tints,
                np.repeat([m.smooth for m in meshes], sizes),
                np.concatenate([m.uv for m in meshes]),
            )
            for mesh in meshes:
                target.data.materials.append(
                    self._material(mesh, place.horizon if place.panorama and mesh is place.meshes[0] else None)
                )
            set_materials(target.data, np.repeat(np.arange(len(meshes)), sizes))

    def render(self, shot: Shot, people: tuple[PosedPerson, ...], samples: int, camera: Camera | None = None) -> Array:
        """Linear RGB, through the shot's pinhole camera or a window of it."""
        camera = camera or shot.camera.pinhole
        if shot.place is not self._place:
            self._place = shot.place
            self._show_place(shot.place)
        self.blender_scene.show_people([mesh for person in people for mesh in person.meshes])
        image = self.blender_scene.render(camera, samples, shot.seed + (samples > 100))
        if not shot.place.panorama:
            return image[..., :3]
        panorama = sky.look_up(shot.place.panorama, shot.place.panorama_turn, camera.rays())
        return image[..., :3] + (1 - image[..., 3:]) * panorama
