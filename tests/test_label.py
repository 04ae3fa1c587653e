import json
import shutil

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

import synth
from synth.anatomy.keypoints import COCO
from synth.dataset.layout import Dataset
from synth.dataset.records import camera_of
from synth.evaluation.marker_alignment import LIMBS, align_in_time
from synth.footage.joint_table import read_joint_table
from synth.footage.scoring import score_keypoints
from synth.footage.watching import NoEstimator, Sighting

from .helpers import SECRET, holds, load, save, tracks

LATE = 0.137
"""The recording that labels the videos starts so many seconds into the one that was rendered."""
BYSTANDER = [2, 4, 20, 50]


@pytest.fixture(scope="module")
def lab(sequences, samples, sources, tmp_path_factory):
    """A rendered walk as a lab would have it: a video at 20 Hz, its camera, and markers at 60 Hz on another clock."""
    folder, floor = tmp_path_factory.mktemp("lab"), sources["walk"].motion.source_to_world[:3, 3]
    rows = [row for row in Dataset(sequences).read("train") if row[0]["camera"]["name"] == "sagittal"]
    camera, (named, rate) = camera_of(rows[0][0]), tracks(samples["walk"])
    entry = {"name": "side", "size": [camera.width, camera.height], "K": camera.K.tolist(), "R": camera.R.tolist()}
    (folder / "camera.json").write_text(json.dumps(entry | {"t": camera.to_camera(floor).tolist()}))
    video = shutil.copy(sequences / f"videos/train/{rows[0][0]['sequence_id']:06d}.mp4", folder / f"{SECRET}.mp4")
    times = LATE + np.arange(150) / 60

    def resampled(track):
        return np.apply_along_axis(lambda axis: np.interp(times, np.arange(len(axis)) / rate, axis), 0, track)

    markers = save(folder / f"{SECRET}.c3d", {name: resampled(track) for name, track in named.items()}, 60)
    joints = resampled(sources["walk"].motion.keypoints()[:, LIMBS] - floor)
    header = ["time", *(f"{name}_{axis}" for name in COCO.names[LIMBS] for axis in "xyz")]
    table = np.c_[times + 5, joints.reshape(len(times), -1)]
    np.savetxt(folder / "joints.csv", table, "%.5f", ",", header=",".join(header), comments="")
    return {"video": video, "markers": markers, "folder": folder, "rows": rows, "offset": rows[0][0]["time"] - LATE}


def estimator(lab, noise=0.3):
    """Stands in for a network: the rendered labels with noise and a bias, and a bystander who keeps still."""
    random, rows = np.random.default_rng(0), lab["rows"][::2]
    limbs = np.array([np.reshape(people[0]["keypoints"], (-1, 3))[LIMBS] for _, people in rows], float)
    limbs[..., :2] += random.normal(0, noise, (len(rows), 12, 2)) + random.normal(0, noise, (12, 2))
    still = np.c_[np.linspace((5, 8), (18, 50), 12), np.ones(12)]
    return [
        Sighting(number / 10, np.array([BYSTANDER, people[0]["bbox"]], float), np.array([still, own]))
        for number, ((_, people), own) in enumerate(zip(rows, limbs, strict=True))
    ]


@pytest.fixture
def labelled(lab, tmp_path, monkeypatch):
    monkeypatch.setattr("synth.footage.label.watch", lambda *_: estimator(lab))
    monkeypatch.setattr("synth.dataset.card.DatasetStatistics.plots", lambda _: b"")  # they take seconds

    def make(recording=lab["markers"], **options):
        return Dataset(
            synth.label(lab["video"], recording, lab["folder"] / "camera.json", tmp_path / "real", **options)
        )

    return make


def distances(lab, dataset):
    """In pixels, between the limb joints of each labelled frame and of the render."""
    rows = list(dataset.read(dataset.splits[0]))
    pairs = [[row[1][0]["keypoints"], lab["rows"][row[0]["video_frame"]][1][0]["keypoints"]] for row in rows]
    ours, theirs = np.reshape(pairs, (len(rows), 2, -1, 3))[:, :, LIMBS].swapaxes(0, 1)
    return np.linalg.norm(ours[..., :2] - theirs[..., :2], axis=2), ours[..., 2] == theirs[..., 2]


def test_a_rendered_video_gets_its_own_labels_and_events_back(lab, labelled, tmp_path):
    real = labelled()
    (video,), (pixels, same_flags) = real.description["real_video"], distances(lab, real)
    assert video["offset"] == pytest.approx(lab["offset"], abs=0.005)  # a tenth of a frame
    assert (video["offset_found"], video["pose_found"], video["warnings"]) == (True, False, [])
    assert (len(pixels), pixels.max() < 1, same_flags.mean() > 0.85) == (50, True, True)
    strikes = [
        [image["time"] + late for image, (one,) in rows for event in one["events"] if "heel_strike" in event["name"]]
        for rows, late in ((real.read("train"), LATE), (lab["rows"], 0))
    ]
    assert len(strikes[0]) > 2
    assert np.abs(np.subtract.outer(*strikes)).min(1).max() < 0.051
    assert (synth.validate(real.root.url), holds(tmp_path / "real", SECRET)) == ([], [])
    assert "shows real people" in (tmp_path / "real/README.md").read_text()
    assert cv2.VideoCapture(str(tmp_path / "real/overlays/000001.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 50
    crowd = next(each for each in load(tmp_path / "real")["annotations"] if each["iscrowd"])
    assert coco_mask.toBbox(crowd["segmentation"]) == pytest.approx(BYSTANDER, abs=1)


def test_a_table_labels_only_its_own_joints_and_a_found_pose_is_said_to_flatter(lab, labelled, tmp_path):
    real = labelled(lab["folder"] / "joints.csv", find_pose=True, frame_rate=5, split="test")
    assert distances(lab, real)[0].mean() < 1
    assert synth.validate(real.root.url) == []
    labels = synth.export(real.root.url, tmp_path / "halpe", skeleton="halpe26")
    people = [each for each in load(labels, split="test")["annotations"] if not each["iscrowd"]]
    assert {tuple(np.flatnonzero(each["keypoints"][2::3])) for each in people} == {tuple(range(5, 17))}
    (tmp_path / "p.json").write_text(json.dumps(people))
    report = synth.evaluate(real.root.url, tmp_path / "p.json", tmp_path / "report")
    assert (report["ap"], report["overall"]["error_mm"]) == (1, 0)
    for text in report["notes"][0], (tmp_path / "real/README.md").read_text():
        assert "flatter" in text


def test_a_wrong_offset_is_refused_and_one_that_is_a_little_off_is_questioned(lab, labelled, tmp_path):
    with pytest.raises(synth.SynthError, match=r"are \d+ mm from the person.*leave it out"):
        labelled(lab["folder"] / "joints.csv", offset=lab["offset"] + 0.3)
    assert not (tmp_path / "real").exists()
    real = labelled(lab["folder"] / "joints.csv", offset=lab["offset"] + 0.06, frame_rate=2)
    assert "better than the stated one" in real.description["real_video"][0]["warnings"][-1]


def test_with_no_estimator_a_stated_offset_still_labels_and_says_that_nothing_was_checked(lab, labelled, monkeypatch):
    def absent(*_):
        raise NoEstimator("It is not installed.")

    monkeypatch.setattr("synth.footage.label.watch", absent)
    with pytest.raises(synth.SynthError, match="must be given"):
        labelled(lab["folder"] / "joints.csv")
    real = labelled(lab["folder"] / "joints.csv", offset=lab["offset"], frame_rate=2)
    assert distances(lab, real)[0].max() < 0.1
    assert "not checked" in real.description["real_video"][0]["warnings"][0]


def test_a_bias_along_the_walk_does_not_shift_the_offset_and_a_treadmill_is_ambiguous(lab, sources):
    camera, joints = camera_of(lab["rows"][0][0]), sources["walk"].motion.keypoints()[:, LIMBS]
    ahead, times, frames = (joints[-1] - joints[0]).mean(0), np.arange(len(joints)) / 100, np.arange(60, 200, 10)

    def found(points):
        seen = camera.project((points[frames] + 0.03 * ahead / np.linalg.norm(ahead)).reshape(-1, 3))[0]
        return align_in_time(camera, times[frames] - 0.55, seen.reshape(1, -1, 12, 2), times, points)

    assert (found(joints).offset, found(joints).margin > 3) == (pytest.approx(0.55, abs=0.002), True)
    assert found(joints - np.linspace(-0.5, 0.5, len(joints))[:, None, None] * ahead).margin < 1.15


def test_scores_are_in_mm_at_the_persons_depth(lab):
    sightings, camera = estimator(lab, 0), camera_of(lab["rows"][0][0])
    times, keypoints = (
        np.array([each.time for each in sightings]),
        np.array([each.limbs[1, :, :2] for each in sightings]),
    )
    keypoints[::2, 4:6, 1] += 2
    keypoints[1::2, 4:6, 1] -= 2
    depth = camera.to_camera(np.array(lab["rows"][30][1][0]["keypoints_3d"]))[:, 2].mean()
    row = score_keypoints(times, keypoints, lab["folder"] / "joints.csv", lab["folder"] / "camera.json")
    assert (row["wrist"], row["knee"]) == pytest.approx((2000 * depth / camera.K[0, 0], 0), abs=2)


def test_a_table_saved_by_a_european_spreadsheet_reads_the_same_and_junk_is_named(lab, tmp_path):
    text, (plain, rate) = (lab["folder"] / "joints.csv").read_text(), read_joint_table(lab["folder"] / "joints.csv")
    (path := tmp_path / "joints.csv").write_text("Walk 1\n\n" + text.title().replace(",", ";").replace(".", ","))
    assert read_joint_table(path)[0]["left_knee"] == pytest.approx(plain["left_knee"])
    assert rate == pytest.approx(60, abs=0.001)
    path.write_text(text.replace("\n5.15367", "\n5.1S367"))
    with pytest.raises(synth.SynthError, match=r"row 2 .*'5.1S367' is not a plain number"):
        read_joint_table(path)


def test_a_real_walk_is_aligned_from_its_lens_alone(data, tmp_path):
    clip = data / "lab/walk"
    try:
        real = synth.label(
            clip / "video.mp4", clip / "joints.csv", clip / "camera.json", tmp_path / "real", 0, frame_rate=5
        )
    except synth.SynthError as error:
        if "must be given" not in str(error):
            raise
        pytest.skip(str(error))
    assert Dataset(real).description["real_video"][0]["error_mm"] < 30


def test_results_from_the_whole_video_are_scored_on_the_frames_that_are_labelled(lab, labelled, tmp_path):
    dataset = labelled(offset=lab["offset"], frame_rate=10)
    truth = {image["video_frame"]: people[0]["keypoints"] for image, people in dataset.read("train", "coco")}
    rows = [
        {"image_id": frame + 1, "frame": frame, "file_name": str(lab["video"]), "score": 1}
        | {"keypoints": truth.get(frame, [1] * 51)}
        for frame in range(len(lab["rows"]))
    ]
    assert len(truth) < len(rows)
    (tmp_path / "results.json").write_text(json.dumps(rows))
    assert synth.evaluate(tmp_path / "real", tmp_path / "results.json", tmp_path / "report")["overall"]["pck"] == 1
