"""Chooses the rule for each joint centre from the markers that there are."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from synth.anatomy import centres
from synth.anatomy.centres import HIP_METHODS, Pelvis
from synth.anatomy.landmarks import LANDMARK, LANDMARKS
from synth.anatomy.skeleton import JOINT, Pose, forward_kinematics
from synth.config.choices import BodyName, HipMethod
from synth.config.tables import SIDES
from synth.config.userfiles import Strict
from synth.fitting.calibration import MarkerModel
from synth.geometry.arrays import Points, length, median, present

PAIRS = {
    "knee": ("knee_lateral", "knee_medial"),
    "ankle": ("ankle_lateral", "ankle_medial"),
    "elbow": ("elbow_lateral", "elbow_medial"),
    "wrist": ("wrist_radial", "wrist_ulnar"),
    "mtp": ("metatarsal_1", "metatarsal_5"),
}
CHORDS = {"knee": ("hip", "thigh"), "ankle": ("knee", "shank"), "elbow": ("shoulder", "upper_arm")}
BENT = np.radians(25)
WAND_EFFECT, WAND_EFFECT_STANDING = 0.03, 0.055
"""How far a wand may move a centre from the first fit's. Standing shows no flexion axis to hold against it."""
LARGEST_LENGTH_CHANGE = 0.012
GUESSED_WAND_EFFECT = 0.015
HIP_SIGMA, GUESSED_HIP_SIGMA = 0.005, 0.02
"""Without their names, the markers of a waist band look just like those on the iliac spines."""
PELVIS_WIDTHS, USUAL_PELVIS_WIDTH = (0.2, 0.36), 0.29
"""The distance between the bones' ASIS, as a share of the leg's length."""


class FitOptions(Strict):
    """The choices that a job makes about the fit."""

    hip: HipMethod = "harrington"
    body: BodyName = "anny"
    shoulder_offset_mm: Annotated[float, Field(ge=0, le=100)] | None = None
    """From the acromion marker to the shoulder's centre. By default 17% of the distance between the two markers."""


@dataclass(frozen=True)
class Centre:
    """A joint centre in each frame, how closely the skeleton should follow it in metres, and its rule in words."""

    track: Points
    sigma: float
    method: str


@dataclass(frozen=True)
class Rules:
    """The joint-centre rules for one person. Lengths are in metres, and `at` holds markers' tracks by place."""

    options: FitOptions
    radius: float
    leg_length: float
    measurements: dict[str, float]
    guessed: frozenset[str] = frozenset()
    """The places whose markers no label names. Those may not have been put on with the care that a rule assumes."""

    def from_markers(self, at: dict[str, Points]) -> dict[str, Centre]:
        """The centres that markers on landmarks give by themselves."""
        found = self._hips(at) | self._shoulders(at)
        for side in SIDES:
            for joint, pair in PAIRS.items():
                ends = [at[name] for end in pair if (name := f"{side}_{end}") in at]
                if len(ends) == 2:
                    found[f"{side}_{joint}"] = Centre(
                        (ends[0] + ends[1]) / 2, 0.004, f"midpoint of {' and '.join(pair)}"
                    )
        return {name: centre for name, centre in found.items() if present(centre.track).any()}

    def with_body(
        self, at: dict[str, Points], model: MarkerModel, pose: Pose
    ) -> tuple[dict[str, Centre], dict[str, float]]:
        """Those, and the centres that also need a wand, or the landmarks of a first fit where markers are absent.

        Also returns each wand that was rejected, with how far it would have moved its joint.
        """
        found, rejected = self.from_markers(at), {}
        points = MarkerModel.bare(model.body, model.shape, self.radius, list(LANDMARKS)).kinematics.points(pose)
        own = dict(zip(LANDMARKS, points.swapaxes(0, 1), strict=True))
        for name, centre in self.from_markers(own | at).items():
            if name not in found and name.endswith(("hip", "mtp")):
                found[name] = Centre(centre.track, 0.01, f"{centre.method}, on the fitted body's landmarks")
        joints = dict(zip(JOINT, forward_kinematics(pose, model.kinematics.bones).joints.swapaxes(0, 1), strict=True))
        skin = model.body.landmarks(model.shape)
        for side, sign in SIDES.items():
            for joint, (above, segment) in CHORDS.items():
                name, upper, lateral = f"{side}_{joint}", f"{side}_{above}", at.get(f"{side}_{joint}_lateral")
                if name in found or lateral is None:
                    continue
                proximal = found[upper].track if upper in found else joints[upper]
                wand, method = at.get(f"{side}_{segment}_wand"), f"chord through the {segment} wand"
                if joint == "elbow" and f"{side}_wrist" in found:
                    bent = pose.angles[:, JOINT[name], 1, None] < -BENT
                    normal = sign * np.cross(found[f"{side}_wrist"].track - lateral, lateral - proximal)
                    wand, method = np.where(bent, lateral + normal, np.nan), "chord square to the bent arm"
                if wand is None:
                    continue
                girth = length(skin[LANDMARK[f"{name}_lateral"]] - skin[LANDMARK[f"{name}_medial"]])
                distance = self.measurements.get(f"{name}_width", float(girth)) / 2 + self.radius
                offset = sign * self.measurements.get(f"{side}_{segment}_rotation", 0)
                track = centres.chord(proximal, lateral, wand, distance, offset)
                moves = np.ptp(pose.angles[:, JOINT[f"{side}_knee"], 1]) > BENT
                guessed = f"{side}_{segment}_wand" in self.guessed
                limit = GUESSED_WAND_EFFECT if guessed and joint == "knee" else WAND_EFFECT
                if _believable(track, proximal, joints[name], limit if moves else WAND_EFFECT_STANDING):
                    found[name] = Centre(track, 0.006, method)
                elif joint != "elbow" and present(track).any() and not (guessed and moves):
                    rejected[f"{side}_{segment}_wand"] = float(median(length(track - joints[name])))
        return found, rejected

    def is_too_wide(self, at: dict[str, Points]) -> bool:
        """Are the ASIS markers farther apart than any pelvis is wide? Fat then holds them off the bone."""
        both = {"left_asis", "right_asis"} <= at.keys()
        return both and bool(median(length(at["left_asis"] - at["right_asis"])) > PELVIS_WIDTHS[1] * self.leg_length)

    def _hips(self, at: dict[str, Points]) -> dict[str, Centre]:
        back = (
            (at["left_psis"] + at["right_psis"]) / 2 if {"left_psis", "right_psis"} <= at.keys() else at.get("sacrum")
        )
        if back is None or not {"left_asis", "right_asis"} <= at.keys():
            return {}
        hips, sigma = {}, GUESSED_HIP_SIGMA if {"left_asis", "right_asis"} <= self.guessed else HIP_SIGMA
        for side, sign in SIDES.items():
            stated = self.measurements.get(f"{side}_leg_length", 0)
            leg = stated if abs(stated / self.leg_length - 1) < 0.12 else self.leg_length
            trochanter = self.measurements.get(f"{side}_asis_trocanter_distance") if leg == stated else None
            pelvis = Pelvis.from_markers(at["left_asis"], at["right_asis"], back, self.radius, leg, trochanter)
            if self.is_too_wide(at):
                share = self.measurements.get("inter_asis_distance", 0) / leg
                pelvis = replace(
                    pelvis, width=leg * (share if PELVIS_WIDTHS[0] < share < PELVIS_WIDTHS[1] else USUAL_PELVIS_WIDTH)
                )
            hips[f"{side}_hip"] = Centre(HIP_METHODS[self.options.hip](pelvis, sign), sigma, self.options.hip)
        return hips

    def _shoulders(self, at: dict[str, Points]) -> dict[str, Centre]:
        if not {"left_acromion", "right_acromion"} <= at.keys():
            return {}
        left, right = at["left_acromion"], at["right_acromion"]
        waist = [track for name, track in at.items() if name.endswith(("sis", "waist_front", "waist_back"))]
        if {"c7", "jugular_notch", "t10", "xiphoid"} <= at.keys():
            up = at["c7"] + at["jugular_notch"] - at["t10"] - at["xiphoid"]
        elif len(waist) == 4:
            up = (left + right) / 2 - np.mean(waist, axis=0)
        elif {"left_asis", "right_asis", "sacrum"} <= at.keys():
            up = left + right - (at["left_asis"] + at["right_asis"]) / 2 - at["sacrum"]
        else:
            return {}
        offset = self.options.shoulder_offset_mm
        drop = centres.SHOULDER_DROP * float(median(length(left - right))) if offset is None else offset / 1000
        method = f"{1000 * drop:.0f} mm below the acromion marker"
        return {
            f"{side}_shoulder": Centre(centres.shoulder(at[f"{side}_acromion"], up, drop), 0.008, method)
            for side in SIDES
        }


def _believable(centre: Points, proximal: Points, fitted: Points, limit: float) -> bool:
    """A badly placed wand turns the chord's plane, which moves the centre and makes the bone's length vary."""
    bone = length(centre - proximal)
    steady = 1.48 * median(np.abs(bone - median(bone))) < LARGEST_LENGTH_CHANGE
    return bool(steady and median(length(centre - fitted)) < limit)


def leg_length(model: MarkerModel) -> float:
    """From the ASIS by way of the knee to the medial malleolus, as clinicians measure it."""
    skin = model.body.landmarks(model.shape)
    path = np.array(
        [skin[LANDMARK["left_asis"]], model.shape.joints[JOINT["left_knee"]], skin[LANDMARK["left_ankle_medial"]]]
    )
    return float(length(np.diff(path, axis=0)).sum())
