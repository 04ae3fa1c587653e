"""Paired differences between arms, with intervals that respect what the test people have in common."""

from typing import Any

import numpy as np
from scipy import stats

from synth.geometry.arrays import Array


def paired_difference(first: Array, second: Array, counted: Array, groups: Array) -> dict[str, Any]:
    """Mean of first − second over the counted entries of (seeds, people, K), with a 95% interval.

    The variance has a part from the groups (a delete-one jackknife) and a part from the seeds, joined with
    Satterthwaite's degrees of freedom. Without two groups and two seeds, there is no honest interval.
    """
    member = np.unique(groups, return_inverse=True)[1]
    sums = np.array([np.bincount(member, each) for each in np.where(counted, first - second, 0).sum(2)])
    counts = np.bincount(member, counted.sum(1))
    sums, counts = sums[:, counts > 0], counts[counts > 0]
    if not len(counts):
        return {"difference": None, "low": None, "high": None, "groups": 0, "verdict": "there are no such keypoints"}
    by_seed = sums.sum(1) / counts.sum()
    result: dict[str, Any] = {"difference": float(by_seed.mean()), "low": None, "high": None, "groups": len(counts)}
    if min(sums.shape) < 2:
        return result | {"verdict": "cannot be told from noise without two seeds and two groups"}
    without = (sums.mean(0).sum() - sums.mean(0)) / (counts.sum() - counts)
    variances = np.array([(len(counts) - 1) * without.var(), by_seed.var(ddof=1) / len(by_seed)]) + 1e-30
    freedom = variances.sum() ** 2 / (variances**2 / (len(counts) - 1, len(by_seed) - 1)).sum()
    low, high = map(float, stats.t.interval(0.95, freedom, by_seed.mean(), np.sqrt(variances.sum())))
    return result | {
        "low": low,
        "high": high,
        "verdict": "within the noise" if low <= 0 <= high else "higher" if low > 0 else "lower",
    }
