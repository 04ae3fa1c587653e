import hashlib
import json
import os
import shutil
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trimesh
from PIL import Image
from pycocotools import mask as coco_mask

import synth
from synth.labels.annotate import annotate
from synth.packs.library import CHECKED, Assets, pack_folder, packs_folder
from synth.packs.public import pull_makehuman, pull_poly_haven
from synth.scene.pack_usage import usable_packs
from synth.scene.posing import pose_people
from synth.scene.settings import RenderSettings

from .helpers import SMALL, labels_of, run, scene_sampler, seen_from
from .test_clothes import assert_clothed


@pytest.fixture(scope="module")
def pack(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "mine"
    for name in "makehuman", "hdri", "textures":
        shutil.copytree(data / name, folder / name, copy_function=shutil.copyfile)
    shutil.copyfile(data / "textures/factory_wall/color.jpg", folder / "backyard.jpg")
    (folder / "crate.glb").write_bytes(trimesh.Scene(trimesh.creation.box((0.5, 0.9, 0.5))).export(file_type="glb"))
    (folder / "broken.hdr").write_text("not an image")
    return synth.add_assets(folder)


def test_assets_are_sorted_by_kind_and_a_broken_one_is_named(pack):
    kinds = list(pack["assets"].values())
    expected = {
        "clothes": 10,
        "shoes": 3,
        "hair": 4,
        "skins": 4,
        "panoramas": 10,
        "textures": 6,
        "photos": 1,
        "props": 1,
    }
    assert {kind: kinds.count(kind) for kind in kinds} == expected
    assert list(pack["skipped"]) == ["mine/broken.hdr"]
    assert "CC0" in pack["licence"]
    assert "mine:" in run("assets", "list").stdout


def test_nobody_is_left_bare_by_a_users_garment(pack, sources):
    avatar = scene_sampler(sources["walk"]).shot(0).people[0].avatar
    for path in Assets.from_packs([pack_folder("mine")]).clothes:
        assert_clothed(replace(avatar, appearance=replace(avatar.appearance, worn_files=(path,))))


def test_masks_see_through_the_holes_in_hair_as_blender_does(pack, sources, renderer):
    shot = scene_sampler(sources["walk"]).shot(0)
    person = shot.people[0]
    hair = next(path for path in Assets.from_packs([pack_folder("mine")]).hair if "long" in path)
    avatar = replace(person.avatar, appearance=replace(person.avatar.appearance, worn_files=(hair,)))
    shot = seen_from(replace(shot, people=(replace(person, avatar=avatar),)), (0, 3, 0.7), focal=1500)
    shot = replace(shot, camera=shot.camera.window(200, -250, 240, 240))
    people = pose_people(shot)
    renderer.blender_scene.show_place(shot.place)
    renderer.blender_scene.show_people(people[0].meshes)
    alpha = renderer.blender_scene.people(shot.camera, 32, 0)[..., 3] > 0.5
    mask = coco_mask.decode(annotate(shot, people).annotations[0]["segmentation"]) > 0
    assert (mask & alpha).sum() / (mask | alpha).sum() >= 0.98


def test_a_job_uses_only_the_packs_that_it_names(pack, job_file, dataset, tmp_path):
    with_pack = synth.generate(job_file, tmp_path / "with", assets=["mine"], count=10, size=SMALL)
    description = json.loads((with_pack / "dataset.json").read_text())
    assert description["assets"] == {pack["name"]: pack["sha256"]}
    assert "CC0" in description["licences"][f"assets ({pack['name']})"]
    assert b'"asset"' in b"".join(labels_of(with_pack).values())
    assert synth.validate(with_pack) == []
    assert b'"asset"' not in b"".join(labels_of(dataset).values())


def pack_of(folder, *names, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), "brown").save(folder / name)
    return synth.add_assets(folder, **options)


def test_only_a_materials_other_maps_are_passed_over(tmp_path):
    textures = [
        "rough_wood.jpg",
        "wood.jpg",
        "metal_plate.jpg",
        "rusty_metal.jpg",
        "rough_rock_diff_1k.jpg",
        "a/color.jpg",
    ]
    maps = [
        "rough_rock_rough_1k.jpg",
        "rough_rock_nor_gl_1k.png",
        "Wood049_2K-JPG_Roughness.jpg",
        "wood_AO.jpg",
        "a/metal.jpg",
    ]
    others = {"Brick_BaseColor.png": "textures", "colorado.jpg": "photos", "normal_day.jpg": "photos"}
    index = pack_of(tmp_path / "p", *(f"textures/{name}" for name in textures + maps), *others)
    expected = {f"textures/{name}": "textures" for name in textures} | others
    assert index["assets"] == {f"p/{name}": kind for name, kind in expected.items()}


def test_a_props_own_images_are_passed_over_and_those_beside_them_are_kept(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/chair.gltf").write_text('{"images": [{"uri": "textures/chair%20seat.png"}]}')
    assert list(pack_of(tmp_path / "p", "textures/chair seat.png", "textures/oak.png")["assets"]) == [
        "p/textures/oak.png"
    ]


def test_a_packs_published_name_never_comes_from_its_folder(tmp_path):
    index = pack_of(tmp_path / "jane_doe_home", "garden.jpg", os.fsdecode(b"caf\xe9.jpg"))
    assert "jane" not in index["name"]
    assert len(index["assets"]) == 2
    assert pack_folder(index["name"]) == pack_folder("jane_doe_home")
    assert pack_of(tmp_path / "jane_doe_home", name="gardens")["name"] == "gardens"


def test_a_pack_that_cannot_appear_is_reported_and_not_credited():
    indexes = {
        name: {"assets": dict(enumerate(name.split())), CHECKED: True}
        for name in ("panoramas", "photos textures", "hair")
    }
    assert usable_packs(RenderSettings(), "anny", indexes) == (list(indexes), [])
    names, notes = usable_packs(RenderSettings(scene="gait-lab"), "smplx", indexes)
    assert names == ["photos textures"]
    assert ["not used" in note for note in notes] == [True, False, True]
    assert "outdoor" in notes[1]


def test_a_zip_from_windows_is_unpacked_and_a_damaged_one_is_refused(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "oak.bmp")
    with zipfile.ZipFile(tmp_path / "floors.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "oak.bmp", "notes.bmp")
        Image.new("RGB", (8, 8)).save(tmp_path / "oak.png")
        for name in "Textures\\oak.png", "__MACOSX/._oak.png":
            archive.write(tmp_path / "oak.png", name)
    assert synth.add_assets(tmp_path / "floors.zip")["assets"] == {"Textures/oak.png": "textures"}
    content = (tmp_path / "floors.zip").read_bytes()
    (tmp_path / "floors.zip").write_bytes(content[:39] + b"\xff" * 20 + content[59:])
    with pytest.raises(synth.SynthError, match="cannot be unzipped"):
        synth.add_assets(tmp_path / "floors.zip")
    assert (pack_folder("floors") / "Textures/oak.png").exists()


@pytest.mark.parametrize("entry", ["../escaped.jpg", "..\\escaped.jpg", "/escaped.jpg"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, entry):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr(entry, "x")
    with pytest.raises(synth.SynthError, match="outside"):
        synth.add_assets(tmp_path / "pack.zip")
    assert not list(packs_folder().parent.rglob("escaped.jpg"))


def test_pulling_checks_sums_and_names_the_program(data, tmp_path):
    agents = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            self.path = self.path.replace("?t=", "-")
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "files").mkdir()
        offers = {
            "good": ("hdri/lebombo_1k.hdr", "hdri", "2k"),
            "bad": ("hdri/vestibule_1k.hdr", "hdri", "2k"),
            "wall": ("textures/factory_wall/color.jpg", "Diffuse", "1k"),
        }
        for name, (path, variant, size) in offers.items():
            content = shutil.copyfile(data / path, tmp_path / name).read_bytes()
            file = {"url": f"{url}/{name}", "md5": hashlib.md5(content + b"!" * (name == "bad")).hexdigest()}
            (tmp_path / "files" / name).write_text(json.dumps({variant: {size: {path[-3:]: file}}}))
        (tmp_path / "assets-hdris").write_text('{"good": {}, "bad": {}}')
        (tmp_path / "assets-textures").write_text('{"wall": {}}')
        shutil.make_archive(tmp_path / "system", "zip", data / "makehuman", "hair")
        poly_haven, makehuman = pull_poly_haven(url), pull_makehuman(f"{url}/system.zip")
        server.shutdown()
    assert poly_haven["assets"] == {"polyhaven/hdris/good.hdr": "panoramas", "polyhaven/textures/wall.jpg": "textures"}
    assert "Powered by Poly Haven" in poly_haven["licence"]
    assert list(makehuman["assets"].values()) == ["hair"] * 4
    assert all(agent.startswith("mocap-synth/") for agent in agents)
