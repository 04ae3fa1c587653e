import os
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.geometry.camera import Camera
from synth.pipeline.steps import device_name
from synth.processes.worker import WorkerProcess
from synth.render import sensor
from synth.render.raster import NO_FACE, Raster
from synth.render.tiles import tiles
from synth.scene.furniture import solid
from synth.scene.posing import pose_people
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector
from synth.surfaces.textures import Texture

from .helpers import scene_sampler, seen_from


@given(st.integers(0, 2**32), st.sampled_from([0.2, 1.0, 30.0]))
def test_the_raster_sees_what_embree_does_even_of_triangles_that_reach_behind_the_camera(seed, size):
    random = np.random.default_rng(seed)
    vertices = (random.normal(0, 2, (60, 1, 3)) + random.normal(0, size, (60, 3, 3))).reshape(-1, 3)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    camera = Camera.aimed("", (64, 48), random.normal(0, 2, 3), np.zeros(3), 50, random.normal())
    offset = random.uniform(-0.5, 0.5, 2)
    (seen,) = Raster(camera, vertices, faces).faces_seen(offset[None])
    rays = camera.directions(camera.flat_rays(np.arange(64) + offset[0], np.arange(48) + offset[1]))
    hits = MeshIntersector([Mesh(vertices, faces, np.zeros((60, 3, 2)), np.ones(3))]).cast(camera.eye, rays)
    assert (seen.ravel() != hits.face).sum() <= 2  # single precision may differ right on an edge


@given(st.integers(0, 2**32))
def test_a_closed_room_has_no_cracks(seed):
    random = np.random.default_rng(seed)
    room = solid(random.choice(["box", "ball"]), np.zeros(3), np.full(3, 8.0), "paint")
    eye = random.integers(-1, 2, 3).astype(float)  # whole numbers put edges exactly through pixels
    camera = Camera.aimed("", (65, 49), eye, eye + np.array([1.0, 0, 0]), 24)
    assert (Raster(camera, room.vertices, room.faces).faces_seen(np.zeros((1, 2))) != NO_FACE).all()


def test_a_texture_lies_on_the_surroundings_as_cycles_lays_it(sources, renderer, tmp_path):
    picture = np.kron(np.random.default_rng(0).integers(40, 255, (4, 4, 3)), np.ones((128, 128, 1)))
    cv2.imwrite(str(tmp_path / "board.png"), picture.astype(np.uint8))
    shot = seen_from(scene_sampler(sources["walk"]).shot(0), (4, 0, 0.1), size=(320, 240))
    centre = shot.camera.eye + (-2.5, 0, 0)
    board = solid("box", centre, np.array([0.02, 0.8, 0.6]), "picture")
    board = replace(board, texture=Texture("file", path=str(tmp_path / "board.png")))
    renderer.blender_scene.show_place(shot.place)
    renderer.blender_scene.show_people([board])
    by_cycles = renderer.blender_scene.people(shot.camera, 16, 0)
    shot = replace(shot, place=replace(shot.place, meshes=(*shot.place.meshes, board)))
    ours = renderer.radiance(shot, pose_people(shot))[0]
    inside = cv2.erode((by_cycles[..., 3] > 0.99).view(np.uint8), np.ones((5, 5))) > 0
    assert inside.sum() > 10_000
    assert np.abs(ours - by_cycles[..., :3])[inside].mean() < 0.06 * ours[inside].mean()


@pytest.mark.parametrize("index", range(3))
def test_tiles_hold_every_pixel_of_the_people_and_leave_no_seam(sources, renderer, index):
    shot = seen_from(scene_sampler(sources["run"]).shot(index), (0.5, 3, 0.2))
    people = pose_people(shot)
    image, alpha = renderer.radiance(shot, people)
    whole = renderer.blender_scene.people(shot.camera, 16, 1)
    numbers = np.zeros(alpha.shape, np.uint8)
    for number, tile in enumerate(tiles(shot.camera, people[0].meshes), 1):
        assert not numbers[tile].any()
        numbers[tile] = number
    assert numbers.max() > 1
    assert not whole[numbers == 0, 3].any()

    gain = np.float32(sensor.meter(image, alpha))
    error = sensor.tone(gain * image) - sensor.tone(gain * whole[..., :3])
    inside = cv2.erode((alpha > 0.99).view(np.uint8), np.ones((3, 3))) > 0
    on_seams = cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert error[inside & on_seams].std() < 1.6 * error[inside].std()


def test_a_worker_that_has_rendered_uses_no_processor_while_it_waits():
    child = WorkerProcess()
    assert child.call(device_name, "cpu") == "CPU"  # which renders once
    before = sum(child.call(os.times)[:2])
    time.sleep(1)
    assert sum(child.call(os.times)[:2]) - before < 0.2
    child.close()
