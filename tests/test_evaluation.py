import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from pykalman import KalmanFilter

import synth
from synth.anatomy.angles import planar_angle
from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset.layout import Dataset
from synth.dataset.records import camera_of
from synth.evaluation.agreement import Moments, bland_altman, repeated_correlation, similarity
from synth.evaluation.precision import AveragePrecision
from synth.evaluation.predictions import Detection, Predictions
from synth.evaluation.tracking import FIRST_VARIANCES, JERK, PIXEL_NOISE, follow, smooth

from .edited import edited, emptied
from .helpers import load, refusal, run
from .released import unpack


def predictions(path, content, change=lambda points, person: points):
    rows = []
    for person in content["annotations"]:
        points = np.reshape(person["keypoints"], (-1, 3)).astype(float)
        points = np.c_[change(points[:, :2], person), np.full(len(points), 0.9)] * (points[:, 2:] > 0)
        rows.append(
            {"image_id": person["image_id"], "category_id": 1, "keypoints": points.ravel().tolist(), "score": 0.9}
        )
    path.write_text(json.dumps(rows))
    return path


def test_the_labels_themselves_are_perfect(dataset, tmp_path):
    result = run(
        "evaluate", dataset, predictions(tmp_path / "p.json", load(dataset, split="test")), "--out", tmp_path / "out"
    )
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (result.returncode, report["ap"], report["splits"], report["overall"]["pck"]) == (
        0,
        pytest.approx(1),
        ["test"],
        1,
    )
    assert "data:image/jpeg" in (tmp_path / "out/report.html").read_text()


def test_errors_put_on_occluded_joints_show_only_there(dataset, tmp_path):
    def shifted(points, person):
        return points + np.outer(np.array(person["keypoints"][2::3]) == 1, (0.6, 0.8))

    report = synth.evaluate(dataset, predictions(tmp_path / "p.json", load(dataset), shifted), tmp_path)
    assert report["by_visibility"]["visible"]["pixel_error"] == 0
    assert report["by_visibility"]["occluded"]["pixel_error"] == pytest.approx(1)
    assert report["by_cause"]["self"]["pixel_error"] == pytest.approx(1)


def test_3d_error_is_about_the_hips_in_the_cameras_axes(dataset, tmp_path):
    content = load(dataset)
    turns = {image["id"]: np.array(image["camera"]["R"]) for image in content["images"]}
    rows = json.loads(predictions(tmp_path / "p.json", content).read_text())
    for row, person in zip(rows, content["annotations"], strict=True):
        row["keypoints_3d"] = (
            person["keypoints_3d"] @ turns[row["image_id"]].T + 5 + np.outer(np.arange(17) == 0, (0, 0, 0.03))
        ).tolist()
    (tmp_path / "p.json").write_text(json.dumps(rows))
    joints = synth.evaluate(dataset, tmp_path / "p.json", tmp_path)["by_joint"]
    assert (joints["nose"]["mpjpe_mm"], joints["left_knee"]["mpjpe_mm"]) == pytest.approx((30, 0), abs=1e-6)


def test_mix_ups_are_errors_and_never_low_scores(dataset, tmp_path):
    path = predictions(tmp_path / "p.json", load(dataset))
    assert "not to test" in refusal("evaluate", dataset, path, "--out", tmp_path, "--split", "test")
    rows = json.loads(path.read_text())
    h36m = load(synth.export(dataset, tmp_path / "h36m", skeleton="h36m17"))
    mistakes = {
        "image ids": [row | {"image_id": row["image_id"] + 500} for row in rows],
        "another skeleton": [row | {"keypoints": row["keypoints"][:42]} for row in rows],
        "in pixels": [row | {"keypoints": np.divide(row["keypoints"], 160).tolist()} for row in rows],
        "--skeleton": json.loads(predictions(path, h36m).read_text()),
    }
    for message, content in mistakes.items():
        path.write_text(json.dumps(content))
        with pytest.raises(synth.SynthError, match=message):
            synth.evaluate(dataset, path, tmp_path)
    assert synth.evaluate(dataset, path, tmp_path, skeleton="h36m17")["ap"] == pytest.approx(1)


def test_the_labels_of_several_splits_are_perfect_although_their_annotation_ids_repeat(tmp_path):
    dataset = unpack(tmp_path / "released") / "dataset"
    people = [person for split in ("train", "val") for person in load(dataset, split=split)["annotations"]]
    report = synth.evaluate(dataset, predictions(tmp_path / "p.json", {"annotations": people}), tmp_path)
    assert (report["splits"], report["ap"], report["ar"]) == (["train", "val"], 1, 1)


def test_people_without_keypoints_count_neither_for_nor_against(dataset, tmp_path):
    path = predictions(tmp_path / "p.json", load(dataset))
    small = edited(dataset, tmp_path / "small", person=lambda each: emptied(each) if each["id"] % 2 else each)
    report = synth.evaluate(small, path, tmp_path)
    assert report["people"] == sum(each["num_keypoints"] > 0 for each in load(small)["annotations"])
    assert (report["ap"], report["overall"]["pixel_error"]) == (1, 0)
    with pytest.raises(synth.SynthError, match="Nobody in train has keypoints"):
        synth.evaluate(edited(dataset, tmp_path / "tiny", person=emptied), path, tmp_path)


@given(st.integers(0, 1000))
def test_average_precision_in_batches_is_that_of_pycocotools_on_the_whole(seed):
    random, rows, found = np.random.default_rng(seed), [], {}
    for image in range(1, 13):
        rows.append(({"id": image}, []))
        for size in random.uniform(20, 200, random.integers(4)):
            points = np.c_[random.uniform(0, size, (17, 2)), np.full(17, 2)] * (size > 40)
            person = {"image_id": image, "category_id": 1, "iscrowd": int(random.random() < 0.1), "area": size**2 / 2}
            person |= {
                "bbox": [0, 0, size, size],
                "keypoints": points.ravel().tolist(),
                "num_keypoints": 17 * (size > 40),
            }
            rows[-1][1].append(person)
            for noise in random.uniform(0, 0.08 * size, random.integers(3)):
                found.setdefault(image, []).append(Detection(random.normal(points, noise), random.integers(9) / 9))
    scorer = AveragePrecision(KEYPOINT_SETS["coco"])
    for batch in rows[:1], rows[1:5], rows[5:]:
        scorer.add(batch, found)
    truth, people = COCO(), [person for _, own in rows for person in own]
    truth.dataset = {"info": {}, "categories": [{"id": 1}], "images": [image for image, _ in rows]}
    truth.dataset["annotations"] = [person | {"id": number} for number, person in enumerate(people, 1)]
    truth.createIndex()
    results = [
        {"image_id": image, "category_id": 1, "keypoints": each.keypoints.ravel().tolist(), "score": each.score}
        for image, own in found.items()
        for each in own
    ]
    whole = COCOeval(truth, truth.loadRes(results), "keypoints")
    whole.evaluate(), whole.accumulate(), whole.summarize()
    assert [-1 if value is None else value for value in scorer.result().values()] == pytest.approx(whole.stats[:6])


@pytest.mark.parametrize("skeleton", [*KEYPOINT_SETS, "left_knee,right_knee,left_ankle,right_ankle,left_mtp,right_mtp"])
def test_a_perfect_prediction_scores_0_in_every_skeleton(sequences, tmp_path, skeleton, monkeypatch):
    monkeypatch.setattr("synth.evaluation.report.gait_sections", lambda gait: [])  # the plots take seconds
    (labels,) = (synth.export(sequences, tmp_path / "export", skeleton=skeleton) / "annotations").iterdir()
    report = synth.evaluate(sequences, labels, tmp_path, skeleton=skeleton)
    assert (report["ap"], report["overall"]["pixel_error"], report["overall"]["mpjpe_mm"]) == (1, 0, 0)
    assert report["gait"]["similarity"] == pytest.approx({"dtw": 0, "cosine": 1})
    angles = report["gait"]["angles"]
    assert any(row["joint"] == "ankle" for row in angles) == (skeleton[:4] in ("anat", "body", "halp", "left"))
    assert {(row["bias"], row["sd"], round(row["r"], 9)) for row in angles} == {(0, 0, 1)}


def write_openpose(folder, content, name):
    """As Pose2Sim does, with NaN for a place that nobody holds."""
    for image in content["images"]:
        people = [each["keypoints"] for each in content["annotations"] if each["image_id"] == image["id"]]
        people = [{"person_id": [-1], "pose_keypoints_2d": each} for each in [[np.nan] * 51, *people]]
        path = folder / name.format(**image)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": 1.3, "people": people}))
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "{sequence_id:06d}_json/{sequence_id:06d}_{frame_index:06d}.json",
        "{camera[name]}_json/{camera[name]}_{frame_index:06d}.json",
        "train_json/{id:08d}_{frame_index:06d}.json",
        "{sequence_id:06d}_{frame_index:012d}_keypoints.json",
    ],
)
def test_files_are_read_under_pose2sims_and_openposes_names(sequences, tmp_path, name):
    content = load(sequences)
    found = Predictions(write_openpose(tmp_path, content, name), Dataset(sequences))
    assert [
        np.nan_to_num(each.keypoints).ravel().tolist() for image in content["images"] for each in found.of(image)
    ] == [each["keypoints"] for each in content["annotations"] if each["num_keypoints"]]


def test_a_videos_files_are_refused_when_their_images_are_in_doubt(sequences, tmp_path):
    content, first = load(sequences), "{sequence_id:06d}_{frame_index:06d}.json"
    write_openpose(tmp_path / "twice/pose-sync", content, first)
    mistakes = {
        "could be for any of": write_openpose(tmp_path / "name", content, "walk_{frame_index:06d}.json"),
        "a frame that sequence": write_openpose(tmp_path / "late", content, "000001_9{frame_index:05d}.json"),
        "both for image": write_openpose(tmp_path / "twice/pose", content, first).parent,
    }
    for message, folder in mistakes.items():
        with pytest.raises(synth.SynthError, match=message):
            synth.evaluate(sequences, folder, tmp_path)


def test_real_video_is_matched_by_the_frames_of_the_original_file(sequences, tmp_path):
    content = load(sequences)
    real = edited(sequences, tmp_path / "real", image=lambda each: each | {"video_frame": 2 * each["frame_index"]})
    frames = [each | {"frame_index": 2 * each["frame_index"] + odd} for each in content["images"] for odd in (0, 1)]
    folder = write_openpose(tmp_path / "pose", content | {"images": frames}, "{camera[name]}_{frame_index:06d}.json")
    (detection,) = Predictions(folder, Dataset(real)).of(content["images"][7])
    assert np.nan_to_num(detection.keypoints).ravel().tolist() == content["annotations"][7]["keypoints"]


def test_the_gait_protocol_finds_a_planted_error_among_bystanders(sequences, tmp_path):
    content, folder = load(synth.export(sequences, tmp_path / "body25", skeleton="body25")), tmp_path / "openpose"
    folder.mkdir()
    bystander = np.reshape(content["annotations"][0]["keypoints"], (-1, 3)) * (0.3, 0.3, 0.45)
    for person in content["annotations"]:
        points = np.reshape(person["keypoints"], (-1, 3)) * (1, 1, 0) + (0, 0, 0.8)
        shoulder, hip = points[5, :2] @ (1, 1j), points[12, :2] @ (1, 1j)
        moved = hip + (shoulder - hip) * np.exp(1j * np.radians(10))  # the left shoulder, turned about its hip
        points[5, :2] = moved.real, moved.imag
        people = [{"pose_keypoints_2d": each.ravel().tolist()} for each in (bystander, points)][
            :: 1 if person["id"] % 3 else -1
        ]
        (folder / f"{person['image_id']:08d}_keypoints.json").write_text(json.dumps({"people": people}))
    gait = synth.evaluate(sequences, folder, tmp_path / "out")["gait"]
    rows = {(row["view"], row["joint"]): row for row in gait["angles"]}
    assert len(rows) == 9
    assert rows["occluded_side", "hip"]["bias"] == pytest.approx(10, abs=0.3)  # leaning forward is more flexion
    for key in ("camera_side", "hip"), ("camera_side", "knee"), ("occluded_side", "knee"):
        assert abs(rows[key]["bias"]) < 0.3
        assert rows[key]["sd"] < 1
        assert rows[key]["r"] > 0.995
    assert gait["similarity"]["cosine"] > 0.99
    assert (tmp_path / "out/report.html").read_text().count("data:image/png") == 2


def by_subject(first, second, subjects):
    moments = {subject: Moments() for subject in subjects}
    for row, subject in enumerate(subjects):
        moments[subject].add(first[[row]], second[[row]])
    return list(moments.values())


def test_bland_altman_matches_a_sum_done_by_hand():
    # Subject means 2 and 6 with 3 values each: MS between 24, MS within 1, so the variance is 23 / 3 + 1.
    result = bland_altman(by_subject(np.array([1.0, 2, 3, 5, 6, 7]), np.zeros(6), np.repeat(["a", "b"], 3)))
    assert (result["bias"], result["sd"], result["upper"]) == pytest.approx(
        (4, (26 / 3) ** 0.5, 4 + 1.96 * (26 / 3) ** 0.5)
    )


@given(st.integers(0, 1000))
def test_the_repeated_measures_statistics_are_pingouins(seed):
    random = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(4), random.integers(4, 12, 4))
    first = random.normal(5 * subjects)
    second = random.normal(first - 9 * subjects)
    expected = pingouin.rm_corr(pd.DataFrame({"a": first, "b": second, "s": subjects}), "a", "b", "s")["r"].item()
    assert repeated_correlation(by_subject(first, second, subjects)) == pytest.approx(expected)
    between, within = pingouin.anova(pd.DataFrame({"d": first - second, "s": subjects}), "d", "s", detailed=True)["MS"]
    counts = np.bincount(subjects)
    variance = within + (between - within) * 3 * counts.sum() / (counts.sum() ** 2 - counts @ counts)
    assert bland_altman(by_subject(first, second, subjects))["sd"] == pytest.approx(variance**0.5)


def test_planar_angles_turn_clockwise_on_the_screen():
    assert planar_angle(np.array([0, 0]), np.array([0, 1]), np.array([-1, 2])) == pytest.approx(45)


def test_similarity_forgives_a_delay_and_an_unsure_joint():
    poses = np.random.default_rng(0).normal(size=(6, 2)) + 0.5 * np.sin(
        np.arange(60)[:, None, None] / 6 + np.arange(12).reshape(6, 2)
    )
    sure = np.ones((50, 6))
    assert (
        similarity(poses[3:53], poses[:50], sure, 10)["dtw"] < 0.4 * similarity(poses[3:53], poses[:50], sure, 1)["dtw"]
    )
    wrong = poses[:50] + np.eye(6)[0][:, None]
    assert (
        similarity(wrong, poses[:50], sure * (1 - 0.99 * np.eye(6)[0]), 10)["cosine"]
        > similarity(wrong, poses[:50], sure, 10)["cosine"]
    )


def test_the_subject_is_followed_past_a_bystander_and_smoothed_without_lag():
    figure = np.c_[np.zeros(5), np.linspace(0, 200, 5), np.ones(5)]
    frames = [
        [Detection(figure + (300, 30, 0), 0.9), *[Detection(figure + (6 * frame, 0, 0), 0.9)] * (frame not in (49, 50))]
        for frame in range(100)
    ]
    assert {frame: each.keypoints[0, 0] for frame, each in follow(frames, 50).items()} == {
        f: 6 * f for f in range(100) if f not in (49, 50)
    }
    truth = 60 * np.sin(np.arange(300) / 16)[:, None] * (1, 1)
    noisy = truth + np.random.default_rng(0).normal(0, 2, truth.shape)
    noisy[100:105] = np.nan
    assert np.std(smooth(noisy, 100) - truth) < 1.1


def test_estimators_of_different_skeletons_are_compared_in_mm_and_in_angles(sequences, tmp_path, monkeypatch):
    monkeypatch.setattr("synth.evaluation.report.gait_sections", lambda gait: [])  # the plots take seconds
    content = load(sequences)
    cameras = {image["id"]: camera_of(image) for image in content["images"]}

    def knees_20_mm_right(points, person):
        camera, moved = cameras[person["image_id"]], np.array(person["keypoints_3d"])
        moved[13:15] += 0.02 * camera.R[0]
        return camera.project(moved)[0]

    for name in "ours", "theirs":
        (tmp_path / name).mkdir()
    halpe = load(synth.export(sequences, tmp_path / "halpe", skeleton="halpe26"))
    files = (
        predictions(tmp_path / "ours/p.json", halpe),
        predictions(tmp_path / "theirs/p.json", content, knees_20_mm_right),
    )
    report = synth.evaluate(sequences, files, tmp_path / "out")
    ours, theirs = report["comparison"]
    assert (ours["model"], ours["error_mm"], theirs["model"]) == ("ours-p", 0, "theirs-p")
    assert (theirs["knee_mm"], theirs["hip_mm"], theirs["error_mm"]) == pytest.approx((20, 0, 20 / 6), abs=0.05)
    strides, frames = (
        {(row["view"], row["joint"]): row["bias"] for row in report["models"]["theirs-p"]["gait"][key]}
        for key in ("angles", "every_frame")
    )
    assert frames["occluded_side", "hip"] == pytest.approx(strides["occluded_side", "hip"], abs=0.5)
    assert frames["camera_side", "knee"] == pytest.approx(np.degrees(2 * 0.02 / 0.42), abs=1)  # the knee is ahead
    assert (tmp_path / "out/theirs-p/report.html").exists()
    assert (tmp_path / "out/report.html").read_text().count("<td>theirs-p</td>") == 1 + len(strides) + len(frames)


def test_a_detection_in_a_crowd_region_is_not_a_false_one():
    points = np.c_[np.linspace((0, 0), (50, 100), 17), np.full(17, 2)]
    person = {"image_id": 1, "category_id": 1, "iscrowd": 0, "area": 2500, "bbox": [0, 0, 50, 100]}
    person |= {"keypoints": points.ravel().tolist(), "num_keypoints": 17}
    for crowds, expected in ([], 0.5), ([{"bbox": [300, 0, 50, 100], "area": 5000}], 1):
        scorer = AveragePrecision(KEYPOINT_SETS["coco"])
        scorer.add(
            [({"id": 1, "crowds": crowds}, [person])], {1: [Detection(points + (300, 0, 0), 1), Detection(points, 0.5)]}
        )
        assert scorer.result()["ap"] == pytest.approx(expected)


@pytest.mark.parametrize("rate", [30, 240])
def test_the_smoother_gives_what_a_kalman_filter_run_both_ways_does(rate):
    dt, track = 1 / rate, np.random.default_rng(0).normal(0, 0.02, (80, 2)).cumsum(0)
    track[20:30] = np.nan
    step = [[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]]
    wander = JERK**2 * np.array(
        [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
    )
    first = {"initial_state_mean": [track[0, 0], 0, 0], "initial_state_covariance": np.diag(FIRST_VARIANCES)}
    model = KalmanFilter(step, np.eye(1, 3), wander, [[PIXEL_NOISE**2]], **first)
    expected = model.smooth(np.ma.masked_invalid(track[:, :1]))[0][:, 0]
    np.testing.assert_allclose(smooth(400 * track, rate)[:, 0], 400 * expected, atol=1e-4)
