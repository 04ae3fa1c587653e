"""Everyone is covered, and cloth shows no anatomical detail, by measures that do find it on the bare body."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from synth.anatomy.skeleton import JOINT, SEGMENT, USUAL, Pose, forward_kinematics
from synth.appearance.description import PLAIN_APPEARANCE
from synth.appearance.dressing import dress
from synth.appearance.garments.cutting import cut
from synth.appearance.mannequin import private_regions
from synth.appearance.outfits import FOOTWEAR, OUTFITS, PLAIN_OUTFIT, Garment, draw_outfit
from synth.appearance.posture import past_frames, pull_on_cloth
from synth.appearance.rest_body import RestBody
from synth.body.library import load_body
from synth.body.skinning import skin
from synth.config.tables import table
from synth.scene.shot import Avatar
from synth.surfaces.mesh import Mesh, face_normals, grid, vertex_normals
from synth.surfaces.rays import MeshIntersector
from synth.surfaces.textures import pixels

from .helpers import causes, distance, scene_sampler, seen_from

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
    dressed = [part.posed(body, shape, pose) for part in dress(RestBody(body, shape), appearance)]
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
def people():
    """Children and adults of the body model's own population, in default outfits."""
    body, random = load_body(), np.random.default_rng(0)
    rows = [row for row in random.permutation(200) if body.stature(body.shape(body.people[row])) > 1.1][:16]
    skins = [tuple(random.uniform(0.35, 1) * np.array([0.92, 0.74, 0.62])) for _ in rows]
    looks = [
        replace(PLAIN_APPEARANCE, skin=skin, outfit=draw_outfit(random, body.femininity[row], skin), seed=row)
        for row, skin in zip(rows, skins, strict=True)
    ]
    return [Avatar("anny", body.shape(body.people[row]), each) for row, each in zip(rows, looks, strict=True)]


@pytest.mark.parametrize("looseness", [0, None], ids=["skin-tight", "as drawn"])
def test_generated_clothes_show_no_detail(people, looseness):
    measures = []
    for person, pose in zip(people, [STANDING, STRIDING] * 8, strict=True):
        outfit = person.appearance.outfit
        if looseness is not None:
            top, bottom = replace(outfit.top, looseness=0), replace(outfit.bottom, looseness=0, skirt=False)
            outfit = replace(outfit, top=top, bottom=bottom, jacket=None)
        measures.append(details(person.shape, replace(person.appearance, hair_style="bald", outfit=outfit), pose))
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
    assert_no_detail(measures, most=(0.5, 0.25, 3, 3))  # the corners of their facets measure up to 0.4 mm


def test_a_makehuman_garment_keeps_its_normal_map_but_for_where_it_could_show_detail(people, data):
    (path,) = data.glob("makehuman/clothes/female_casualsuit01/*.mhclo")
    body, shape = load_body(), people[0].shape
    parts = dress(RestBody(body, shape), replace(PLAIN_APPEARANCE, worn_files=(str(path),)))
    (mesh,) = (part.mesh for part in parts if part.name == "clothes")
    slopes = np.abs(pixels(mesh.material.normal_map)[..., :2] - 128.0).max(2)
    column, row = (mesh.uv.mean(1) * len(slopes)).astype(int).T
    nipple = distance(mesh.vertices[mesh.faces].mean(1), body.vertices(shape)[nipple_and_navel()[0]]) < 0.025
    assert slopes[-row, column][nipple].max() == 0
    assert slopes[-row, column].mean() > 3


def test_no_colour_of_a_garment_is_the_wearers_own(people):
    for appearance in (person.appearance for person in people):
        for colour in *appearance.outfit.top.texture.colours, *appearance.outfit.bottom.texture.colours:
            assert np.linalg.norm(np.subtract(colour, appearance.skin)) > 0.12


def assert_clothed(avatar):
    body = load_body(avatar.body)
    rest_body = RestBody(body, avatar.shape)
    parts = dress(rest_body, avatar.appearance)
    private = np.any(private_regions(rest_body.coordinates), axis=0)
    drawn = KDTree(np.concatenate([part.mesh.vertices for part in parts if part.name == "skin"]))
    assert drawn.query(rest_body.vertices[private])[0].min() > 1e-6  # that skin is not there to be seen
    normals = vertex_normals(rest_body.vertices, body.faces)[private]
    cloth = MeshIntersector([part.mesh for part in parts if part.name != "skin"])
    assert np.mean(cloth.cast(rest_body.vertices[private] + 0.3 * normals, -normals).distance < 0.37) > 0.97


@cache
def outfits():
    """Enough of the default outfits to have every garment, neck and detail in them."""
    random, seen, kept = np.random.default_rng(0), set(), []
    for _ in range(1500):
        outfit = draw_outfit(random, random.random(), (0.8, 0.6, 0.5), baggy=random.random() < 0.15)
        worn = [each for each in vars(outfit).values() if isinstance(each, Garment)]
        names = {name for each in worn for name in (each.name, each.neck, *each.details)}
        kept += [outfit] * bool(names - seen)
        seen |= names
    return kept, seen


def wearing(person, outfit):
    return replace(person, appearance=replace(person.appearance, outfit=outfit, hair_style="bald"))


def test_every_outfit_covers_torso_and_pelvis(people):
    kept, seen = outfits()
    for kind in "tops", "jackets", "bottoms", "footwear", "headwear", "necks", "details":
        assert set(table("wardrobe")[kind]) - {"top", "bottom"} <= seen
    nothing = Garment("none", -5, 0, PLAIN_OUTFIT.top.texture, hem=1, neck="lapels", details=("open",))
    for index, outfit in enumerate([*kept, replace(PLAIN_OUTFIT, top=nothing, bottom=nothing)]):
        assert_clothed(wearing(people[index % len(people)], outfit))


def test_outfits_and_footwear_follow_their_shares_and_a_quarter_of_people_have_a_labs_look():
    random = np.random.default_rng(1)
    assert (set(OUTFITS), set(FOOTWEAR)) == (set(table("wardrobe")["outfits"]), set(table("wardrobe")["footwear"]))
    for style, footwear in zip([*OUTFITS, "lab"], FOOTWEAR, strict=True):
        for baggy in [False, True] * 10:
            outfit = draw_outfit(random, random.random(), (0.5, 0.4, 0.3), {style: 1}, {footwear: 1}, False, baggy)
            assert (outfit.style, outfit.footwear.name, outfit.bottom.skirt) == (style, footwear, False)
    usual = [draw_outfit(random, random.random(), (0.5, 0.4, 0.3)) for _ in range(400)]
    assert np.mean([each.bottom.length < 1 and each.top.length < 0.7 and not each.jacket for each in usual]) > 0.25
    assert np.mean([each.footwear.name == "barefoot" for each in usual]) > 0.08


VEST = replace(
    PLAIN_OUTFIT,
    top=replace(PLAIN_OUTFIT.top, length=0, looseness=0, neck="deep"),
    bottom=replace(PLAIN_OUTFIT.bottom, length=0, looseness=0),
)


def test_the_legs_of_tight_shorts_part_near_the_crotch(people):
    body, apart, heights, drops = load_body(), STANDING.copy(), -np.arange(0, 0.3, 0.002), []
    apart.angles[0, [SEGMENT["left_thigh"], SEGMENT["right_thigh"]], 0] = 0.1, -0.1
    rays = np.c_[np.ones_like(heights), 0 * heights, heights], np.tile([-1.0, 0, 0], (len(heights), 1))
    for person in people[:6]:
        bare = skin(body, person.shape, apart, body.vertices(person.shape), body.skinning)
        parts = dress(RestBody(body, person.shape), wearing(person, VEST).appearance)
        both = [Mesh(bare, body.faces, np.zeros(0), np.ones(3))], [p.posed(body, person.shape, apart) for p in parts]
        drops.append(-np.diff([heights[np.isinf(MeshIntersector(m).cast(*rays).distance).argmax()] for m in both]))
    assert 0 < np.median(drops) < 0.045  # smoothing away the detail alone lowers it by most of this


def skin_through_cloth(person, pose, pull):
    """The skin's vertices that have their own cloth just under them and none over them, and those that are covered."""
    body = load_body()
    bare, *parts = dress(RestBody(body, person.shape), person.appearance)
    parts = [part for part in parts if part.name in ("top", "bottom", "socks", "wraps")]
    posed, meshes = bare.posed(body, person.shape, pose), [part.posed(body, person.shape, pose, pull) for part in parts]
    cloth, normals = MeshIntersector(meshes), vertex_normals(posed.vertices, posed.faces)
    covered, under = cloth.cast(posed.vertices, normals).distance < 0.1, cloth.cast(posed.vertices, -normals)
    corner = cloth.faces[under.face, 0]
    own = distance(np.concatenate([part.anchors for part in parts])[corner], bare.anchors) < 0.04
    own &= np.sum(face_normals(cloth.vertices, cloth.faces)[under.face] * normals, 1) > 0  # not a limb against another
    outside = np.concatenate([mesh.tint[:, 0] for mesh in meshes])[corner] == 1  # not a lining, which is darker
    return bare.anchors[~covered & (under.distance < 0.02) & own & outside], bare.anchors[covered]


def test_skin_does_not_come_through_cloth_in_a_pose(people, sources):
    random, body, counts = np.random.default_rng(2), load_body(), []
    for index, outfit in enumerate([*outfits()[0], *[VEST] * 8]):
        person, motion = people[index % len(people)], list(sources.values())[index % len(sources)].motion
        past = motion.pose[past_frames(int(random.integers(len(motion.pose))), motion.rate, motion.valid)]
        counts.append(skin_through_cloth(wearing(person, outfit), past[-1:], pull_on_cloth(body, person.shape, past)))
    through, covered = np.transpose([[len(each) for each in pair] for pair in counts])
    assert covered.sum() > 2000
    assert through.sum() < 0.001 * covered.sum()
    assert through.max() <= 5  # where flesh folds over the edge of a tight armhole


def posed_part(name, outfit, past):
    body = load_body()
    shape = body.shape(np.zeros(body.shape_size))
    (part,) = (
        each for each in dress(RestBody(body, shape), replace(PLAIN_APPEARANCE, outfit=outfit)) if each.name == name
    )
    return part, part.posed(body, shape, past[-1:], pull_on_cloth(body, shape, past))


SKIRT = replace(PLAIN_OUTFIT, bottom=Garment("skirt", 1.3, 0.7, PLAIN_OUTFIT.top.texture, skirt=True))


def test_a_skirt_hangs_under_gravity_trails_behind_a_runner_and_is_the_same_each_time():
    def hem(past):
        part, mesh = posed_part("skirt", SKIRT, past)
        return mesh.vertices[part.mesh.vertices[:, 2].argsort()[:64]].mean(0) - past.position[-1]

    bowing, moving = STANDING.copy(), STANDING[[0] * 20]
    bowing.angles[0, [SEGMENT[name] for name in ("pelvis", "left_thigh", "right_thigh")], 1] += 0.6, -0.6, -0.6
    moving.position[:, 0] = 3 * np.arange(20) / 30
    assert distance(hem(bowing), hem(STANDING)) < 0.08  # fixed to the pelvis, it would move 0.3 m
    assert hem(moving)[0] < hem(STANDING)[0] - 0.04
    assert (hem(moving) == hem(moving)).all()


@pytest.mark.parametrize("name", ["walk", "run", "squat"])
def test_a_skirt_moves_smoothly_and_stays_around_the_legs(sources, name):
    body, motion = load_body(), sources[name].motion
    (part,) = (
        p for p in dress(RestBody(body, motion.shape), replace(PLAIN_APPEARANCE, outfit=SKIRT)) if p.name == "skirt"
    )
    legs = np.array([[JOINT[f"{side}_{joint}"] for joint in ("hip", "knee", "ankle")] for side in ("left", "right")])
    cloth = []
    for frame in range(100, 140):
        past = motion.pose[past_frames(frame, motion.rate, motion.valid)]
        mesh = part.posed(body, motion.shape, past[-1:], pull_on_cloth(body, motion.shape, past))
        joints = forward_kinematics(past[-1:], body.bones(motion.shape.joints)).joints[0]
        starts, bones = joints[legs[:, :2]].reshape(-1, 3), np.diff(joints[legs], axis=1).reshape(-1, 3)
        assert np.isinf(MeshIntersector([mesh]).distances(starts, bones, 1)).all()
        cloth.append(mesh.vertices)
    assert np.percentile(np.linalg.norm(np.diff(cloth, 2, axis=0), axis=-1), 99) < 0.015


def test_a_loose_top_hangs_off_someone_who_bends_over():
    outfit, over = replace(PLAIN_OUTFIT, top=replace(PLAIN_OUTFIT.top, looseness=0.8)), STANDING.copy()
    over.angles[0, 0, 1] = np.pi / 2
    belly = [
        -MeshIntersector([posed_part("top", outfit, pose)[1]]).cast(np.array(start), np.array([way])).distance[0]
        for pose, start, way in ((STANDING, (1, 0, 0.15), (-1, 0, 0)), (over, (0.15, 0, -1), (0, 0, 1)))
    ]
    assert belly[1] > belly[0] + 0.02


def test_trousers_crease_where_the_knee_bends():
    outfit, bent = (
        replace(PLAIN_OUTFIT, bottom=replace(PLAIN_OUTFIT.bottom, length=1.9, looseness=0.4)),
        STANDING.copy(),
    )
    bent.angles[0, SEGMENT["left_shank"], 1] = 1.5

    def creasing(pose, side):
        part, mesh = posed_part("bottom", outfit, pose)
        corners = part.mesh.vertices[mesh.faces]
        near = (np.abs(corners[..., 2] + 0.38) < 0.05) & (side * corners[..., 1] > 0)
        slopes = pixels(mesh.material.normal_map)[..., :2] - 127.5
        column, row = (mesh.uv[near] * len(slopes)).astype(int).T
        return slopes[-row, column].std()

    assert creasing(bent, 1) > 1.3 * creasing(STANDING, 1)
    assert creasing(bent, -1) == pytest.approx(creasing(STANDING, -1), rel=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_cutting_a_disc_from_a_square_gives_its_area_and_rim(seed):
    random, (faces, corners) = np.random.default_rng(seed), grid(41, 41, closed=False)
    points = np.c_[np.mgrid[:41, :41].reshape(2, -1)[::-1].T, np.zeros(41**2)]
    centre, radius = np.r_[random.uniform(18, 22, 2), 0], random.uniform(8, 17)
    disc = cut(faces, corners.astype(float), radius - distance(points, centre))
    vertices = disc.sample @ points
    assert -face_normals(vertices, disc.faces)[:, 2].sum() / 2 == pytest.approx(np.pi * radius**2, rel=0.01)
    assert distance(*vertices[disc.border.T]).sum() == pytest.approx(2 * np.pi * radius, rel=0.01)
    assert disc.uv == pytest.approx(vertices[disc.faces][..., :2])


def test_a_headscarf_hides_the_ears_and_a_brim_the_eyes_from_above(sources):
    shot = scene_sampler(sources["walk"]).shot(0)

    def seen(headwear, offset):
        outfit = replace(PLAIN_OUTFIT, headwear=headwear and replace(PLAIN_OUTFIT.top, name=headwear))
        avatar = replace(shot.people[0].avatar, appearance=replace(PLAIN_APPEARANCE, outfit=outfit))
        pose = Pose(STANDING.angles, np.array([[0, 0, 1.0]]))
        return causes(seen_from(replace(shot, people=(replace(shot.people[0], avatar=avatar, pose=pose),)), offset))

    assert [seen(name, (0, 3, 0.7))["left_ear"] for name in (None, "headscarf")] == ["visible", "clothing"]
    assert [seen(name, (3, 0, 2.1))["left_eye"] for name in (None, "cap")] == ["visible", "clothing"]
    assert seen("headscarf", (3, 0, 0.7))["nose"] == "visible"


@pytest.mark.parametrize("name", ["trainers", "shoes", "boots", "socks"])
def test_the_toes_and_heels_are_inside_the_shoes(people, name):
    body, outfit = load_body(), replace(PLAIN_OUTFIT, footwear=replace(PLAIN_OUTFIT.footwear, name=name))
    for person in people[:4]:
        parts, skin = (
            dress(RestBody(body, person.shape), wearing(person, outfit).appearance),
            body.vertices(person.shape),
        )
        feet = skin[skin[:, 2] < person.shape.joints[JOINT["left_ankle"], 2] - 0.035]
        shoes = MeshIntersector([part.mesh for part in parts if part.name == "shoes"])
        for way in (1, 0, 0), (-1, 0, 0), (0, 0, -1):
            assert np.isfinite(shoes.distances(feet, np.tile(way, (len(feet), 1)))).mean() > 0.97
