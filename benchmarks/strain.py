"""Does the skin's strain tell when a leg's muscles work? A perceptron on it, on joint angles, and a mean gait cycle.

Every walk with named EMG channels is cut into strides. The errors are in shares of each envelope's peak.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import data, show
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import synth
from synth.anatomy.angles import joint_angles
from synth.body.library import load_body
from synth.body.strain import Strain
from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, spread
from synth.kinetics.measure import measure

WALKS = {
    "c3d/motonms__ior_walk_yup": "c3d/motonms__ior_static_yup",
    "c3d/rehazenter__2014001_walk": "c3d/rehazenter__2014001_static",
    "c3d/zoo__child_HC002D_walk": "c3d/zoo__child_HC002D_static",
    "c3d/zoo__child_HC002D_turn": "c3d/zoo__child_HC002D_static",
    "more/codamotion_walk": None,
}
"""With their static trials. Walks that share one are of one subject."""
GROUPS = {
    "tibialis anterior": ("tibialis_anterior",),
    "gastrocnemius": ("gastrocnemius_medialis", "gastrocnemius"),
    "quadriceps": ("rectus_femoris", "quadriceps"),
    "hamstrings": ("semitendinosus", "medial_hamstrings", "hamstrings"),
}
"""Labs record different members of a group."""
LEG = [name for name, row in table("muscles").items() if row.get("skin", [""])[0] in ("thigh", "shank")]
POINTS, SEEDS, FOLDS = 40, 3, 5
MEAN_CYCLE = "mean gait cycle"


@dataclass(frozen=True)
class Stride:
    subject: str
    inputs: dict[str, Array]
    """(POINTS, features) of each kind: the values, and their rates of change."""
    envelopes: dict[str, Array]


def strides(walk: Path, static: Path | None) -> Iterator[Stride]:
    (fit,) = synth.fit(walk, static=static).values()
    motion = fit.motion
    envelopes, strain = measure(walk, 0, motion, ["emg"])[0].envelopes, Strain(load_body(motion.body), motion.shape)
    for side in SIDES:
        strikes = [frame for frame, name, _ in motion.events if name == f"{side}_heel_strike"]
        for start, stop in pairwise(strikes):
            frames = spread(np.arange(start, stop), POINTS)
            own = {
                group: envelopes[name][frames]
                for group, members in GROUPS.items()
                for name in (f"{side}_{member}" for member in members)
                if name in envelopes and np.isfinite(envelopes[name][frames]).all()
            }
            if not (own and motion.valid[frames].all() and 0.7 < (stop - start) / motion.rate < 3):
                continue
            angles = [joint_angles(motion.pose.angles[frame]) for frame in frames]
            means = [strain.over_muscles(strain.stretches(motion.pose[[frame]])) for frame in frames]
            values = {
                "strain": [np.ravel([each[f"{side}_{name}"] for name in LEG]) for each in means],
                "angles": [np.ravel([each[f"{side}_{name}"] for name in ("hip", "knee", "ankle")]) for each in angles],
            }
            inputs = {kind: np.c_[v, np.gradient(v, frames / motion.rate, axis=0)] for kind, v in values.items()}
            yield Stride(str(static or walk), inputs | {"both": np.hstack(list(inputs.values()))}, own)


def predicted(kind: str, group: str, train: list[Stride], test: list[Stride]) -> Array:
    """(test strides, POINTS) from a mean cycle, or as the mean of a few perceptrons with one hidden layer."""
    envelopes = np.array([stride.envelopes[group] for stride in train])
    if kind == MEAN_CYCLE:
        return np.tile(envelopes.mean(0), (len(test), 1))
    known, unknown = (np.concatenate([stride.inputs[kind] for stride in part]) for part in (train, test))
    networks = (
        MLPRegressor(hidden_layer_sizes=[16], solver="lbfgs", alpha=1, max_iter=100, random_state=seed)
        for seed in range(SEEDS)
    )
    found = [make_pipeline(StandardScaler(), each).fit(known, envelopes.ravel()).predict(unknown) for each in networks]
    return np.mean(found, 0).clip(0, 1).reshape(len(test), POINTS)


def scores(kind: str, every: list[Stride], by_subject: bool) -> tuple[float, float]:
    """The RMS error, and the mean correlation within a stride, each averaged over the muscle groups."""
    pairs = defaultdict(list)
    for group in GROUPS:
        usable = [stride for stride in every if group in stride.envelopes]
        units = [stride.subject if by_subject else row for row, stride in enumerate(usable)]
        for rows in GroupKFold(min(FOLDS, len(set(units)))).split(usable, groups=units):
            train, test = ([usable[row] for row in part] for part in rows)
            pairs[group] += zip(predicted(kind, group, train, test), (s.envelopes[group] for s in test), strict=True)
    errors = [np.sqrt(np.mean(np.diff(each, axis=1) ** 2)) for each in pairs.values()]
    correlations = [np.mean([np.corrcoef(*pair)[0, 1] for pair in each]) for each in pairs.values()]
    return float(np.mean(errors)), float(np.mean(correlations))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    files = [(data() / f"{walk}.c3d", static and data() / f"{static}.c3d") for walk, static in WALKS.items()]
    every = [stride for pair in files for stride in strides(*pair)]
    rows = [
        {"from": kind}
        | {
            f"new {unit}: {name}": value
            for unit in ("strides", "subjects")
            for name, value in zip(("RMS error", "r"), scores(kind, every, unit == "subjects"), strict=True)
        }
        for kind in (MEAN_CYCLE, "angles", "strain", "both")
    ]
    show(f"EMG envelopes in {len(every)} strides of {len({stride.subject for stride in every})} subjects", rows)
