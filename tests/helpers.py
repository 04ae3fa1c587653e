import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import synth
from synth.anatomy.keypoints import KEYPOINT
from synth.geometry.camera import Camera
from synth.labels.annotate import annotate
from synth.mocap.formats import read_recording
from synth.mocap.simulation import write_c3d
from synth.pipeline.job import RecordingEntry
from synth.pipeline.scheduling import unsplit_schedule
from synth.pipeline.signatures import TrialSignature
from synth.scene.clip import FittedTrial
from synth.scene.posing import pose_people
from synth.scene.sampler import SceneSampler
from synth.scene.settings import RenderSettings

SECRET = "Zqxpatient"
SMALL = (224, 168)
SYNTH = str(Path(sys.executable).with_name("synth"))
BARE = {"places": ["studio"], "skirts": False, "sensor_effects": False}


def run(*arguments, **options):
    return subprocess.run([SYNTH, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def refusal(*arguments):
    result = run(*arguments)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return result.stderr


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def manifest():
    folder = os.environ.get("SYNTH_TEST_DATA")
    return (
        list(csv.DictReader(Path(folder, "c3d/manifest.tsv").read_text().splitlines(), delimiter="\t"))
        if folder
        else [{"file": "none"}]
    )


def fit_one(path, **options):
    (fit,) = synth.fit(path, **options).values()
    return fit


def in_file(fit):
    """The keypoints in the file's own coordinates."""
    matrix = fit.motion.source_to_world
    return (fit.motion.keypoints() - matrix[:3, 3]) @ np.linalg.inv(matrix[:3, :3]).T


def joints(points, *names):
    return points[:, [KEYPOINT[f"{side}_{name}"] for name in names for side in ("left", "right")]]


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1)


def tracks(path):
    recording = read_recording(path)
    named = {label.split(":")[-1]: recording.points[:, i].astype(float) for i, label in enumerate(recording.labels)}
    return named, recording.rate


def save(path, named, rate=100, units="mm"):
    write_c3d(path, list(named), np.stack(list(named.values()), 1), rate, units)
    return path


def load(dataset, name="person_keypoints_{}", split="train"):
    return json.loads((dataset / "annotations" / f"{name.format(split)}.json").read_text())


def labels_of(dataset):
    return {path.name: path.read_bytes() for path in (dataset / "annotations").iterdir()}


def holds(folder, text):
    """The files whose name or bytes have the text in them."""
    forms = [text.lower().encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-32-le")]
    return [
        path
        for path in folder.rglob("*")
        if text.lower() in str(path.relative_to(folder)).lower()
        or (path.is_file() and any(form in path.read_bytes().lower() for form in forms))
    ]


def walking(random):
    """The distance between a walker's feet."""
    return 0.4 + 0.2 * np.sin(np.arange(400) / random.uniform(8, 12)) + random.normal(0, 0.003, 400)


def signature(stem, distances, foot_gap=None, name="", still=False, **entry):
    """What the scan would measure in a file, without the file."""
    foot_gap = walking(np.random.default_rng(list(stem.encode()))) if foot_gap is None else foot_gap
    return TrialSignature(
        entry=RecordingEntry(path=f"/{stem}.c3d", **entry),
        content=stem,
        person=0,
        name=name,
        distances={("a", str(number)): value for number, value in enumerate(distances)},
        shank=max(distances),
        landmarks=20,
        lacking=None,
        standing=still,
        still=still,
        foot_gap=np.float32(foot_gap),
        rate=100,
    )


def fitted_trial(motion, name="trial"):
    return FittedTrial(name, name, name, motion)


def scene_sampler(*trials, **settings):
    return SceneSampler(unsplit_schedule(RenderSettings(**{"scene": BARE, "poses": {}} | settings), list(trials)))


def seen_from(shot, offset, focal=600, size=(640, 480)):
    """The shot on an open floor, from a camera at this offset from the first person's pelvis."""
    pelvis = shot.people[0].pose.position[0]
    floor = shot.place.meshes[0]
    wide = replace(floor, vertices=(floor.vertices - floor.vertices.mean(0) * (1, 1, 0)) * (20, 20, 1))
    return replace(
        shot,
        camera=Camera.aimed("test", size, pelvis + offset, pelvis, focal),
        place=replace(shot.place, meshes=(wide,)),
    )


def causes(shot, person=0):
    annotation = annotate(shot, pose_people(shot)).annotations[person]
    return dict(zip(KEYPOINT, annotation["occlusion"], strict=True))
