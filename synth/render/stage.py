"""The Blender scene, which stays alive between shots and is refilled in place."""

import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from synth.arrays import Array, single
from synth.render.devices import choose_device
from synth.scene.lens import Lens
from synth.scene.shot import Place
from synth.scene.sky import read_hdr
from synth.surfaces.mesh import Mesh, joined
from synth.surfaces.textures import Texture, mean_colour, pixels

SENSOR_MM = 36
BOUNCES = 2


def _add(name: str, data: Any) -> Any:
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


class Slot:
    """An object that shows one textured mesh after another."""

    def __init__(self) -> None:
        self.object = _add("part", bpy.data.meshes.new("part"))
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
        self.object.data.polygons.foreach_set(
            "material_index", np.full(len(mesh.faces), self.kinds.index(kind), np.int32)
        )
        if mesh.texture != self.texture:
            self.texture, self.image = mesh.texture, _replace_image(self.image, pixels(mesh.texture))


def new_image(rgba: Array) -> Any:
    """From sRGB bytes or linear floats. Cycles does not notice new pixels in an image that it has already read."""
    linear = rgba.dtype != np.uint8
    image = bpy.data.images.new(uuid.uuid4().hex, rgba.shape[1], len(rgba), alpha=True, float_buffer=linear)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(rgba[::-1].astype(np.float32).ravel() / single(1 if linear else 255))
    return image


def _replace_image(old: Any, rgba: Array) -> Any:
    """The old one stays until after the next render: Cycles knows images by address, and would mistake its heir."""
    new = new_image(rgba)
    old.user_remap(new)
    return new


class Stage:
    """Blender has one scene to a process, so a process has one Stage at a time."""

    def __init__(self, device: str = "auto", threads: int = 1) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = scene = bpy.context.scene
        render, cycles = scene.render, scene.cycles
        render.engine = "CYCLES"
        self.device = choose_device(device)
        render.threads_mode, render.threads = "FIXED", threads
        render.use_persistent_data = render.film_transparent = True
        render.use_compositing = render.use_sequencer = False
        cycles.max_bounces, cycles.transparent_max_bounces = BOUNCES, 40
        cycles.use_light_tree = cycles.use_adaptive_sampling = cycles.caustics_reflective = (
            cycles.caustics_refractive
        ) = False
        cycles.denoising_quality, cycles.denoising_prefilter, cycles.denoising_use_gpu = (
            "FAST",
            "NONE",
            self.device != "CPU",
        )
        cycles.sample_clamp_indirect = 4
        self._scratch = tempfile.TemporaryDirectory(prefix="synth-")
        render.filepath = str(Path(self._scratch.name) / "layer.exr")
        render.image_settings.file_format, render.image_settings.exr_codec = "OPEN_EXR", "NONE"
        render.image_settings.color_mode = "RGBA"

        scene.camera = _add("camera", bpy.data.cameras.new("camera"))
        scene.camera.data.sensor_fit, scene.camera.data.sensor_width = "HORIZONTAL", SENSOR_MM
        scene.camera.data.clip_start, scene.camera.data.clip_end = 0.01, 2000
        scene.world = bpy.data.worlds.new("ambient")
        scene.world.cycles.sampling_method = "NONE"  # it is smooth, so every light sample can go to the lamp
        self._ambient = bpy.data.images.new("ambient", 4, 4)
        tree = scene.world.node_tree
        sky = tree.nodes.new("ShaderNodeTexEnvironment")
        sky.image = self._ambient
        tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])
        self._lamp = _add("lamp", bpy.data.lights.new("lamp", "SUN"))
        self._lamp.visible_camera = False

        nodes = Nodes("surroundings")
        to_camera = nodes.add("LightPath").outputs["Is Camera Ray"]
        colour = nodes.add("VectorMath", nodes.tint, to_camera, operation="MAXIMUM").outputs[0]
        white_to_camera = nodes.finish(nodes.add("BsdfDiffuse", colour))
        self.surroundings = [_add(name, bpy.data.meshes.new(name)) for name in ("solid", "open")]
        for each in self.surroundings:
            each.data.materials.append(white_to_camera)
        let_light_through(self.surroundings[1])
        self._slots: list[Slot] = []
        self._place: Place | None = None

    def show_people(self, meshes: Sequence[Mesh]) -> None:
        self._slots += [Slot() for _ in meshes[len(self._slots) :]]
        for slot, mesh in zip(self._slots, meshes, strict=False):
            slot.show(mesh)
        for slot in self._slots[len(meshes) :]:
            if len(slot.object.data.vertices):
                slot.object.data.clear_geometry()

    def show_place(self, place: Place) -> None:
        """Cycles gets each surface in its mean colour, which is all that bounced light shows of it."""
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
        self._ambient = _replace_image(
            self._ambient, np.pad(place.ambient, ((0, 0), (0, 0), (0, 1)), constant_values=1)
        )
        lamp = place.lamp
        self._lamp.data.type = "SUN" if lamp.sun else "POINT"
        light = self._lamp.data
        light.energy, light.color = lamp.power.max(), lamp.power / lamp.power.max()
        if lamp.sun:
            light.angle = lamp.size
            self._lamp.rotation_euler = 0, np.arccos(lamp.place[2]), np.arctan2(lamp.place[1], lamp.place[0])
        else:
            light.shadow_soft_size, self._lamp.location = lamp.size, lamp.place

    def light(self, lens: Lens, samples: int, seed: int) -> Array:
        """The surroundings as if they were white, with the people's shadows but not the people."""
        self.choose(people=False, holdout=False)
        return self.render(lens, samples, seed, "BOX")

    def people(self, lens: Lens, samples: int, seed: int) -> Array:
        """The people alone, lit by the surroundings and cut out where those are in front."""
        self.choose(people=True, holdout=True)
        return self.render(lens, samples, seed)

    def choose(self, people: bool, holdout: bool) -> None:
        for slot in self._slots:
            if slot.object.visible_camera != people:
                slot.object.visible_camera = people
        for each in self.surroundings:
            if each.is_holdout != holdout:
                each.is_holdout = holdout

    def render(self, lens: Lens, samples: int, seed: int, pixel_filter: str = "BLACKMAN_HARRIS") -> Array:
        """Linear, premultiplied RGBA through a pinhole lens."""
        scene, camera = self.scene, self.scene.camera
        scene.render.resolution_x, scene.render.resolution_y = lens.width, lens.height
        scene.cycles.samples, scene.cycles.seed, scene.cycles.pixel_filter_type = samples, seed, pixel_filter
        camera.data.sensor_width = min(SENSOR_MM, 4000 * lens.width / lens.K[0, 0])
        camera.data.lens = lens.K[0, 0] * camera.data.sensor_width / lens.width
        camera.data.shift_x = ((lens.width - 1) / 2 - lens.K[0, 2]) / lens.width
        camera.data.shift_y = (lens.K[1, 2] - (lens.height - 1) / 2) / lens.width
        camera.matrix_world = np.block([[lens.R.T * (1, -1, -1), lens.eye[:, None]], [np.eye(4)[3]]]).T.tolist()
        bpy.ops.render.render(write_still=True)
        for image in [image for image in bpy.data.images if not image.users and image.source == "GENERATED"]:
            bpy.data.images.remove(image)
        return read_hdr(scene.render.filepath)


def let_light_through(blender_object: Any) -> None:
    blender_object.visible_shadow = blender_object.visible_diffuse = blender_object.visible_glossy = False
