"""Agreement between two methods when each subject gives many values."""

import numpy as np
import pandas as pd
import pingouin
from dtaidistance import dtw_ndim

from synth.geometry.arrays import Array, dot, unit


def bland_altman(differences: Array, subjects: Array) -> dict[str, float]:
    """Bias, SD and limits for repeated measures (Bland and Altman 2007)."""
    counts = np.unique(subjects, return_counts=True)[1]
    variance = np.var(differences, ddof=1)
    if len(counts) > 1 and variance > 0:
        table = pingouin.anova(
            pd.DataFrame({"difference": differences, "subject": subjects}), "difference", "subject", detailed=True
        )
        between, within = table["MS"]
        divisor = (counts.sum() ** 2 - (counts**2).sum()) / ((len(counts) - 1) * counts.sum())
        variance = max((between - within) / divisor, 0) + within
    bias, spread = float(differences.mean()), float(np.sqrt(variance))
    return {"bias": bias, "sd": spread, "lower": bias - 1.96 * spread, "upper": bias + 1.96 * spread}


def repeated_correlation(first: Array, second: Array, subjects: Array) -> float:
    """The correlation within subjects (rmcorr): Pearson's, once each subject's means are taken out."""
    values = pd.DataFrame({"first": first, "second": second})
    centred = values - values.groupby(subjects).transform("mean")
    return float(centred["first"].corr(centred["second"]))


def similarity(predicted: Array, truth: Array, confidence: Array, window: int) -> dict[str, float]:
    """Of two movements (F, K, 2), each centred and scaled frame by frame.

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
