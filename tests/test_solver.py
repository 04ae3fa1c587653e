"""The compiled solver against finite differences and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from scipy.spatial.transform import Rotation

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import HIGHEST, LOWEST, SPREAD, USUAL, Pose
from synth.body.library import load_body
from synth.fitting.calibration import MarkerModel
from synth.fitting.solver import UNKNOWNS, advance, linearise, point_jacobian, solve, solve_afresh
from synth.mocap.cleaning import CUTOFF_HZ, clean

SEEDS = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def model():
    body = load_body()
    return MarkerModel.bare(body, body.shape(np.zeros(body.shape_size)), 0.007, list(LANDMARKS)).kinematics


def some_pose(random):
    angles = (USUAL + 0.5 * np.nan_to_num(SPREAD, posinf=0) * random.normal(size=USUAL.shape)).clip(LOWEST, HIGHEST)
    angles[0] = 0.9 * Rotation.random(random_state=random).as_rotvec()
    return Pose(angles[None], random.normal(size=(1, 3)))


@settings(max_examples=10)
@given(SEEDS)
def test_a_step_is_that_of_dense_gauss_newton_with_finite_differences(model, seed):
    random = np.random.default_rng(seed)
    pose = some_pose(random)
    observed = model.points(pose) + random.normal(0, 0.004, (1, len(model.local), 3))
    observed[0, random.random(len(model.local)) < 0.3] = np.nan
    nudged = model.points(advance(pose[[0] * UNKNOWNS], 1e-6 * np.eye(UNKNOWNS)))
    slopes = np.moveaxis(nudged - model.points(pose), 0, -1) / 1e-6
    system = linearise(model, observed, pose)
    assert point_jacobian(system, model.segments, model.local)[0] == pytest.approx(slopes, abs=1e-4)
    weighted = (slopes * system.weights[0, :, None, None]).reshape(-1, UNKNOWNS)
    priors = linearise(model, np.nan * observed, pose)
    hessian = weighted.T @ weighted + priors.hessian[0]
    gradient = weighted.T @ (system.errors * system.weights[..., None]).ravel() + priors.gradient[0]
    expected = advance(pose, np.linalg.solve(hessian, gradient)[None])
    assert solve(model, observed, pose, [0.03]).angles == pytest.approx(expected.angles, abs=1e-4)


@settings(max_examples=20)
@given(SEEDS)
def test_a_pose_is_found_from_nothing_whichever_way_the_body_faces(model, seed):
    observed = model.points(some_pose(np.random.default_rng(seed)))
    exact = replace(model, sigma=model.sigma / 4)
    assert np.abs(model.points(solve_afresh(exact, observed)) - observed).max() < 0.005


@pytest.mark.parametrize("rate", [60, 250, 2000])
def test_noise_is_removed_as_by_scipys_butterworth_filter(rate):
    track = np.random.default_rng(0).normal(1, 0.0003, (300, 1, 3))
    expected = signal.sosfiltfilt(signal.butter(2, CUTOFF_HZ, fs=rate, output="sos"), track, axis=0)
    clean(track, rate)
    assert track == pytest.approx(expected, abs=1e-9)
