"""The Blender scene, which stays alive between shots and is refilled in place."""

import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from synth.geometry.arrays import Array, bounds, single
from synth.geometry.camera import Camera
from synth.render.blender_objects import MeshObject, Nodes, add_object, fill_mesh, remove_unused_images, replace_image
from synth.render.devices import choose_device
from synth.scene.shot import Place
from synth.surfaces.hdr import read_hdr
from synth.surfaces.mesh import Mesh, joined
from synth.surfaces.textures import mean_colour

SENSOR_MM = 36
NEAREST, FARTHEST = 0.01, 2000.0
GREY = 0.4
"""Stands in for white when only the light is wanted: Cycles ends dimmer paths sooner, and the noise is no worse."""
CYCLES = {
    "max_bounces": 2,
    "transparent_max_bounces": 40,
    "use_light_tree": False,
    "use_adaptive_sampling": False,
    "caustics_reflective": False,
    "caustics_refractive": False,
    "sample_clamp_indirect": 4,
    "sampling_pattern": "AUTOMATIC",  # blue noise, which denoises better
    "denoising_quality": "FAST",
    "denoising_prefilter": "NONE",
    "denoising_input_passes": "RGB_ALBEDO",
}


class BlenderScene:
    """Blender has one scene to a process, so a process has one BlenderScene at a time."""

    def __init__(self, device: str = "auto") -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = bpy.context.scene
        self.scene.render.engine = "CYCLES"
        self.device = choose_device(device)
        self._scratch = tempfile.TemporaryDirectory(prefix="synth-")
        self._configure()
        self._add_camera()
        self._add_lights()
        self.surroundings = _add_surroundings()
        self._objects: list[MeshObject] = []
        self._place: Place | None = None

    def _configure(self) -> None:
        for name, value in (CYCLES | {"denoising_use_gpu": self.device != "CPU"}).items():
            setattr(self.scene.cycles, name, value)
        render = self.scene.render
        render.use_persistent_data = render.film_transparent = True
        render.use_compositing = render.use_sequencer = False
        render.filepath = str(Path(self._scratch.name) / "layer.exr")
        output = render.image_settings
        output.file_format, output.exr_codec, output.color_mode = "OPEN_EXR", "NONE", "RGBA"

    def _add_camera(self) -> None:
        blender_camera = bpy.data.cameras.new("camera")
        blender_camera.sensor_fit, blender_camera.clip_start = "HORIZONTAL", NEAREST
        self.scene.camera = add_object("camera", blender_camera)

    def _add_lights(self) -> None:
        world = self.scene.world = bpy.data.worlds.new("ambient")
        world.cycles.sampling_method = "NONE"  # it is smooth, so every light sample can go to the lamp
        sky = world.node_tree.nodes.new("ShaderNodeTexEnvironment")
        sky.image = self._ambient = bpy.data.images.new("ambient", 4, 4)
        world.node_tree.links.new(sky.outputs[0], world.node_tree.nodes["Background"].inputs[0])
        self._lamp = add_object("lamp", bpy.data.lights.new("lamp", "SUN"))
        self._lamp.visible_camera = False

    def settle_noise(self, most_samples: int) -> None:
        """Cycles lays out its noise for the most samples that it has yet taken. So that an image does not depend on
        those before it, the first render takes the most that any will."""
        self.render(Camera("", 4, 4, np.eye(3), np.eye(3), np.zeros(3)), most_samples, 0)

    def show_people(self, meshes: Sequence[Mesh]) -> None:
        """Replace the people by these meshes."""
        self._corners = np.array(list(product(*bounds(np.concatenate([mesh.vertices for mesh in meshes])).T)))
        self._objects += [MeshObject() for _ in meshes[len(self._objects) :]]
        for each, mesh in zip(self._objects, meshes, strict=False):
            each.show(mesh)
        for each in self._objects[len(meshes) :]:
            if len(each.object.data.vertices):
                each.object.data.clear_geometry()

    def show_place(self, place: Place) -> None:
        """Replace the surroundings. Each surface gets its mean colour, which is all that bounced light shows of it."""
        if place is self._place:
            return
        self._place = place
        for target, blocks in zip(self.surroundings, (True, False), strict=True):
            meshes = [mesh for mesh in place.meshes if mesh.blocks_light == blocks]
            if not meshes:
                target.data.clear_geometry()
                continue
            tints = np.concatenate(
                [np.broadcast_to(mesh.tint * mean_colour(mesh.texture), mesh.vertices.shape) for mesh in meshes]
            )
            smooth = np.repeat([mesh.smooth for mesh in meshes], [len(mesh.faces) for mesh in meshes])
            fill_mesh(target.data, *joined(meshes), tints, smooth)
        self.show_light(place)

    def show_light(self, place: Place) -> None:
        """Replace the ambient light and the lamp."""
        self._ambient = replace_image(self._ambient, np.pad(place.ambient, ((0, 0), (0, 0), (0, 1)), constant_values=1))
        lamp = place.lamp
        self._lamp.data.type = "SUN" if lamp.sun else "POINT"
        light = self._lamp.data
        light.energy, light.color = lamp.power.max(), lamp.power / lamp.power.max()
        if lamp.sun:
            light.angle = lamp.size
            self._lamp.rotation_euler = 0, np.arccos(lamp.position[2]), np.arctan2(lamp.position[1], lamp.position[0])
        else:
            light.shadow_soft_size, self._lamp.location = lamp.size, lamp.position

    def light(self, camera: Camera, samples: int, seed: int) -> Array:
        """The surroundings as if they were white, with the people's shadows but not the people."""
        self._choose(people=False)
        return self.render(camera, samples, seed, "BOX") / single([GREY, GREY, GREY, 1])

    def people(self, camera: Camera, samples: int, seed: int) -> Array:
        """The people alone, lit by the surroundings and cut out where those are in front."""
        self._choose(people=True)
        behind_everyone = float(camera.to_camera(self._corners)[:, 2].max()) + NEAREST
        return self.render(camera, samples, seed, farthest=behind_everyone)

    def _choose(self, people: bool) -> None:
        """Setting a flag, even to what it is, makes Cycles build its structure for rays again."""
        # Plain grey has no edges to guide the denoiser. People's normals are noisy, and it would keep that noise.
        self.scene.cycles.denoising_input_passes = "RGB_ALBEDO" if people else "RGB_ALBEDO_NORMAL"
        for each in self._objects:
            if each.object.visible_camera != people:
                each.object.visible_camera = people
        for each in self.surroundings:
            if each.is_holdout != people:
                each.is_holdout = people

    def render(
        self, camera: Camera, samples: int, seed: int, pixel_filter: str = "BLACKMAN_HARRIS", farthest: float = FARTHEST
    ) -> Array:
        """Linear, premultiplied RGBA through a pinhole camera."""
        scene, blender_camera = self.scene, self.scene.camera
        scene.render.resolution_x, scene.render.resolution_y = camera.width, camera.height
        scene.cycles.samples, scene.cycles.seed, scene.cycles.pixel_filter_type = samples, seed, pixel_filter
        blender_camera.data.clip_end = farthest
        blender_camera.data.sensor_width = min(SENSOR_MM, 4000 * camera.width / camera.K[0, 0])
        blender_camera.data.lens = camera.K[0, 0] * blender_camera.data.sensor_width / camera.width
        blender_camera.data.shift_x = ((camera.width - 1) / 2 - camera.K[0, 2]) / camera.width
        blender_camera.data.shift_y = (camera.K[1, 2] - (camera.height - 1) / 2) / camera.width
        blender_camera.matrix_world = np.block(
            [[camera.R.T * (1, -1, -1), camera.eye[:, None]], [np.eye(4)[3]]]
        ).T.tolist()
        bpy.ops.render.render(write_still=True)
        remove_unused_images()
        return read_hdr(scene.render.filepath)


def _add_surroundings() -> list[Any]:
    """One object for what casts shadows, and one for what lets the light through. The camera sees both as GREY."""
    nodes = Nodes("surroundings")
    to_camera = nodes.add("LightPath").outputs["Is Camera Ray"]
    colour = nodes.add("MixRGB", to_camera, nodes.tint, (GREY, GREY, GREY, 1)).outputs[0]
    material = nodes.finish(nodes.add("BsdfDiffuse", colour))
    solid, overhead = (add_object(name, bpy.data.meshes.new(name)) for name in ("solid", "overhead"))
    for each in solid, overhead:
        each.data.materials.append(material)
    overhead.visible_shadow = overhead.visible_diffuse = overhead.visible_glossy = False
    return [solid, overhead]
