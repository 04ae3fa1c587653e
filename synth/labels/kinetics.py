"""A recording's forces and muscle activity, as labels of the person who is drawn in its pose."""

from collections.abc import Collection

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import KEYPOINT
from synth.body.kinetics import LEG_JOINTS, Kinetics
from synth.config.tables import SIDES, mirrored
from synth.dataset.records import GroundReaction, KineticFields
from synth.geometry.arrays import UP, Array, Points, Rotations, length
from synth.scene.posing import PosedPerson

SAME_POSE = 0.002
"""Legs that are drawn farther than this from the recorded ones, in metres, did not make the recorded forces."""
MOST_RAISED = 0.05
"""Soles, or a broader build, lift a drawn person off the recorded floor by no more."""
LOADED_AIDS = ("cane", "crutches", "walker")
_REFLECT = np.array([1, -1, 1])
_LEGS = [KEYPOINT[name] for name in LEG_JOINTS]


def kinetic_fields(posed: PosedPerson, kinetics: Kinetics, truth: Collection[str]) -> KineticFields:
    """The fields that `truth` asks for. They are empty unless the person is drawn moving as they were recorded."""
    source, drawn = posed.person.source, posed.person.avatar.description
    reactions = dict.fromkeys(SIDES, np.full((3, 3), np.nan))
    mass, envelopes = np.nan, {}
    if not (source.get("varied") or drawn.get("retargeted") or drawn.get("aid") in LOADED_AIDS):
        frame, mirror = source["frame"], source.get("mirrored", False)
        legs, feet = kinetics.legs[frame].astype(float), kinetics.reactions[frame].astype(float)
        if mirror:  # a moment is an axial vector
            legs, feet = np.roll(legs, 3, axis=0) * _REFLECT, feet[::-1] * [_REFLECT, _REFLECT, -_REFLECT]
        if placement := _placement(legs, posed.keypoints[_LEGS]):
            feet = feet @ placement[0].T
            feet[:, 1] += placement[1]
            reactions, mass = dict(zip(SIDES, feet, strict=True)), kinetics.mass
            envelopes = {mirrored(name) if mirror else name: each[frame] for name, each in kinetics.envelopes.items()}
    fields: KineticFields = {}
    if "forces" in truth:
        fields["ground_reaction"] = {side: _record(reaction) for side, reaction in reactions.items()}
        fields["body_mass"] = round(mass, 1) if np.isfinite(mass) else None
    if "emg" in truth:
        fields["emg"] = {name: round(float(value), 4) for name, value in envelopes.items() if np.isfinite(value)}
    return fields


def _placement(recorded: Points, drawn: Points) -> tuple[Rotations, Points] | None:
    """The turn about the vertical and the shift along the floor that take these points to those, if any does."""
    if not np.isfinite(recorded).all():
        return None
    before, after = ((points - points.mean(0))[:, :2] @ (1, 1j) for points in (recorded, drawn))
    turn = Rotation.from_rotvec(np.angle(np.vdot(before, after)) * UP).as_matrix()
    shifts = drawn - recorded @ turn.T
    shift = shifts.mean(0)
    if length(shifts - shift).max() > SAME_POSE or abs(shift[2]) > MOST_RAISED:
        return None
    return turn, shift * (1, 1, 0)


def _record(reaction: Array) -> GroundReaction | None:
    if not np.isfinite(reaction).all():
        return None
    force, centre, moment = (reaction.round(4) + 0).tolist()  # adding 0 makes -0.0 into 0.0
    return {"force": force, "centre": centre, "moment": moment}
