"""Finds a body's shape, its joint centres and the markers' places on it, together with the poses of some frames."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg import block_diag

from synth.anatomy.landmarks import LANDMARK, LANDMARKS
from synth.anatomy.skeleton import JOINT, JOINTS, MOVED_BY, PARENTS, Pose
from synth.body.model import Body, Shape
from synth.config.tables import SIDES, mirrored, unsided
from synth.fitting.kernels import System
from synth.fitting.solver import OUTLIER_SCALE, KinematicModel, advance, linearise, point_jacobian
from synth.geometry.arrays import Array, Points, dot, length, median, present, rotate, single
from synth.mocap.marker_map import ESSENTIAL, PELVIS_FRONT
from synth.mocap.trial import Trial

MARKER_SIGMA = 0.008
INDEPENDENT_FRAMES = 8
"""Errors of skin markers repeat from frame to frame, so a whole trial is worth only so many."""
JOINT_SLACK = {"pelvis": 1e-4, "radioulnar": 1e-3, "hip": 0.012, "shoulder": 0.012, "lumbar": 0.012, "thoracic": 0.012}
USUAL_JOINT_SLACK = 0.006
ASYMMETRY = 0.006
_SHANK_AS_A_SHARE = [
    (PELVIS_FRONT, "heel", 0.46),
    (PELVIS_FRONT, "acromion", 0.88),
    (("acromion",), "elbow_lateral", 1.25),
    (PELVIS_FRONT, "c7", 0.8),
    (PELVIS_FRONT, "t10", 1.17),
]
"""Where the shank is not marked: its usual length as a share of the distance between two other landmarks."""


@dataclass(frozen=True)
class Site:
    """Where a marker rides: on a landmark, or anywhere on a segment."""

    segment: int
    landmark: str | None = None

    @classmethod
    def at(cls, landmark: str) -> "Site":
        return cls(LANDMARKS[landmark].segment, landmark)


@dataclass(frozen=True)
class MarkerModel:
    """A body that wears markers. Its kinematic model has the markers first, then the observed joint centres."""

    body: Body
    shape: Shape
    radius: float
    sites: tuple[Site, ...]
    offsets: Points
    """Each marker from where it belongs or, without a landmark, from its segment's joint; in the segment's axes."""
    centres: dict[str, float] = field(default_factory=dict)
    """The sigma of the observations of each joint centre, or of each bare landmark."""

    @classmethod
    def bare(cls, body: Body, shape: Shape, radius: float, landmarks: list[str]) -> "MarkerModel":
        """With a marker exactly on each of these landmarks."""
        return cls(body, shape, radius, tuple(map(Site.at, landmarks)), np.zeros((len(landmarks), 3)))

    @property
    def segments(self) -> Array:
        observed = [JOINT[name] if name in JOINT else LANDMARKS[name].segment for name in self.centres]
        return np.array([site.segment for site in self.sites] + observed, int)

    def on_skin(self, landmarks: Points, joints: Points) -> Points:
        """The local position of each point's landmark, or zero without one. Linear in both arguments."""
        rows = [LANDMARK.get(name or "", -1) for name in (*(site.landmark for site in self.sites), *self.centres)]
        return self.body.to_local(landmarks[..., rows, :], self.segments, joints) * (np.array(rows) >= 0)[:, None]

    @cached_property
    def kinematics(self) -> KinematicModel:
        local = self.on_skin(self.body.landmarks(self.shape), self.shape.joints)
        local[: len(self.sites)] += self.offsets
        for index, site in enumerate(self.sites):
            if site.landmark:
                landmark, normal = LANDMARKS[site.landmark], self.body.landmark_normals[LANDMARK[site.landmark]]
                local[index] += (self.radius + landmark.lift) * normal + landmark.beside
        sigma = np.r_[np.full(len(self.sites), MARKER_SIGMA), list(self.centres.values())]
        return KinematicModel(self.body.bones(self.shape.joints), self.segments, local, sigma)


def key_frames(trial: Trial, count: int) -> Array:
    """Frames spread through the trial, each the most complete of its stretch."""
    worth = [3.0 if marker.place in ESSENTIAL else 1.0 if marker.place else 0.5 for marker in trial.markers]
    score = present(trial.positions) @ single(worth)
    usable = np.flatnonzero(score >= 0.75 * score.max())
    stretches = (np.roll(part, len(part) // 2) for part in np.array_split(usable, min(count, len(usable))))
    return np.array([part[score[part].argmax()] for part in stretches])


def rough_shape(body: Body, at: dict[str, Points]) -> Shape | None:
    """The likeliest body with the size that these tracks of landmarks show, or None if they show none."""

    def span(upper: tuple[str, ...], lower: str) -> float:
        pairs = [(f"{side}_{name}", lower if lower in at else f"{side}_{lower}") for side in SIDES for name in upper]
        lengths = [length(at[a] - at[b]) for a, b in pairs if a in at and b in at]
        return float(median(np.concatenate(lengths))) if lengths else np.nan

    shank = span(("knee_lateral",), "ankle_lateral")
    for upper, lower, share in _SHANK_AS_A_SHARE:
        shank = share * span(upper, lower) if np.isnan(shank) else shank
    if not 0.1 < shank < 0.8:
        return None
    thigh = np.clip(np.nan_to_num(0.86 * span(PELVIS_FRONT, "knee_lateral"), nan=shank), 0.9 * shank, 1.15 * shank)
    return likeliest_shape(body, np.eye(2), [(thigh + shank) / 2, shank], 0.015)


def likeliest_shape(body: Body, sums: Array, lengths: list[float], sigma: float = 0) -> Shape:
    """The likeliest body whose thigh and shank, added up as `sums` (N, 2) says, have these lengths, in metres."""
    drops = -body.bones(body.joint_stack)[:, [JOINT["left_knee"], JOINT["left_ankle"]], 2] @ sums.T
    gain = drops[1:] @ np.linalg.inv(drops[1:].T @ drops[1:] + sigma**2 * np.eye(len(sums)))
    return body.shape(gain @ (lengths - drops[0]))


def calibrate(
    model: MarkerModel, observed: Points, pose: Pose, shares: Array, iterations: int, keep_shape: bool = False
) -> tuple[MarkerModel, Pose]:
    """Bundle adjustment. `shares` weighs the frames, and sums to 1.

    Bones and markers are linear in the unknowns that all frames share (shape coefficients, the joints' displacement
    and the markers' offsets), and each frame's pose is eliminated by a Schur complement.
    """
    body, count = model.body, len(model.sites)
    shaped = body.shape_size + 3 * len(JOINTS)
    values = _shared_unknowns(model)
    free = slice(shaped if keep_shape else 0, None)
    rates = _rates(model)[:, free]
    for iteration in range(iterations):
        kinematics = model.kinematics
        kinematics = replace(kinematics, sigma=kinematics.sigma / np.sqrt(INDEPENDENT_FRAMES))
        system = linearise(kinematics, observed, pose, OUTLIER_SCALE * (1 + 2 * 0.5**iteration))
        own, coupling = _link_equations(kinematics, system, shares)
        solved = np.linalg.inv(system.hessian) @ np.concatenate([coupling, system.gradient[..., None]], 2)
        weighted = (coupling * shares[:, None, None]).reshape(-1, coupling.shape[2])
        reduced = rates.T @ (own - weighted.T @ solved.reshape(len(weighted), -1))
        precision = _prior(model)[free, free]
        step = np.linalg.solve(reduced[:, :-1] @ rates + precision, reduced[:, -1] - precision @ values[free])

        values[free] += step
        pose = advance(pose, solved[..., -1] - solved[..., :-1] @ (rates @ step))
        coefficients, moved, offsets = np.split(values.copy(), [body.shape_size, shaped])
        shape = Shape(coefficients, body.shape(coefficients).joints + moved.reshape(-1, 3))
        model = replace(model, shape=shape, offsets=offsets.reshape(count, 3))
    return model, pose


def shape_cost(model: MarkerModel) -> float:
    """How unusual the model's shape and joint centres are, as a sum of squared standard scores."""
    values = _shared_unknowns(model)[: -model.offsets.size]
    return float(values @ _prior(model)[: len(values), : len(values)] @ values)


def _shared_unknowns(model: MarkerModel) -> Array:
    displacement = model.shape.joints - model.body.shape(model.shape.coefficients).joints
    return np.r_[model.shape.coefficients, displacement.ravel(), model.offsets.ravel()]


def _link_equations(kinematics: KinematicModel, system: System, shares: Array) -> tuple[Array, Array]:
    """The normal equations of the N links, which are the bones and then the points' places on their segments.

    A link moves all the points that hang from it alike. Returns the links' own equations (3N, 3N + 1), summed over the
    frames and with the gradient last, and their coupling (F, UNKNOWNS, 3N) to each frame's pose.
    """
    frames, points = system.weights.shape
    hangs = np.c_[MOVED_BY[kinematics.segments] & (PARENTS >= 0), np.eye(points)]
    axes = system.axes[:, np.r_[PARENTS, kinematics.segments]].swapaxes(2, 3)
    masses = hangs.T * system.weights[:, None] ** 2
    moves = np.concatenate([point_jacobian(system, kinematics.segments, kinematics.local), system.errors[..., None]], 3)
    pulls = (axes @ (masses @ moves.reshape(frames, points, -1)).reshape(*axes.shape[:3], -1)).reshape(
        frames, -1, moves.shape[3]
    )
    shared = masses @ hangs * shares[:, None, None]
    first, second = np.nonzero(shared.any(0))
    pairs = (axes[:, first] * shared[:, first, second, None, None]).transpose(1, 2, 0, 3).reshape(len(first), 3, -1)
    own = np.zeros((len(hangs.T), 3, len(hangs.T), 3))
    own[first, :, second] = pairs @ axes[:, second].transpose(1, 0, 3, 2).reshape(len(first), -1, 3)
    return np.c_[own.reshape(pulls.shape[1], -1), shares @ pulls[..., -1]], pulls[..., :-1].swapaxes(1, 2)


def _rates(model: MarkerModel) -> Array:
    """(3N, S) how the bones and the points' local positions change with each shared unknown."""
    body, size = model.body, 3 * len(model.sites)
    nudges = np.eye(3 * len(JOINTS)).reshape(-1, len(JOINTS), 3)
    joints = np.concatenate([body.joint_stack[1:], nudges, np.zeros((size, len(JOINTS), 3))])
    landmarks = np.pad(body.landmark_stack[1:], ((0, len(nudges) + size), (0, 0), (0, 0)))
    local = model.on_skin(landmarks, joints)
    local[-size:, : len(model.sites)] += np.eye(size).reshape(size, -1, 3)
    return np.concatenate([body.bones(joints), local], 1).reshape(len(local), -1).T


@cache
def _joint_precision() -> Array:
    slack = [JOINT_SLACK.get(unsided(name), USUAL_JOINT_SLACK) for name in JOINTS]
    twin = np.eye(len(JOINTS))[[JOINT[mirrored(name)] for name in JOINTS]]
    lopsided = np.eye(3 * len(JOINTS)) - np.kron(twin, np.diag([1, -1, 1]))
    return np.diag(np.repeat(slack, 3) ** -2.0) + lopsided.T @ lopsided / (2 * ASYMMETRY**2)


@cache
def landmark_covariances(body: Body) -> Array:
    """(L, 3, 3) how markers scatter about each landmark, in m² along its segment's axes."""
    pairs = zip(LANDMARKS.values(), body.landmark_normals, strict=True)
    return np.array([landmark.covariance(normal) for landmark, normal in pairs])


def _prior(model: MarkerModel) -> Array:
    """The precision of the shared unknowns, whose prior mean is zero."""
    rows = np.array([LANDMARK.get(site.landmark or "", -1) for site in model.sites])
    markers = np.linalg.inv(landmark_covariances(model.body)[rows])
    # Heavy tails, so that one stray marker bends no bone.
    markers /= 1 + dot(model.offsets, rotate(markers, model.offsets))[:, None, None] / 25
    markers[rows < 0] = np.eye(3) * 0.01
    markers = (np.eye(len(rows))[:, None, :, None] * markers[:, :, None]).reshape(model.offsets.size, -1)
    return block_diag(np.eye(model.body.shape_size), _joint_precision(), markers)
