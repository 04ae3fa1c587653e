import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

import synth
from synth.packs.library import CHECKED, INDEX, Assets, pack_folder
from synth.packs.plate_folder import add_plates, make_plate
from synth.scene.plate_place import white_in
from synth.vision import empty_room
from synth.vision.files import files_of_cameras, frames_of, to_camera_size

from .helpers import load


def room(cast=(1, 1, 1), size=(480, 360), blur=0.0):
    """Grey tiles of several shades, as BGR."""
    tiles = np.random.default_rng(0).choice([90, 130, 170, 200], (size[1] // 60, size[0] // 60))
    image = np.kron(tiles, np.ones((60, 60)))[..., None] * cast
    return (cv2.GaussianBlur(image, (0, 0), blur) if blur else image).round().astype(np.uint8)


@pytest.fixture(scope="module")
def plates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plates")
    cv2.imwrite(str(folder / "Front.png"), room((0.75, 1, 1.1)))
    (folder / "cameras.yaml").write_text("front: {height: 1.4, tilt: 15}")
    return folder


def test_people_stand_in_the_plate_with_a_shadow_and_the_rest_of_it_is_kept(plates, samples, tmp_path):
    made = synth.generate(samples["squat"], tmp_path / "ds", plates=plates, count=3, splits={"train": 1}, workers=1)
    assert synth.validate(made) == []
    labels, plate = load(made), room((0.75, 1, 1.1)).astype(float)
    for image in labels["images"]:
        turn, shift = np.array(image["camera"]["R"]), np.array(image["camera"]["t"])
        assert (-turn.T @ shift)[2] == pytest.approx(1.4, abs=0.01)
        assert np.degrees(np.arcsin(-turn[2, 2])) == pytest.approx(15, abs=0.1)
        people = [each for each in labels["annotations"] if each["image_id"] == image["id"]]
        mask = np.any([coco_mask.decode(each["segmentation"]) for each in people], 0)
        change = (cv2.imread(str(made / "images/train" / image["file_name"])) - plate).mean(2)
        away = cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 3)
        above_the_horizon = np.arange(360)[:, None] < 70
        assert np.abs(change[mask]).mean() > 15
        assert np.abs(change[(away > 3) & above_the_horizon]).mean() < 1
        assert np.percentile(change[(away > 3) & (away < 12)], 3) < -6
        assert np.percentile(change[away > 3], 99.9) < 6


def test_the_light_takes_the_colour_of_pale_surfaces_and_not_that_of_a_blue_floor(plates):
    plate = make_plate(plates / "Front.png", "front", [480, 360])
    red, green, blue = white_in(plate)
    assert red > 1.1 * green > 1.5 * blue
    pixels = room()
    pixels[180:] = 30, 60, 170
    white = white_in(replace(plate, pixels=pixels))
    assert np.ptp(white) < 0.15 * white.mean()


@pytest.mark.parametrize("noise", [0.005, 0.02])
@pytest.mark.parametrize("blur", [1.0, 1.8])
def test_noise_and_blur_are_measured(noise, blur):
    random, clean = np.random.default_rng(1), room(blur=blur)
    frame = (clean + random.normal(0, 255 * noise, (360, 480, 1))).round().astype(np.uint8)
    assert empty_room.noise_level(frame) == pytest.approx(noise, rel=0.25)
    assert empty_room.flicker(frame, clean) == pytest.approx(noise, rel=0.25)
    assert empty_room.blur_width(frame) == pytest.approx(blur, rel=0.25)


@given(st.lists(st.integers(0, 44), min_size=3, max_size=9), st.integers(0, 9))
def test_whoever_walks_through_is_gone_or_in_the_hole_even_if_missed_in_a_frame(places, missed):
    frames, masks = np.full((len(places), 20, 540, 3), 150, np.uint8), np.zeros((len(places), 20, 540), bool)
    for index, place in enumerate(places):
        frames[index, :, 10 * place :][:, :100] = 20
        masks[index, :, 10 * place :][:, :100] = index != missed
    median, hole = empty_room.median_outside(frames, masks)
    assert (median[~hole] == 150).all()


def test_a_bystander_is_painted_over_and_becomes_a_crowd_region(data, samples, tmp_path):
    frame = next(frames_of(data / "lab/four_cameras/cam01.mp4"))[200:1000, :270]
    picture = cv2.resize(np.hstack([frame, room(size=(720, 840))[:800]]), None, fx=0.5, fy=0.5)
    cv2.imwrite(str(tmp_path / "side.png"), picture)
    (tmp_path / "cameras.yaml").write_text("side: {height: 1.2, tilt: 5}")
    made = synth.generate(samples["squat"], tmp_path / "ds", plates=tmp_path, count=1, splits={"train": 1}, workers=1)
    labels = load(made)
    masks = {each["iscrowd"]: coco_mask.decode(each["segmentation"]) > 0 for each in labels["annotations"]}
    bystander = np.s_[55:275, 5:60]
    assert (masks[0] | masks[1])[bystander].all()
    image = cv2.imread(str(made / "images/train" / labels["images"][0]["file_name"]))
    assert cv2.absdiff(image, picture)[bystander].mean() > 30


def test_a_photograph_of_a_person_is_no_backdrop_even_in_a_pack_of_the_first_release(data, tmp_path):
    photos = tmp_path / "holiday"
    photos.mkdir()
    cv2.imwrite(str(photos / "sitting.jpg"), next(frames_of(data / "lab/sit_to_stand/video.mp4")))
    cv2.imwrite(str(photos / "wall.jpg"), room())
    index = synth.add_assets(photos)
    assert list(index["assets"]) == ["holiday/wall.jpg"]
    assert "shows a person" in index["skipped"]["holiday/sitting.jpg"]
    del index[CHECKED]
    index["assets"]["holiday/sitting.jpg"] = "photos"
    (pack_folder("holiday") / INDEX).write_text(json.dumps(index))
    assert Assets.from_packs([pack_folder("holiday")]).photos == (str(pack_folder("holiday") / "holiday/wall.jpg"),)


def test_files_are_matched_to_cameras_by_name(tmp_path):
    files = [tmp_path / name for name in ("cam01.mp4", "cam10.mp4", "empty room Cam-2.jpg")]
    assert list(files_of_cameras(files, ["Cam_1", "cam10", "cam_02"]).values()) == files
    assert files_of_cameras(files, ["cam10.mp4"]) == {"cam10.mp4": files[1]}
    with pytest.raises(synth.SynthError, match=r"'cam3' needs exactly one file.*cam01\.mp4"):
        files_of_cameras(files, ["cam3"])


def test_a_frame_is_brought_to_its_cameras_size():
    whole = room(size=(1080, 1920), blur=2)
    barred = np.pad(cv2.resize(whole, (1072, 1906)), ((7, 7), (0, 0), (0, 0)))
    for frame in barred, whole[:, :1072], np.pad(whole, ((0, 0), (0, 8), (0, 0))), cv2.resize(whole, (540, 960)):
        assert cv2.absdiff(to_camera_size(frame, (1080, 1920), "frame"), whole).mean() < 0.6
    with pytest.raises(synth.SynthError, match="Turn it"):
        to_camera_size(whole, (1920, 1080), "frame")


def test_a_moving_camera_and_a_missing_one_are_refused(plates, tmp_path):
    scenery = cv2.resize(np.random.default_rng(0).integers(0, 255, (90, 150, 3), np.uint8), (600, 360))
    video = cv2.VideoWriter(str(tmp_path / "front.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 30, (480, 360))
    for step in range(20):
        video.write(scenery[:, step : step + 480].copy())
    video.release()
    with pytest.raises(synth.SynthError, match=r"--calibration.*front: \{height"):
        add_plates(tmp_path, [])
    shutil.copy(plates / "cameras.yaml", tmp_path)
    with pytest.raises(synth.SynthError, match="camera moves"):
        add_plates(tmp_path, [])
