"""Agreement between two methods when each subject gives many values."""

from collections.abc import Sequence

import numpy as np
from dtaidistance import dtw_ndim

from synth.geometry.arrays import Array, dot, unit

FIRST, SECOND, DIFFERENCE = range(3)


class Moments:
    """One subject's running sums of two methods' values, their difference, and the products of those three."""

    def __init__(self) -> None:
        self.count, self.sums, self.products = 0, np.zeros(3), np.zeros((3, 3))

    def add(self, first: Array, second: Array) -> None:
        """Counts some more pairs of values."""
        values = np.array([first, second, first - second])
        self.count += len(first)
        self.sums += values.sum(1)
        self.products += values @ values.T

    @property
    def scatter(self) -> Array:
        """The sums of products about the subject's own means."""
        return self.products - np.outer(self.sums, self.sums) / self.count


def bland_altman(subjects: Sequence[Moments]) -> dict[str, float]:
    """Bias, SD and 95% limits of first − second, for repeated measures (Bland and Altman 2007).

    The variance is that within subjects plus that between them, from a one-way analysis of variance.
    """
    counts, sums = np.array([(each.count, each.sums[DIFFERENCE]) for each in subjects]).T
    total, bias = counts.sum(), float(sums.sum() / counts.sum())
    variance = max(sum(each.scatter[DIFFERENCE, DIFFERENCE] for each in subjects), 0) / (total - len(counts))
    if len(counts) > 1:
        between = counts @ (sums / counts - bias) ** 2 / (len(counts) - 1)
        divisor = (total**2 - counts @ counts) / ((len(counts) - 1) * total)
        variance += max((between - variance) / divisor, 0)
    spread = float(np.sqrt(variance))
    return {"bias": bias, "sd": spread, "lower": bias - 1.96 * spread, "upper": bias + 1.96 * spread}


def repeated_correlation(subjects: Sequence[Moments]) -> float:
    """The correlation within subjects (rmcorr): Pearson's, once each subject's means are taken out."""
    scatter = np.sum([each.scatter for each in subjects], axis=0)
    return float(scatter[FIRST, SECOND] / np.sqrt(scatter[FIRST, FIRST] * scatter[SECOND, SECOND]))


def similarity(predicted: Array, truth: Array, confidence: Array, window: int) -> dict[str, float]:
    """How alike two movements (F, K, 2) are, once each is centred and scaled frame by frame.

    `dtw` is the root mean square distance of a keypoint along the best warping path, in units of the pose's size.
    `cosine` compares the matched poses, weighting each keypoint by its confidence.
    """
    centred = [poses - poses.mean(1, keepdims=True) for poses in (predicted, truth)]
    a, b = (np.ascontiguousarray(unit(poses.reshape(len(poses), -1))) for poses in centred)
    rows, columns = np.transpose(dtw_ndim.warping_path(a, b, window=window, use_c=True))
    weights = np.sqrt(confidence.repeat(2, 1))[rows]
    return {
        "dtw": float(np.sqrt(np.mean(np.sum((a[rows] - b[columns]) ** 2, axis=1)))),
        "cosine": float(dot(unit(weights * a[rows]), unit(weights * b[columns])).mean()),
    }
