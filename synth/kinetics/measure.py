"""Reads the forces, body mass and EMG that go with one person's fitted motion."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from synth.body.kinetics import LEG_JOINTS, Kinetics
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.geometry.arrays import Array, Points, single
from synth.kinetics.emg import read_envelopes
from synth.kinetics.ground_reactions import ground_reactions
from synth.mocap.c3d_file import C3DFile
from synth.mocap.formats import read_recording
from synth.mocap.marker_map import MarkerMap
from synth.mocap.names import normalise
from synth.mocap.reading import trials_in
from synth.mocap.recording import Recording
from synth.mocap.trial import Trial

GRAVITY = 9.81
BMI_RANGE, USUAL_BMI = (11, 70), 20
STANDING_ERROR = 0.1
"""The share by which the plates under someone who stays on them may differ from the stated weight."""


def measure(
    path: Path,
    person: int,
    motion: Motion,
    truth: Collection[str],
    marker_map: MarkerMap | None = None,
    emg_map: Mapping[str, str] | None = None,
) -> tuple[Kinetics, list[str]]:
    """What `truth` asks for, for a file's person (from 0), with notes on what is left out. Those can name channels."""
    recording = read_recording(path)
    people = trials_in(recording, marker_map)
    own = people.pop(person)
    reactions, mass, notes = np.full((len(motion.valid), 2, 3, 3), np.nan), np.nan, []
    envelopes: dict[str, Array] = {}
    if "forces" in truth:
        stature = load_body(motion.body).stature(motion.shape)
        mass = _stated_mass(recording, own.person, not people, stature)
        if not recording.plates:
            notes.append("It has no force plates that can be read.")
        elif any("LB" in normalise(str(unit)) for unit in recording.parameter("ANALOG", "UNITS")):
            notes.append("No forces: its channels are in pounds. Export it again in newtons.")
        else:
            weight = GRAVITY * np.nan_to_num(mass, nan=USUAL_BMI * stature**2)
            with np.errstate(all="ignore"):  # a damaged file holds any bits
                reactions, notes = ground_reactions(recording.plates, motion, _markers(people, motion), weight)
        if abs((weighed := _weighed(reactions)) / mass - 1) > STANDING_ERROR:
            notes.append(f"No body mass: the file says {mass:.0f} kg, but the plates weigh {weighed:.0f} kg.")
            mass = np.nan
    if "emg" in truth:
        if not recording.parameter("ANALOG", "LABELS"):
            notes.append("It has no EMG channels.")
        elif people:
            notes.append("No EMG: the file holds several people, and does not say whose its channels are.")
        else:
            envelopes, about_emg = read_envelopes(C3DFile(path), emg_map or {})
            notes += about_emg
    envelopes = {muscle: single(values) for muscle, values in envelopes.items()}
    return Kinetics(single(motion.keypoints(LEG_JOINTS)), single(reactions), float(mass), envelopes), notes


def _markers(people: list[Trial], motion: Motion) -> Points:
    """(F, M, 3) these people's markers, in the motion's world."""
    markers = [np.zeros((len(motion.valid), 0, 3))]
    for trial in people:
        to_world = motion.source_to_world @ np.linalg.inv(trial.source_to_world)
        markers.append(trial.positions @ to_world[:3, :3].T + to_world[:3, 3])
    return np.concatenate(markers, 1)


def _stated_mass(recording: Recording, person: str, alone: bool, stature: float) -> float:
    """In kilograms, or NaN unless the file gives this person one that someone of their stature can have."""
    groups = [name for name in recording.parameters if person and normalise(name) == normalise(f"PROCESSING{person}")]
    for group in groups + ["PROCESSING", "SUBJECT", "SUBJECTS"] * alone:
        for name, values in recording.parameters.get(group, {}).items():
            is_mass = normalise(name) in ("BODYMASS", "MASS", "WEIGHT") and len(values) == 1
            if is_mass and not isinstance(values[0], str) and BMI_RANGE[0] < values[0] / stature**2 < BMI_RANGE[1]:
                return float(values[0])
    return np.nan


def _weighed(reactions: Array) -> float:
    """The mass that the plates carry, in kilograms, if both feet are measured nearly throughout. Otherwise NaN."""
    total = reactions[:, :, 0, 2].sum(1)
    return float(np.nanmean(total)) / GRAVITY if np.isfinite(total).mean() > 0.9 else np.nan
