"""Finds a body's joints in an animated skeleton (a rig), whatever it calls them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from synth.config.tables import SIDES, table, unsided
from synth.geometry.arrays import Points, Rotations, length, median, rotate, single
from synth.mocap.axes import METRES
from synth.mocap.marker_map import MarkerMap
from synth.mocap.names import STATED
from synth.mocap.recording import Recording, Skeleton
from synth.mocap.trial import Marker, Trial
from synth.reporting.errors import SynthError

MAX_JOINTS, MAX_JOINT_FRAMES = 1000, 10**7
LEGS, USUAL_LEG = (0.55, 1.1), 0.84
"""From the hip by way of the knee to the ankle, in metres."""
BONE_RATIOS = 0.5, 1.6
"""The range of a shank's or forearm's length, as a share of the bone above it."""
NEAREST_PLACE = {
    "pelvis": "sacrum",
    "abdomen": "t10",
    "thorax": "sternum",
    "head": "head_top",
    "upper_arm": "acromion",
    "forearm": "elbow_lateral",
    "hand": "wrist_back",
    "thigh": "asis",
    "shank": "knee_lateral",
    "foot": "ankle_lateral",
    "toes": "metatarsal_2",
}
"""Joints stand in for markers at these places when subjects, copies and the up axis are looked for."""


def check_size(path: Path, frames: int, joints: int) -> None:
    """Raises SynthError if an animation is too large to hold in memory."""
    if frames * joints > MAX_JOINT_FRAMES:
        most = MAX_JOINT_FRAMES // joints
        raise SynthError(f"{path} is longer than the limit of {most:,} frames for {joints} joints. Export it in parts.")


def animate(parents: list[int], moves: Iterable[tuple[Points, Rotations]], frames: int) -> tuple[Points, Skeleton]:
    """The joints' positions (F, J, 3) and axes in the world, from each one's position and rotation in its parent."""
    points = np.empty((frames, len(parents), 3), np.float32)
    axes = np.empty((*points.shape, 3), np.float32)
    for joint, (parent, (position, rotation)) in enumerate(zip(parents, moves, strict=True)):
        points[:, joint] = position if parent < 0 else points[:, parent] + rotate(axes[:, parent], position)
        axes[:, joint] = rotation if parent < 0 else axes[:, parent] @ rotation
    return points, Skeleton(parents, axes)


def rig_trial(recording: Recording, marker_map: MarkerMap) -> Trial:
    """The body in a recording that has a skeleton. Each marker is a joint, and its key is the segment that it moves."""
    assert recording.skeleton
    joints = _JointFinder(recording, recording.skeleton.parents, marker_map).find()
    columns = list(joints.values())
    positions, rotations = recording.points[:, columns], recording.skeleton.axes[:, columns]
    leg = _leg_length(recording.path, dict(zip(joints, positions.swapaxes(0, 1), strict=True)))
    units = next((name for name in ("m", "cm", "mm", "in") if LEGS[0] < leg * METRES[name] < LEGS[1]), "its own units")
    scale = METRES.get(units, USUAL_LEG / leg)
    positions = single(positions * scale)
    spikes = np.zeros(positions.shape[:2], bool)
    start = _first_real_frame(positions, recording.rate)
    positions[:start], rotations[:start], spikes[:start] = positions[start], rotations[start], True
    places = {name: name.removesuffix(unsided(name)) + NEAREST_PLACE[unsided(name)] for name in joints}
    return Trial(
        path=recording.path,
        person=next(iter(recording.parameter("SUBJECTS", "NAMES")), ""),
        marker_set="animated skeleton",
        markers=tuple(Marker(recording.labels[at], name, {places[name]: 0}, STATED) for name, at in joints.items()),
        positions=positions,
        recorded=np.ones_like(spikes),
        spikes=spikes,
        rate=recording.rate,
        units=units,
        source_to_world=np.diag([scale, scale, scale, 1]),
        ignored={label: "not needed" for at, label in enumerate(recording.labels) if at not in columns},
        notes=recording.warnings + (f"The motion starts at frame {start}, after a rest pose.",) * (start > 0),
        rotations=rotations,
    )


def _leg_length(path: Path, at: dict[str, Points]) -> float:
    """In the file's units. Raises SynthError if a limb's joints cannot be a person's."""
    bones = {}
    for side in SIDES:
        for limb in table("rigs")["limbs"]:
            end, middle, start = (at[f"{side}_{name}"].astype(float) for name in limb)
            lower, upper = median(length(end - middle)), median(length(middle - start))
            if not BONE_RATIOS[0] * upper < lower < BONE_RATIOS[1] * upper:
                raise SynthError(
                    f"{path} is not a human skeleton: its {side} {' and '.join(list(limb)[1:]).replace('_', ' ')} are "
                    f"{lower:.3g} and {upper:.3g} long. If the wrong joints were taken, name them in a marker map."
                )
            bones[side, next(iter(limb))] = lower + upper
    return float(np.mean([bones[side, "foot"] for side in SIDES]))


def _first_real_frame(positions: Points, rate: float) -> int:
    """Converters often put a T-pose before the motion, from which the body leaps or blends within 0.1 s."""
    blend = max(1, round(0.1 * rate))
    steps = length(np.diff(positions[: 2 * blend + 2], axis=0)).max(1)
    usual = np.median(steps[blend:]) if len(steps) > blend else np.inf
    if not (steps[:1] > 0.1 + 3 * usual).any():
        return 0
    return int(np.flatnonzero(steps[:blend] > 0.01 + 2 * usual)[-1]) + 1


class _JointFinder:
    """Joints are known by their columns in the recording."""

    def __init__(self, recording: Recording, parents: list[int], marker_map: MarkerMap) -> None:
        self._recording, self._parents, self._words = recording, parents, table("rigs")
        self._stated = {marker_map.lookup(label): at for at, label in enumerate(recording.labels)}
        spaced = (
            re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[LR\d])(?=[A-Z][a-z])", " ", label.rpartition(":")[2])
            for label in recording.labels
        )
        self._names = [re.sub(r"[\W_]+", " ", name).strip().lower() for name in spaced]

    def find(self) -> dict[str, int]:
        """The joint that moves each segment. Only the head and the toes may be absent."""
        found: dict[str, int] = {}
        for side in SIDES:
            for limb in self._words["limbs"]:
                found |= self._limb(side, limb)
            for hand in self._named(f"{side}_hand", self._words["hand"], self._children(found[f"{side}_hand"])):
                found[f"{side}_hand"] = hand
            beyond = self._children(found[f"{side}_foot"])
            if toes := [*self._named(f"{side}_toes", self._words["toes"], beyond), *beyond]:
                found[f"{side}_toes"] = toes[0]
        if len(set(found.values())) < len(found):
            raise SynthError(f"{self._recording.path}: one joint was taken for two. Correct the marker map.")
        pelvis, thorax = (self._fork(*(found[f"{side}_{name}"] for side in SIDES)) for name in ("thigh", "upper_arm"))
        spine = [at for at in self._lineage(thorax) if pelvis in self._lineage(at)][::-1]
        first = self._recording.points[0].astype(float)
        above = length(first[spine] - (first[found["left_thigh"]] + first[found["right_thigh"]]) / 2)
        clear = np.flatnonzero(above > 0.3 * length(first[found["left_thigh"]] - first[found["left_shank"]]))
        found |= {"abdomen": spine[clear[0]]} if len(clear) else {}
        upper = [at for at in range(len(self._names)) if pelvis in self._lineage(at) or thorax in self._lineage(at)]
        if heads := self._named("head", self._words["head"], upper):
            found["head"] = heads[0]
        return found | {"pelvis": pelvis, "thorax": thorax}

    def _limb(self, side: str, words: dict[str, str]) -> dict[str, int]:
        end, middle, start = (f"{side}_{name}" for name in words)
        end_words, middle_words, start_words = words.values()
        sided = re.compile(rf"{side}|\b{side[0]}(\b|{end_words})")
        for last in self._named(end, end_words, [at for at, name in enumerate(self._names) if sided.search(name)]):
            for second in self._named(middle, middle_words, self._lineage(last)[1:]):
                for first in self._named(start, start_words, self._lineage(second)[1:]):
                    return {start: first, middle: second, end: last}
        names = [json.dumps(name, ensure_ascii=False) for name in self._recording.labels if "(end)" not in name]
        raise SynthError(
            f"{self._recording.path} has no joints that are named like the {start}, {middle} and {end}.\n"
            "If it is a whole human skeleton, save this as map.yaml, fill in the segment that each joint of the limbs "
            "moves, and pass --marker-map map.yaml.\n\nmarkers:" + "".join(f"\n  {name}:" for name in names[:300])
        )

    def _named(self, segment: str, words: str, among: list[int]) -> list[int]:
        """The joint that the marker map gives for a segment, or else those with one of the words. Helpers come last."""
        if segment in self._stated:
            return [self._stated[segment]]
        named = [at for at in among if re.search(words, self._names[at])]
        return sorted(named, key=lambda at: bool(re.search(self._words["helpers"], self._names[at])))

    def _children(self, joint: int) -> list[int]:
        return [at for at, parent in enumerate(self._parents) if parent == joint]

    def _lineage(self, joint: int) -> list[int]:
        """The joint, then its ancestors."""
        chain = [joint]
        while (parent := self._parents[chain[-1]]) >= 0:
            chain.append(parent)
        return chain

    def _fork(self, first: int, second: int) -> int:
        return max(set(self._lineage(first)) & set(self._lineage(second)))
