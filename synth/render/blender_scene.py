"""The Blender scene, which stays alive between shots and is refilled in place."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from synth.geometry.arrays import Array, Points
from synth.geometry.camera import Camera
from synth.render.blender_devices import use_card
from synth.render.blender_materials import Materials, new_image
from synth.render.blender_objects import add_object, fill_mesh
from synth.render.cycles import Card
from synth.scene import sky
from synth.scene.shot import Lamp, Place
from synth.surfaces.hdr import read_hdr
from synth.surfaces.mesh import Mesh

SENSOR_MM = 36
NEAREST, FARTHEST = 0.01, 2000.0
MOST_IMAGES = 400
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

    def __init__(self, card: Card | None = None) -> None:
        self._card, self._scratch = card, tempfile.TemporaryDirectory(prefix="synth-")
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Nothing is freed one by one, since Cycles knows an image by its address and would mistake the next for it."""
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = bpy.context.scene
        self.scene.render.engine = "CYCLES"
        if self._card:
            use_card(self._card)
        self._configure()
        self._add_camera()
        world = self.scene.world = bpy.data.worlds.new("ambient")
        world.cycles.sampling_method = "NONE"  # it is smooth, so every light sample can go to the lamps
        self._ambient = world.node_tree.nodes.new("ShaderNodeTexEnvironment")
        world.node_tree.links.new(self._ambient.outputs[0], world.node_tree.nodes["Background"].inputs[0])
        self._people, self._solid, self._overhead = (add_object(name, bpy.data.meshes.new(name)) for name in "abc")
        self._overhead.visible_shadow = self._overhead.visible_diffuse = False
        self._materials = Materials()
        self._place: Place | None = None

    def _configure(self) -> None:
        for name, value in (CYCLES | {"denoising_use_gpu": self.scene.cycles.device == "GPU"}).items():
            setattr(self.scene.cycles, name, value)
        render = self.scene.render
        render.use_persistent_data = render.film_transparent = True
        render.use_compositing = render.use_sequencer = False
        render.filepath = str(Path(self._scratch.name) / "layer.exr")
        output = render.image_settings
        output.file_format, output.exr_codec, output.color_mode = "OPEN_EXR", "NONE", "RGBA"

    def _add_camera(self) -> None:
        blender_camera = bpy.data.cameras.new("camera")
        blender_camera.sensor_fit, blender_camera.clip_start, blender_camera.clip_end = "HORIZONTAL", NEAREST, FARTHEST
        self.scene.camera = add_object("camera", blender_camera)

    def show_place(self, place: Place) -> None:
        """Replace the surroundings and their light. Call it before `show_people`."""
        if place is self._place:
            return
        if len(bpy.data.images) > MOST_IMAGES:
            self._start_afresh()
        self._place, floor = place, place.meshes[0] if place.panorama else None
        for target, blocks in (self._solid, True), (self._overhead, False):
            meshes = [mesh for mesh in place.meshes if mesh.blocks_light == blocks]
            materials = [self._materials.of(mesh, place.horizon if mesh is floor else None) for mesh in meshes]
            fill_mesh(target.data, meshes, materials)
        self._ambient.image = new_image(np.pad(place.ambient, ((0, 0), (0, 0), (0, 1)), constant_values=1))
        bpy.data.batch_remove(list(bpy.data.lights))
        for lamp in place.lamps:
            _add_lamp(lamp)

    def show_people(self, meshes: Sequence[Mesh]) -> None:
        """Replace the people by these meshes."""
        fill_mesh(self._people.data, meshes, [self._materials.of(mesh) for mesh in meshes])

    def whole(self, camera: Camera, samples: int, seed: int) -> Array:
        """Everything, in linear RGB, through a pinhole camera."""
        image, place = self._render(camera, samples, seed, False), self._place
        if place and place.panorama:
            image[..., :3] += (1 - image[..., 3:]) * sky.look_up(place.panorama, place.panorama_turn, camera.rays())
        return image[..., :3].copy()

    def people(self, camera: Camera, samples: int, seed: int) -> Array:
        """The people alone in premultiplied RGBA, lit by the surroundings and cut out where those are in front."""
        return self._render(camera, samples, seed, True)

    def _render(self, camera: Camera, samples: int, seed: int, people_alone: bool) -> Array:
        for each in self._solid, self._overhead:
            if each.is_holdout != people_alone:  # setting a flag, even to what it is, makes Cycles load the mesh again
                each.is_holdout = people_alone
        scene, blender_camera = self.scene, self.scene.camera
        scene.render.resolution_x, scene.render.resolution_y = camera.width, camera.height
        scene.cycles.samples, scene.cycles.seed = samples, seed
        blender_camera.data.sensor_width = min(SENSOR_MM, 4000 * camera.width / camera.K[0, 0])
        blender_camera.data.lens = camera.K[0, 0] * blender_camera.data.sensor_width / camera.width
        blender_camera.data.shift_x = ((camera.width - 1) / 2 - camera.K[0, 2]) / camera.width
        blender_camera.data.shift_y = (camera.K[1, 2] - (camera.height - 1) / 2) / camera.width
        blender_camera.matrix_world = np.block(
            [[camera.R.T * (1, -1, -1), camera.eye[:, None]], [np.eye(4)[3]]]
        ).T.tolist()
        bpy.ops.render.render(write_still=True)
        return read_hdr(scene.render.filepath)


def _add_lamp(lamp: Lamp) -> None:
    light = bpy.data.lights.new("lamp", "SUN" if lamp.sun else "POINT" if lamp.facing is None else "AREA")
    light.energy, light.color = lamp.power.max(), lamp.power / max(lamp.power.max(), 1e-12)
    added = add_object("lamp", light)
    added.location, added.visible_camera = lamp.position, False
    if lamp.sun:
        light.angle, added.rotation_euler = lamp.size, _shining_from(lamp.position)
    elif lamp.facing is None:
        light.shadow_soft_size = lamp.size
    else:
        light.shape, light.size, added.rotation_euler = "DISK", 2 * lamp.size, _shining_from(-lamp.facing)


def _shining_from(direction: Points) -> tuple[float, float, float]:
    return 0, np.arccos(np.clip(direction[2], -1, 1)), np.arctan2(direction[1], direction[0])
