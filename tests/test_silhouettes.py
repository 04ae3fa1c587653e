import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

import synth
from synth.dataset.layout import Dataset
from synth.reporting.errors import SynthError
from synth.training.silhouette_model import posture
from synth.training.silhouettes import Background, Silhouette, eight_star


def test_the_eight_star_of_a_rectangle_is_its_sides_and_corners():
    offsets = np.mgrid[-3:4, -4:5].reshape(2, -1).T
    tilt = np.arctan2(4, 3) - np.pi / 4
    assert eight_star(offsets) == pytest.approx(np.array([[3, 0], [5, tilt], [4, 0], [5, -tilt]] * 2))


@given(st.integers(0, 200), st.integers(0, 100), st.integers(1, 3))
def test_features_depend_on_neither_place_nor_size(left, top, scale):
    shape = cv2.fillPoly(np.zeros((120, 60), np.uint8), [np.array([[21, 0], [59, 50], [40, 119], [0, 90]])], 1)
    moved = np.pad(np.kron(shape, np.ones((scale, scale), np.uint8)), [(top, 9), (left, 9)])
    one, other = Silhouette.of(shape), Silhouette.of(moved)
    assert other.centroid == pytest.approx((one.centroid + 0.5) * scale - 0.5 + (left, top))
    assert other.features == pytest.approx(one.features, abs=0.02)


def test_someone_in_every_frame_is_found_without_their_shadow_in_a_large_noisy_video():
    random = np.random.default_rng(0)
    room = cv2.resize(random.uniform(120, 200, (9, 16, 3)), (1280, 720))
    frames = [room + random.normal(0, 2, (720, 1280, 1)) for _ in range(8)]
    for step, frame in enumerate(frames):
        frame[600:640, 140 * step : 140 * step + 200] *= 0.8
        frame[200:600, 140 * step : 140 * step + 120] = 30, 40, 170
    frames = [frame.astype(np.uint8) for frame in frames]
    (found,) = Background(frames, "it").silhouettes(frames[3])
    assert cv2.boundingRect(found) == pytest.approx((420, 200, 120, 400), abs=2)
    assert Background(frames, "it").silhouettes(room.astype(np.uint8)) == []


def test_postures_of_the_simulated_motions(sources):
    walk, squat = (sources[name].keypoints[:, :17] for name in ("walk", "squat"))
    assert set(map(posture, walk)) == {"standing", "striding"}
    assert posture(squat[squat[:, 11, 2].argmin()]) == "crouching"
    assert posture(walk[0] * (1, -1, -1)) == "upside_down"
    assert posture(walk[0][:, ::-1]) == "lying"


def test_the_baseline_finds_masks_and_keypoints_in_a_dataset_and_in_its_video(sequences, tmp_path, caplog):
    results = synth.predict("silhouette", sequences, tmp_path / "found.json", split="train")
    assert "too good" in caplog.text
    assert results == json.loads((tmp_path / "found.json").read_text())
    sagittal = [row for row in Dataset(sequences).read("train", "coco") if row[0]["camera"]["name"] == "sagittal"]
    found = {result["image_id"]: result for result in results}
    pairs = [(found[image["id"]], person) for image, (person,) in sagittal]
    assert np.median([coco_mask.iou([a["segmentation"]], [b["segmentation"]], [0]) for a, b in pairs]) > 0.6
    hips = [np.linalg.norm(np.subtract(a["keypoints"], b["keypoints"])[33:35]) / b["bbox"][3] for a, b in pairs]
    assert np.median(hips) < 0.1
    assert synth.evaluate(sequences, tmp_path / "found.json", tmp_path / "report")["overall"]["pck"] > 0.3

    video = sequences / f"videos/train/{sagittal[0][0]['sequence_id']:06d}.mp4"
    in_video = synth.predict("silhouette", video, tmp_path / "drawn.mp4", fit=sequences)
    assert {result["frame"] for result in in_video} == {image["frame_index"] for image, _ in sagittal}
    with pytest.raises(SynthError, match="--fit"):
        synth.predict("silhouette", video)
    with pytest.raises(SynthError, match="at least 5 frames"):
        synth.predict("silhouette", next((sequences / "images/train").iterdir()), fit=sequences)


def test_stills_are_refused(dataset):
    with pytest.raises(SynthError, match="fixed camera"):
        synth.predict("silhouette", dataset)
