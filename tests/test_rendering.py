import os
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.geometry.arrays import unit
from synth.geometry.camera import Camera
from synth.processes.worker import WorkerProcess
from synth.render import sensor
from synth.render.backdrop import Backdrop
from synth.render.cycles import CyclesFrame, path_trace
from synth.render.hybrid import DETAILS, Frame
from synth.render.raster import SUBPIXELS, rasterise
from synth.render.world import World
from synth.scene.posing import pose_people
from synth.scene.shot import Lamp, Place
from synth.scene.solids import solid
from synth.surfaces.material import CLOTH, MATT, METAL, SKIN, VARNISH, Material, normals_from_heights
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import NO_FACE, JoinedIntersector, MeshIntersector
from synth.surfaces.textures import painted

from .helpers import labels_of, scene_sampler, seen_from

SUN = Lamp(True, unit(np.array([1.0, 2, 2])), 0.01, np.full(3, 3.0))
CAMERA = Camera.aimed("", (96, 72), np.array([3.0, 0.4, 1.3]), np.array([0, 0, 0.3]), 120)


def box(centre, size, shape="box", **look):
    return replace(solid(shape, np.array(centre, float), np.array(size, float), "picture"), **look)


def place(*meshes, lamp=SUN, ambient=0.3, floor=MATT):
    ground = box((0, 0, -0.5), (40, 40, 1), tint=np.full(3, 0.4), material=floor)
    return Place("", (ground, *meshes), np.full((32, 64, 3), ambient, np.float32), lamp)


def fast(where, *figure, camera=CAMERA):
    figures = [MeshIntersector(figure)] if figure else []
    return Frame(where, MeshIntersector(where.meshes), figures, DETAILS["standard"], 0).whole(camera)[0]


def squares():
    return np.kron(np.random.default_rng(0).random((4, 4, 4)), np.ones((16, 16, 1)))


def bumps():
    across = np.sin(np.arange(64) * np.pi / 16)
    return normals_from_heights(0.05 * (across + across[:, None]))


@given(st.integers(0, 2**32), st.sampled_from([0.2, 1.0, 30.0]), st.booleans())
def test_the_raster_sees_what_embree_does_through_holes_and_of_triangles_that_reach_behind_it(seed, size, holes):
    random = np.random.default_rng(seed)
    vertices = (random.normal(0, 2, (60, 1, 3)) + random.normal(0, size, (60, 3, 3))).reshape(-1, 3)
    texture = painted(squares, cut_out=holes)
    soup = MeshIntersector(
        [Mesh(vertices, np.arange(180).reshape(-1, 3), random.random((60, 3, 2)), np.ones(3), texture)]
    )
    camera = Camera.aimed("", (64, 48), random.normal(0, 2, 3), np.zeros(3), 50, random.normal())
    seen = rasterise(World(place(), [soup]), camera).seen
    for sample, (across, down) in enumerate(SUBPIXELS):
        rays = camera.directions(camera.flat_rays(np.arange(64) + across, np.arange(48) + down))
        assert (seen[:, sample].ravel() != soup.cast(camera.eye, rays).face).sum() <= 2  # rounding, right on an edge


@given(st.integers(0, 2**32))
def test_a_closed_room_has_no_cracks_for_the_raster_or_for_rays_at_its_corners(seed):
    random = np.random.default_rng(seed)
    room = MeshIntersector([box((0, 0, 0), (8, 8, 8), random.choice(["box", "ball"]))])
    eye = random.integers(-1, 2, 3).astype(float)
    camera = Camera.aimed("", (65, 49), eye, eye + np.array([1.0, 0, 0]), 24).window(*-SUBPIXELS[0], 65, 49)
    assert (rasterise(World(place(), [room]), camera).seen != NO_FACE).all()  # with edges exactly through subpixels
    assert room.distances(eye, room.vertices - eye) == pytest.approx(1, abs=1e-4)


def test_joined_intersectors_number_their_faces_as_one_would():
    meshes = [box((0, y, 0.3), (0.5, 0.5, 0.5), shape) for y, shape in ((-0.6, "ball"), (0, "box"), (0.6, "ball"))]
    joined = JoinedIntersector([MeshIntersector(meshes[:1]), MeshIntersector(meshes[1:])])
    faces = [each.cast(CAMERA.eye, CAMERA.rays().reshape(-1, 3)).face for each in (joined, MeshIntersector(meshes))]
    assert np.array_equal(*faces)
    assert set(joined.mesh_of_face[faces[0][faces[0] >= 0]]) == {0, 1, 2}


BALL = box((0, 0, 0.4), (0.8, 0.8, 0.8), "ball", tint=np.array([0.5, 0.2, 0.1]))
BOARD = box((0, 0, 0.5), (0.01, 1.4, 1), tint=np.full(3, 0.7))
BUMPY = Material(normal_map=painted(bumps), normal_strength=0.8)
PANE = box((-2, 0, 0.7), (0.01, 2, 1), glow=4, blocks_light=False)
WINDOW = Lamp(False, np.array([1.0, 2, 1]), 0.6, np.full(3, 40.0), np.array([0, -1.0, 0]))
LOOKS = {
    "ball lamp": (
        place(lamp=Lamp(False, np.array([1.0, 1.5, 2]), 0.2, np.array([200, 150, 100.0])), ambient=0.1),
        BALL,
    ),
    "window": (place(lamp=WINDOW, ambient=0.1), BALL),
    "two lamps": (replace(place(), fill_lamps=(replace(WINDOW, position=np.array([1.0, 1, 2])),)), BALL),
    "bounced colour": (place(box((0, -0.8, 1), (3, 0.1, 2), tint=np.array([0.0, 0.8, 0]))), BALL),
    "skin": (place(), replace(BALL, material=SKIN, tint=np.full(3, 0.03))),
    "metal": (place(), replace(BALL, material=METAL)),
    "sheen": (place(), replace(BALL, material=replace(CLOTH, sheen=1), tint=np.full(3, 0.01))),
    "glossy floor": (place(PANE, floor=VARNISH), BALL),
    "texture": (place(), replace(BOARD, texture=painted(squares))),
    "cut-out": (place(), replace(BOARD, texture=painted(squares, cut_out=True))),
    "normal map": (place(), replace(BOARD, material=BUMPY)),
    "mirrored normal map": (place(), replace(BOARD, material=BUMPY, uv=BOARD.uv * (-1, 1))),
    "normal map from behind": (
        place(),
        replace(BOARD, material=BUMPY, faces=BOARD.faces[:, ::-1], uv=BOARD.uv[:, ::-1]),
    ),
}


@pytest.mark.parametrize("name", LOOKS)
def test_the_fast_renderer_draws_each_light_and_material_as_cycles_does(name):
    where, figure = LOOKS[name]
    by_cycles = sensor.tone(path_trace(CyclesFrame(where, (figure,), CAMERA, 16, 0)))
    plain = (
        place(ambient=where.ambient[0, 0, 0]),
        box((0, 0, 0), (1, 1, 1), vertices=figure.vertices, faces=figure.faces),
    )
    without = sensor.tone(fast(plain[0], replace(plain[1], uv=figure.uv, tint=figure.tint, smooth=figure.smooth)))
    changed = np.abs(without - by_cycles).max(2) > 0.04
    error = np.abs(sensor.tone(fast(where, figure)) - by_cycles)
    assert changed.sum() > 50
    assert error[changed].mean() < 0.4 * np.abs(without - by_cycles)[changed].mean()
    assert error.mean() < 0.015


def test_the_suns_shadow_is_sharp_and_where_geometry_puts_it():
    above = Camera.aimed("", (640, 480), np.array([0.01, 0, 5]), np.zeros(3), 500)
    shade = box((0, 3, 1), (9, 4, 0.001))  # its edge is at y = 1, and the sun stands at 45° in that plane
    light = fast(place(shade, ambient=0), camera=above)[240, :, 1]
    edge = above.project(np.zeros((1, 3)))[0][0, 0]
    profile = light[300:340] / light[300]
    assert 299.5 + profile.sum() == pytest.approx(edge, abs=1)
    assert np.sum((profile > 0.15) & (profile < 0.85)) <= 3


def test_the_floor_is_dark_right_beside_a_foot_and_as_sharp_there_as_elsewhere():
    camera = Camera.aimed("", (640, 480), np.array([3, 0, 1.5]), np.zeros(3), 500)
    sole = box((0, 0, 0.06), (0.1, 0.28, 0.1))
    where = place(lamp=replace(SUN, power=np.zeros(3)), ambient=1)
    floor = replace(where.meshes[0], texture=painted(squares), uv=where.meshes[0].uv * 200)
    with_it, bare = (fast(replace(where, meshes=(floor,)), *figure, camera=camera)[..., 1] for figure in ([sole], []))
    column, row = camera.project(np.array([[0.052, 0, 0]]))[0][0].round().astype(int)
    beside, around = np.s_[row, column - 10 : column + 10], np.s_[row + 3 : row + 40, column - 40 : column + 40]
    assert np.mean(with_it[beside] / bare[beside]) < 0.62
    detail = [cv2.Laplacian(np.log(image[around]), -1).std() for image in (with_it, bare)]
    assert detail[0] == pytest.approx(detail[1], rel=0.02)


def test_folds_in_a_normal_map_shade_themselves_from_a_low_lamp_as_in_cycles():
    where = place(lamp=replace(SUN, position=unit(np.array([0.25, 1, 0.6])), size=0.3), ambient=0.05)
    board = replace(BOARD, material=replace(BUMPY, normal_strength=1))
    ours, by_cycles = fast(where, board), path_trace(CyclesFrame(where, (board,), CAMERA, 16, 0))
    on_board = np.s_[15:40, 28:66]
    assert ours[on_board].mean() == pytest.approx(by_cycles[on_board].mean(), rel=0.05)


@pytest.mark.parametrize("name", ["window", "two lamps", "bounced colour", "glossy floor"])
def test_a_sequences_frame_has_a_stills_shadows_and_reflections_whichever_frame_came_before(name):
    (where, ball), camera = LOOKS[name], Camera.aimed("", (320, 240), CAMERA.eye, np.array([0, 0, 0.3]), 400)
    backdrop = Backdrop(where, MeshIntersector(where.meshes), camera, DETAILS["standard"])
    here, away = (replace(ball, vertices=ball.vertices + np.array([0, y, 0])) for y in (0, 0.7))
    (first, alpha), _, (again, _) = (backdrop.behind([MeshIntersector([each])]) for each in (here, away, here))
    assert np.array_equal(first, again)
    frame, still, empty = map(sensor.tone, (first, fast(where, here, camera=camera), fast(where, camera=camera)))
    shaded = (np.abs(still - empty).max(2) > 0.02) & (alpha == 0)
    assert shaded.sum() > 1000
    assert np.abs(frame - still)[shaded].mean() < 0.15 * np.abs(empty - still)[shaded].mean()
    assert np.abs(frame - still).mean() < 0.005


def test_faces_that_lie_back_to_back_are_lit():
    sheet = replace(BOARD, faces=np.r_[BOARD.faces, BOARD.faces[:, ::-1]], uv=np.r_[BOARD.uv, BOARD.uv], smooth=True)
    assert fast(place(), sheet)[30, 48] == pytest.approx(fast(place(), BOARD)[30, 48], rel=0.1)


def test_the_high_quality_shows_the_same_picture(sources, renderer):
    shot = seen_from(scene_sampler(sources["run"]).shot(0), (0.5, 3, 0.2), 110, (96, 72))
    (standard, alpha), (high, high_alpha) = (
        renderer.radiance(shot, pose_people(shot), q) for q in ("standard", "high")
    )
    gain = np.float32(sensor.meter(standard, alpha))
    assert np.abs(alpha - high_alpha).max() < 1e-5
    assert 0 < np.abs(sensor.tone(gain * standard) - sensor.tone(gain * high))[alpha > 0.5].mean() < 0.03


def test_the_standard_quality_loads_no_blender_and_a_tiny_job_gives_the_labels_that_workers_do(samples, tmp_path):
    program = (
        "import sys, synth; from synth.pipeline import local; job = dict(count=2, size=(160, 120), workers=1); "
        "synth.generate(sys.argv[1], sys.argv[2] + '/here', **job); assert 'bpy' not in sys.modules; "
        "local.TINY_JOB = 0; synth.generate(sys.argv[1], sys.argv[2] + '/workers', **job)"
    )
    subprocess.run([sys.executable, "-c", program, samples["walk"], tmp_path], check=True)
    assert labels_of(tmp_path / "here") == labels_of(tmp_path / "workers")


def test_a_worker_that_has_used_cycles_uses_no_processor_while_it_waits():
    with WorkerProcess() as child:
        assert child.call(path_trace, CyclesFrame(place(), (BALL,), CAMERA, 1, 0)).shape == (72, 96, 3)
        before = sum(child.call(os.times)[:2])
        time.sleep(1)
        assert sum(child.call(os.times)[:2]) - before < 0.2


def test_a_sequence_can_show_a_figure_against_nothing_but_the_sky():
    where, upward = place(), Camera.aimed("", (96, 72), np.array([1.0, 0, 1]), np.array([0, 0, 4]), 120)
    ball = replace(BALL, vertices=BALL.vertices + np.array([0, 0, 3.6]))
    backdrop = Backdrop(where, MeshIntersector(where.meshes), upward, DETAILS["standard"])
    image = backdrop.behind([MeshIntersector([ball])])[0]
    assert image.mean() == pytest.approx(fast(where, ball, camera=upward).mean(), rel=0.05)
