"""How often joints are flagged as occluded, by direction of view, on real recordings. Nothing is rendered."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from common import data, recordings, show

import synth
from synth.anatomy.keypoints import COCO, KEYPOINT
from synth.anatomy.skeleton import SEGMENT
from synth.dataset.records import SELF, VISIBLE
from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.labels.occlusion import occlusion
from synth.pipeline.scheduling import unsplit_schedule
from synth.scene.clip import FittedTrial
from synth.scene.posing import PosedPerson, pose_people
from synth.scene.ray_caster import RayCaster
from synth.scene.sampler import SceneSampler
from synth.scene.settings import RenderSettings
from synth.scene.shot import Shot

RECORDINGS = (
    "cmu__*", "c3dorg__cgm24*", "c3dviewer__*", "zoo__*_walk", "rehazenter__*_walk", "ezc3d__qualisys*",
    "nimble__squat*", "numediart__*", "ktk__tennis_serve*",
)  # fmt: skip
PEOPLE, VIEWS = 300, 40
UPRIGHT = np.cos(np.radians(30))


def causes(shot: Shot, people: tuple[PosedPerson, ...], index: int = 0) -> Array:
    person = people[index]
    rest = person.body.keypoints(person.person.avatar.shape)
    return occlusion(RayCaster(shot, people), index, person, COCO.keypoints, person.keypoints[:17], rest[:17])[0]


def unobstructed_views(sampler: SceneSampler) -> Iterator[Array]:
    """Rows of azimuth, uprightness, both knees' flexion and the 17 causes, for people alone on an open floor."""
    random = np.random.default_rng(0)
    for shot in map(sampler.shot, range(PEOPLE)):
        shot = replace(shot, people=shot.people[:1], place=replace(shot.place, meshes=shot.place.meshes[:1]))
        (person,) = people = pose_people(shot)
        axes, pelvis = person.frames.axes[0], person.keypoints[KEYPOINT["pelvis"]]
        heading = np.arctan2(-axes[0, 0, 1], axes[0, 1, 1])
        flexion = np.degrees(person.person.pose.angles[0, [SEGMENT["left_shank"], SEGMENT["right_shank"]], 1])
        for azimuth, elevation, distance in random.uniform((-180, -8, 2.5), (180, 28, 6), (VIEWS, 3)):
            turn = heading + np.radians(azimuth)
            eye = pelvis + distance * np.array([np.cos(turn), np.sin(turn), np.tan(np.radians(elevation))])
            camera = Camera.aimed("", (640, 480), np.r_[eye[:2], max(eye[2], 0.2)], pelvis, 500)
            yield np.r_[azimuth, axes[SEGMENT["thorax"], 2, 2], flexion, causes(replace(shot, camera=camera), people)]


def by_direction(sampler: SceneSampler) -> None:
    views = np.array(list(unobstructed_views(sampler)))
    views = views[views[:, 1] > UPRIGHT]
    azimuth, flexion, found = views[:, 0], views[:, 2:4], views[:, 4:]
    pairs = {name: found[:, KEYPOINT[f"left_{name}"] :][:, :2] for name in ("shoulder", "hip", "knee")}
    shoulders, hips = (pairs[name] == VISIBLE for name in ("shoulder", "hip"))
    off_front, far = np.abs(azimuth), (np.arange(len(views)), (azimuth > 0).astype(int))
    rows = {}
    for low, high, side in (0, 25, "front"), (25, 50, "front"), (0, 25, "back"), (25, 50, "back"):
        off = off_front if side == "front" else 180 - off_front
        chosen = (off >= low) & (off < high)
        rows[f"both shoulders visible, {low} to {high}° from the {side}"] = shoulders[chosen].all(1)
        rows[f"both hips visible, {low} to {high}° from the {side}"] = hips[chosen].all(1)
    side_on = np.abs(off_front - 90) < 15
    rows["far shoulder occluded, within 15° of the side"] = ~shoulders[far][side_on]
    rows["far hip occluded, within 15° of the side"] = ~hips[far][side_on]
    rows["knee bent over 45° self-occluded, within 50° of the back"] = (pairs["knee"] == SELF)[
        (flexion > 45) & (off_front > 130)[:, None]
    ]
    show(
        "Upright people with nothing in front of them",
        [{"flag": name, "%": 100 * float(flags.mean()), "cases": len(flags)} for name, flags in rows.items()],
    )


def beside_coco(sampler: SceneSampler) -> None:
    ours = []
    for shot in map(sampler.shot, range(2 * PEOPLE)):
        people = pose_people(shot)
        for index, person in enumerate(people):
            inside = shot.camera.project(person.keypoints[:17])[1]
            ours.append(inside * (1 + (causes(shot, people, index) == VISIBLE)))
    photos = json.loads((data() / "photos/person_keypoints.json").read_text())["annotations"]
    flags = {"default scene": np.array(ours), "COCO": np.array([each["keypoints"][2::3] for each in photos])}
    rows = []
    for name in "shoulder", "elbow", "wrist", "hip", "knee", "ankle":
        pairs = {source: v[:, KEYPOINT[f"left_{name}"] :][:, :2] for source, v in flags.items()}
        rows.append({"joint": name} | {source: 100 * float((v[v > 0] == 1).mean()) for source, v in pairs.items()})
    show("Labelled joints flagged as occluded, %", rows)


def main(trials: list[FittedTrial]) -> None:
    sampler = SceneSampler(unsplit_schedule(RenderSettings(), trials))
    by_direction(sampler)
    beside_coco(sampler)


if __name__ == "__main__":
    fits = {path.stem: next(iter(synth.fit(path).values())) for path in recordings(*RECORDINGS)}
    main([FittedTrial(name, name, name, fit.motion) for name, fit in fits.items()])
