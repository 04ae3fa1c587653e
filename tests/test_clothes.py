"""Everyone is covered, and cloth shows no anatomical detail, by measures that do find it on the bare body."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from synth.anatomy.skeleton import SEGMENT, USUAL, Pose
from synth.appearance.description import Garment
from synth.appearance.dressing import PLAIN_APPEARANCE, dress, private_regions
from synth.appearance.rest_body import RestBody
from synth.body.library import load_body
from synth.body.skinning import skin
from synth.config.tables import table
from synth.scene.posing import pose_people
from synth.surfaces.mesh import Mesh, vertex_normals
from synth.surfaces.rays import MeshIntersector

from .helpers import BARE, distance, scene_sampler

STEP = 0.002
STANDING = Pose(USUAL[None].copy(), np.zeros((1, 3)))
STRIDING = STANDING.copy()
STRIDING.angles[0, [SEGMENT["left_thigh"], SEGMENT["right_thigh"]], 1] = -0.5, 0.2


def relief(surface, centre, outward, scale):
    """Heights of the surface on a 12 cm square about the centre, seen along `outward`, on a body scaled to 1.7 m."""
    across = np.cross([0, 0, 1], outward)
    x, z = np.meshgrid(*[STEP * scale * np.arange(-30, 31)] * 2)
    starts = (centre + 0.15 * np.array(outward) + x[..., None] * across + z[..., None] * (0, 0, 1)).reshape(-1, 3)
    return (
        -surface.cast(starts, np.tile(np.negative(outward), (x.size, 1))).distance.reshape(x.shape).clip(max=1) / scale
    )


def bump(heights):
    """The highest bump or deepest dent near the middle of a relief, with the body's own curvature taken out."""
    near, far = (ndimage.gaussian_filter(heights, radius / STEP) for radius in (0.004, 0.008))
    return np.abs(heights - (4 * near - far) / 3)[21:40, 23:38].max()


def groove(heights):
    """The deepest that the midline of a relief lies under a 4 cm ruler, for 3 cm on end: a hem's step is shorter."""
    left, middle, right = heights[12:49, [20, 30, 40]].T
    return ndimage.median_filter((left + right) / 2 - middle, 15)[7:-7].max()


@cache
def nipple_and_navel():
    """Anny's mesh is finest at these two."""
    body = load_body()
    vertices = body.vertices(body.shape(np.zeros(body.shape_size)))
    x, y, z = vertices.T
    spacing = KDTree(vertices).query(vertices, 12)[0][:, -1]
    return [
        np.argmin(np.where((x > 0.05) & (y >= 0) & (y < 0.15) & (z > low) & (z < high), spacing, 1))
        for low, high in ((0.22, 0.42), (0.05, 0.2))
    ]


def details(shape, appearance, pose):
    """Nipple, navel, cleft and crotch, in millimetres: on the skin, and at the same places on the clothes."""
    body = load_body()
    scale = body.stature(shape) / 1.7
    bare = Mesh(skin(body, shape, pose, body.vertices(shape), body.skinning), body.faces, np.zeros(0), np.ones(3))
    dressed = [part.posed(body, shape, pose) for part in dress(body, shape, appearance)]
    nipple, navel = bare.vertices[nipple_and_navel()]
    sites = (bump, nipple, (0.94, 0.34, 0)), (bump, navel, (1.0, 0, 0))
    sites += tuple((groove, np.array([0.12 * side, 0, -0.007]) * scale, (side, 0, 0)) for side in (-1.0, 1.0))
    surfaces = MeshIntersector([bare]), MeshIntersector(dressed)
    return 1000 * np.array([[measure(relief(each, *site, scale)) for measure, *site in sites] for each in surfaces])


def assert_no_detail(measures, most=(0.28, 0.25, 3, 3)):
    bare, clothed = np.swapaxes(measures, 0, 1)
    assert (np.median(bare, axis=0)[:3] > (0.33, 0.33, 20)).all()
    assert (clothed.max(0) < most).all()


@pytest.fixture(scope="module")
def people(sources):
    shots = scene_sampler(sources["walk"], scene=BARE | {"skirts": True}, stature=(1.1, 2))
    return [shots.shot(index).people[0].avatar for index in range(16)]


@pytest.mark.parametrize("looseness", [0, None], ids=["skin-tight", "as drawn"])
def test_generated_clothes_show_no_detail(people, looseness):
    measures = []
    for person, pose in zip(people, [STANDING, STRIDING] * 8, strict=True):
        appearance = replace(person.appearance, hair_style="bald")
        if looseness is not None:
            appearance = replace(appearance, top=replace(appearance.top, looseness=0))
            appearance = replace(appearance, bottom=replace(appearance.bottom, looseness=0, skirt=False))
        measures.append(details(person.shape, appearance, pose))
    assert_no_detail(measures, (0.28, 0.25 if looseness == 0 else 0.5, 3, 3))  # loose tops have folds


def test_a_makehuman_suit_with_the_detail_modelled_into_it_shows_none(people, tmp_path):
    """A copy of the skin, with a larger nipple, that hangs on one vertex, so that its whole shape is in its offsets."""
    body, shape = load_body(), people[0].shape
    vertices = body.vertices(shape)
    vertices[distance(vertices, vertices[nipple_and_navel()[0]]) < 0.008, 0] += 0.005
    used, faces = np.unique(body.faces[(np.abs(vertices[body.faces, 2]) < 0.55).all(1)], return_inverse=True)
    offsets = (vertices + 0.003 * vertex_normals(vertices, body.faces) - vertices[0])[used][:, [1, 2, 0]]
    lines = [f"0 0 0 1 0 0 {x} {y} {z}" for x, y, z in 10 * offsets]
    (tmp_path / "suit.mhclo").write_text("\n".join(["obj_file suit.obj", "verts 0", *lines]))
    lines = [f"v {x} {y} {z}" for x, y, z in offsets] + [f"f {a}/1 {b}/1 {c}/1" for a, b, c in faces.reshape(-1, 3) + 1]
    (tmp_path / "suit.obj").write_text("\n".join(["vt 0 0", *lines]))
    appearance = replace(PLAIN_APPEARANCE, worn_files=(str(tmp_path / "suit.mhclo"),))
    assert_no_detail([details(shape, appearance, pose) for pose in (STANDING, STRIDING)])


@pytest.mark.parametrize("name", ["Crude_Female_Tshirt", "Crude_gown", "female_casualsuit01", "female_sportsuit01"])
def test_makehumans_tight_clothes_show_no_detail(people, data, name):
    appearance = replace(PLAIN_APPEARANCE, worn_files=tuple(map(str, data.glob(f"makehuman/clothes/{name}/*.mhclo"))))
    assert appearance.worn_files
    measures = [details(person.shape, appearance, STANDING) for person in people[:3]]
    assert_no_detail(measures, most=(0.5, 0.25, 3, 3))  # the corners of their coarse facets measure 0.4 mm


def test_no_colour_of_a_garment_is_the_wearers_own(people):
    for appearance in (person.appearance for person in people):
        for colour in *appearance.top.texture.colours, *appearance.bottom.texture.colours:
            assert np.linalg.norm(np.subtract(colour, appearance.skin)) > 0.12


def assert_clothed(avatar):
    body = load_body(avatar.body)
    rest_body, parts = RestBody(body, avatar.shape), dress(body, avatar.shape, avatar.appearance)
    private = np.any(private_regions(rest_body), axis=0)
    drawn = KDTree(np.concatenate([part.mesh.vertices for part in parts if part.name == "skin"]))
    assert drawn.query(rest_body.vertices[private])[0].min() > 1e-6  # that skin is not there to be seen
    normals = vertex_normals(rest_body.vertices, body.faces)[private]
    cloth = MeshIntersector([part.mesh for part in parts if part.name != "skin"])
    assert np.mean(cloth.cast(rest_body.vertices[private] + 0.3 * normals, -normals).distance < 0.37) > 0.97


def test_every_outfit_covers_torso_and_pelvis(sources):
    shots = scene_sampler(*sources.values(), scene=BARE | {"skirts": True}, hard_cases={"baggy": 0.2}, stature=(1.1, 2))
    avatars = [shots.shot(index).people[0].avatar for index in range(120)]
    wardrobe = table("wardrobe")
    assert {each.appearance.top.name for each in avatars} == set(wardrobe["tops"])
    assert {each.appearance.bottom.name for each in avatars} == {*wardrobe["bottoms"], "dress"}
    assert {each.description["skin_tone"] for each in avatars} == set(range(1, 11))
    for avatar in avatars:
        assert_clothed(avatar)
    nothing = Garment("none", -5, 0, avatars[0].appearance.top.texture)
    assert_clothed(replace(avatars[0], appearance=replace(avatars[0].appearance, top=nothing, bottom=nothing)))


def test_skin_does_not_poke_through_in_a_squat(sources):
    for seed in range(8):
        shot = scene_sampler(sources["squat"], sequence=True, seed=seed, scene=BARE | {"skirts": True}).shot(140)
        (person,) = pose_people(shot)
        appearance, skin = person.person.avatar.appearance, person.parts[0]
        rest_body = RestBody(person.body, person.person.avatar.shape)
        nearest = KDTree(rest_body.vertices).query(skin.anchors)[1]
        under = (rest_body.coordinates.leg[nearest] > 0.9) & (
            rest_body.coordinates.along_leg[nearest] < appearance.bottom.length - 0.3 * appearance.bottom.skirt - 0.2
        )
        assert not under.any()
