"""The frames that one split's still images draw on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from synth.geometry.arrays import Array, single, spread, to_matrices
from synth.scene.clip import FittedTrial

POSE_WIDTH = 0.6
"""Poses count as alike within about this distance, in radians over all joints."""
UNUSUAL_SHARE = 0.1
MOST_RANGES, FEWEST_RANGES_OF_A_TRIAL, MOST_COMPARED = 20_000, 20, 1500


@dataclass(frozen=True, eq=False)
class StillPool:
    """Short ranges of frames that cover every usable frame, each with a chance of being drawn.

    Ranges with rare poses get more, so that standing about does not fill a dataset. The pool holds no motion.
    """

    trials: Array
    """(T,) ids."""
    files: Array
    """(T,) each trial's file id."""
    ranges: Array
    """(N, 3) the position of a trial in `trials`, its first frame, and the frame after its last."""
    cumulative: Array
    """(N,) the running total of the chances, which ends at 1."""
    unusual: Array
    """(U, 2) trial and frame of the poses that are farthest from the mean."""

    @classmethod
    def build(
        cls, members: Iterable[tuple[FittedTrial, tuple[int, int], float]], size: int, even: bool = False
    ) -> "StillPool":
        """From `size` trials, each with the frames that may be used (start, stop) and a weight. It keeps none.

        If `even`, a pose's chance does not depend on how many trials hold it.
        """
        trials, files, emphasis, rows, poses = [], [], [], [], []
        for index, (trial, (start, stop), weight) in enumerate(members):
            trials.append(trial.id)
            files.append(trial.file)
            emphasis.append(weight)
            if weight and len(frames := trial.still_frames[slice(*np.searchsorted(trial.still_frames, [start, stop]))]):
                ranges = min(len(frames), max(FEWEST_RANGES_OF_A_TRIAL, MOST_RANGES // size))
                edges = np.arange(ranges + 1) * len(frames) // ranges
                middles = frames[(edges[:-1] + edges[1:]) // 2]
                rows.append(np.c_[np.full(ranges, index), frames[edges[:-1]], frames[edges[1:] - 1] + 1, middles])
                poses.append(_pose_features(trial.motion.pose.angles[middles]))
        table, features = np.concatenate(rows), np.concatenate(poses)
        owners = table[:, 0]
        weights = _rarity(features)
        if even:
            weights = _inverse_density(features, weights)
        else:  # so that one lively trial does not crowd out the rest
            weights /= np.bincount(owners, weights)[owners] ** 0.6
        weights = (weights * np.array(emphasis)[owners]).round(9)
        oddness = np.linalg.norm(features - single(weights / weights.sum()) @ features, axis=1).round(4)
        rare = np.argsort(-oddness, kind="stable")[: max(1, int(UNUSUAL_SHARE * len(table)))]
        cumulative = np.cumsum(weights)
        return cls(np.array(trials), np.array(files), table[:, :3], cumulative / cumulative[-1], table[rare][:, [0, 3]])

    def draw(self, position: float, unusual: bool = False) -> tuple[str, range, float]:
        """For a position from 0 to 1: a trial, a range of its frames, and a position from 0 to 1 within that."""
        if unusual:
            trial, frame = self.unusual[int(position * len(self.unusual))]
            return str(self.trials[trial]), range(frame, frame + 1), position
        row = int(np.searchsorted(self.cumulative, position, "right"))
        below, (trial, start, stop) = self.cumulative[row - 1] if row else 0.0, self.ranges[row]
        return str(self.trials[trial]), range(start, stop), (position - below) / (self.cumulative[row] - below)

    def span(self, trial: str) -> range:
        """From the first frame that it takes of a trial to the last."""
        own = self.ranges[self.trials[self.ranges[:, 0]] == trial]
        return range(own[0, 1], own[-1, 2])


def _pose_features(angles: Array) -> Array:
    """Which way is up for the pelvis, and every other joint's angles."""
    return single(np.c_[2 * to_matrices(angles[:, 0])[:, 2], angles[:, 1:].reshape(len(angles), -1)])


def _rarity(features: Array) -> Array:
    others = features[spread(np.arange(len(features)), MOST_COMPARED)]
    return 1 / (_crowding(features, others, np.ones(len(others))) + 1 + 0.002 * len(others))


def _inverse_density(features: Array, rarity: Array) -> Array:
    """One over the number of poses like each. The poses compared are picked by `rarity`, so no rare one is missed."""
    chances = rarity / rarity.sum()
    rows = np.searchsorted(chances.cumsum(), (np.arange(MOST_COMPARED) + 0.5) / MOST_COMPARED)
    return 1 / (_crowding(features, features[rows], 1 / (MOST_COMPARED * chances[rows])) + 1)


def _crowding(features: Array, others: Array, counts: Array) -> Array:
    """How many poses are like each of `features`, where each of the `others` stands for `counts` poses."""
    parts = np.array_split(features, len(features) // 2000 + 1)
    likeness = (np.exp(-cdist(part, others, "sqeuclidean") / POSE_WIDTH**2) for part in parts)
    return np.concatenate([(each * counts).sum(1) for each in likeness])
