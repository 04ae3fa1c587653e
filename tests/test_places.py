from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from synth.config.tables import table
from synth.geometry.camera import Camera
from synth.packs.library import Assets
from synth.packs.props import read_prop
from synth.render import sensor
from synth.scene.effects import Effects, draw_effects
from synth.scene.furniture import draw_furniture
from synth.scene.places import build_place
from synth.scene.presets import PlaceSettings
from synth.surfaces.mesh import face_normals
from synth.surfaces.rays import MeshIntersector
from synth.surfaces.textures import pixels

PERSON = np.random.default_rng(0).uniform((-0.25, -0.25, 0), (0.25, 0.25, 1.7), (60, 3))
CAMERA = Camera.aimed("test", (640, 480), np.array([4, 1, 1.4]), np.array([0, 0, 1.0]), 700)


def room(seed, **furniture):
    setting = PlaceSettings(name="room", floors=[{"finish": "lino"}], walls=[{"finish": "paint"}], furniture=furniture)
    return build_place(setting, PERSON, [CAMERA], Assets(), False, np.random.default_rng(seed))[0]


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def test_every_item_is_sound_and_what_lies_flat_can_be_walked_on():
    for name, row in table("furniture")["items"].items():
        piece = draw_furniture(name, np.random.default_rng(0))
        for mesh in piece.meshes:
            assert np.isfinite(mesh.vertices).all(), name
            assert len(np.unique(mesh.faces)) == len(mesh.vertices), name
            assert face_normals(mesh.vertices, mesh.faces).any(1).all(), name
            assert (pixels(mesh.texture)[..., 3] < 128).any() == mesh.texture.cut_out, name
        if row["at"] == "free":
            assert piece.bounds[0, 2] < 0.03, name
        if row["at"] == "flat" and "light" not in name and name != "treadmill":
            assert piece.bounds[1, 2] < 0.005, name


@given(st.integers(0, 2**32))
def test_furniture_leaves_the_view_of_the_person_clear(seed):
    place = room(seed, tripod=(4, 4), sofa=(2, 2), ladder=(2, 2), bicycle=(2, 2), pillar=(2, 2), truss=(2, 2))
    assert (MeshIntersector(place.meshes).cast(CAMERA.eye, PERSON - CAMERA.eye).distance > 1).all()


def test_a_window_gives_light_from_its_pane_into_the_room():
    for seed in range(5):
        place = room(seed, window=(1, 1))
        (pane,), (lamp,) = [mesh for mesh in place.meshes if mesh.texture.kind == "window"], place.fill_lamps
        assert np.linalg.norm(lamp.position - pane.vertices.mean(0)) < 0.2
        assert lamp.facing @ lamp.position < 0
    assert not room(0).fill_lamps


@given(st.floats(0.01, 100), st.floats(0.05, 0.5), st.floats(0.5, 0.75))
def test_pale_skin_keeps_its_detail_in_any_light_and_before_any_wall(light, wall, skin):
    image, alpha = np.full((96, 128, 3), wall * light, np.float32), np.zeros((96, 128), np.float32)
    image[20:80, 56:72], alpha[20:80, 56:72] = skin * light * np.array([1, 0.7, 0.55]), 1
    picture = decoded(sensor.develop(image, sensor.meter(image, alpha), Effects(), 0))
    assert 130 < picture[50, 64].max() < 225
    assert picture[5, 5].mean() > 55


def test_no_effect_moves_a_spot_of_light():
    rows, columns = np.mgrid[:96, :128]
    spot = np.exp(-((columns - 70.3) ** 2 + (rows - 40.6) ** 2) / 8)
    image, near = np.float32(0.1 + 0.5 * spot)[..., None].repeat(3, 2), np.s_[31:51, 60:81]
    for seed in range(20):
        effects = replace(draw_effects(seed % 2, np.random.default_rng(seed)), noise=0)
        grey = decoded(sensor.develop(image, 1, effects, 0)).mean(2)[near]
        weights = (grey - (grey.max() + np.median(grey)) / 2).clip(0)
        centre = [np.average(axis[near], weights=weights) for axis in (columns, rows)]
        assert centre == pytest.approx([70.3, 40.6], abs=0.15)


def test_a_gltf_model_keeps_its_texture_the_right_way_up(tmp_path):
    picture = np.zeros((64, 64, 3), np.uint8)
    picture[:32, :, 0] = picture[32:, :, 2] = 255
    look = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(picture), roughnessFactor=0.3, metallicFactor=0
    )
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    visual = trimesh.visual.TextureVisuals(square, look)
    trimesh.Trimesh(np.c_[square, np.zeros(4)], [[0, 1, 2], [0, 2, 3]], visual=visual).export(tmp_path / "sign.glb")
    (mesh,) = read_prop(str(tmp_path / "sign.glb"))
    texture = pixels(mesh.texture)
    assert mesh.uv[..., 1] == pytest.approx(mesh.vertices[mesh.faces, 2])
    assert (texture[10, 10, :3].tolist(), texture[-10, 10, :3].tolist()) == ([255, 0, 0], [0, 0, 255])
    assert (mesh.material.roughness, mesh.material.metallic) == pytest.approx((0.3, 0))
