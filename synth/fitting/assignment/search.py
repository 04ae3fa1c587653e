"""Poses the body by rival readings, and improves the best until no change helps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import JOINT, MOVED_BY, PARENTS, Pose
from synth.config.tables import SIDES
from synth.fitting.assignment.changes import PROMISING, changes
from synth.fitting.assignment.geometry import LIMB_JOINTS, BodySurface
from synth.fitting.assignment.layouts import cost_of_layout, cost_of_wrists
from synth.fitting.assignment.options import (
    ON_LANDMARK,
    OPTION,
    OPTIONS,
    UNEXPLAINED,
    Reading,
    beyond,
    landmarks_of,
)
from synth.fitting.assignment.priors import LabelPriors, cost_of_absences
from synth.fitting.calibration import MarkerModel, calibrate, shape_cost
from synth.fitting.kernels import System
from synth.fitting.solver import KinematicModel, linearise, pose_costs, solve_afresh
from synth.geometry.arrays import Array, Points, dot, length, median

SCHEDULE = [0.3, 0.2, 0.12, 0.08] + [0.05] * 6
"""The outlier scale of each iteration, in metres."""
MOST_ROUNDS, FOLLOWED_UP = 14, 6
FINALIST, MOST_FINALISTS = 25.0, 3
"""Readings within this cost of the best, and at most so many, get a body of their own."""
LARGEST_DISAGREEMENT = 0.02
"""A joint is in doubt when a close rival puts it this many metres away."""
CROSSED_LEGS = 60.0
"""The cost of legs that are crossed in most frames. One leg's inside passes well for the other's outside."""
WIDTH_SPREAD = 0.16
"""The standard deviation of the logarithm of a joint's width between its markers."""
_LANDMARKS = len(LANDMARKS)
_ACROSS_JOINTS = np.array(
    [[OPTION[name], OPTION[name.replace("lateral", "medial")]] for name in LANDMARKS if "lateral" in name]
)
_LIMBS = np.array([JOINT[name] for name in LIMB_JOINTS])


@dataclass(frozen=True)
class Candidate:
    """A reading, with the body posed by its landmarks."""

    reading: Reading
    cost: float
    pose: Pose
    joints: Points
    """(F, limb joints, 3); NaN where no landmark poses them."""
    costs: Array
    """(M, options) in that pose."""
    reassigned: Reading
    """The best reading for that pose."""
    promise: float
    """Its cost, before the body is posed by it."""


class ReadingSearch:
    """On one body, over the markers (F, M, 3) of a few frames. `shape_cost` says how unusual that body is.

    `insistence` multiplies the cost of absent landmarks. Early on, when much is misread, leaving them out is too cheap.
    """

    def __init__(
        self, surface: BodySurface, priors: LabelPriors, positions: Points, shape_cost: float = 0, insistence: float = 1
    ) -> None:
        self._insistence = insistence
        self.surface, self._priors, self.positions, self._shape_cost = surface, priors, positions, shape_cost
        self._tried: dict[bytes, Candidate] = {}
        self.distances = median(length(positions[:, :, None] - positions[:, None]))
        self._widths = length(np.diff(surface.kinematics.local[_ACROSS_JOINTS], axis=1)[:, 0])

    def on_own_body(self, candidate: Candidate, insistence: float = 1, part: Reading | None = None) -> "ReadingSearch":
        """A new search from this reading, on the body that suits it best, or else that suits a part of it."""
        reading, surface = candidate.reading if part is None else part, self.surface
        rows = np.flatnonzero(reading < _LANDMARKS)
        names = [OPTIONS[option] for option in reading[rows]]
        model = MarkerModel.bare(surface.body, surface.shape, surface.radius, names)
        shares = np.full(len(self.positions), 1 / len(self.positions))
        model = calibrate(model, self.positions[:, rows], candidate.pose, shares, 3)[0]
        surface = BodySurface(surface.body, model.shape, surface.radius)
        search = ReadingSearch(surface, self._priors, self.positions, shape_cost(model), insistence)
        search.settle([candidate.reading])
        return search

    @property
    def ranked(self) -> list[Candidate]:
        """Every reading that has been posed, the best first."""
        return sorted(self._tried.values(), key=lambda each: each.cost)

    def settle(self, readings: list[Reading]) -> Candidate:
        """Alternates between posing the body and reassigning the markers, from each reading that shows promise."""
        for _ in range(MOST_ROUNDS):
            if not (tried := self._try(readings)):
                break
            readings = self._promising(tried)
        return self.ranked[0]

    def follow(self, readings: list[Reading], rounds: int) -> list[Candidate]:
        """The same for a few rounds from every one of these readings, however poor. Returns those that were new."""
        found = []
        for _ in range(rounds):
            found += (tried := self._try(readings))
            readings = [each.reassigned for each in tried]
        return found

    def _promising(self, tried: list[Candidate]) -> list[Reading]:
        bar = min([self.ranked[0].cost, *(each.promise for each in tried)]) + PROMISING
        return [
            each.reassigned for each in sorted(tried, key=lambda each: each.promise)[:FOLLOWED_UP] if each.promise < bar
        ]

    def improve(self, readings: list[Reading]) -> Candidate:
        """The same, and then from changes to the best reading, for as long as they help."""
        best = self.settle(readings)
        for _ in range(MOST_ROUNDS):
            before, changed = best, self._try(list(changes(best.reading, best.costs, self._priors)))
            best = self.settle([*self._promising(changed), _combined(before, changed)])
            if best.cost > before.cost - 1:
                break
        return best

    def graft(self, donors: list[Reading]) -> None:
        """Tries each limb of other readings on the best one."""
        best = self.ranked[0]
        limbs = [beyond(f"{side}_{name}") for side in SIDES for name in ("thigh", "clavicle")]
        grafts = [
            np.where(limb[donor], donor, np.where(limb[best.reading], UNEXPLAINED, best.reading))
            for donor in donors
            for limb in [*limbs, beyond("abdomen")]
        ]
        changed = self._try(grafts)
        self.settle([*self._promising(changed), _combined(best, changed)])

    def _try(self, readings: list[Reading]) -> list[Candidate]:
        """Poses the body by each reading that is new, all in one batch, and costs it."""
        new = {each.tobytes(): each for each in map(self._posing, readings) if (each < _LANDMARKS).sum() >= 3}
        new = {key: reading for key, reading in new.items() if key not in self._tried}
        if not new:
            return []
        stack, frames = np.array(list(new.values())), len(self.positions)
        kinematics, observed = self._arrange(stack)
        pose = solve_afresh(kinematics, observed, SCHEDULE)
        system = linearise(kinematics, observed, pose, SCHEDULE[-1])
        # A limb that is free to reach three markers proves little about them, so each angle that they fix has a cost.
        posing = np.median((pose_costs(pose) + np.linalg.slogdet(system.hessian)[1]).reshape(-1, frames), 1)
        posing += CROSSED_LEGS * _legs_are_crossed(system).reshape(-1, frames).mean(1).round()
        posed = np.array([MOVED_BY[LANDMARK_SEGMENTS[each[each < _LANDMARKS]]].any(0) for each in stack])
        found = self.surface.locate(pose, self.positions, posed)
        costs = self._priors.costs + self._priors.alike_on_both_sides(self.surface.costs(found, self._priors))
        joints = system.joints[:, _LIMBS].reshape(len(stack), frames, -1, 3)
        for row, (key, landmarks) in enumerate(new.items()):
            steered = costs[row] + self._priors.against(landmarks)
            reading = np.where(landmarks < _LANDMARKS, landmarks, _LANDMARKS + steered[:, _LANDMARKS:].argmin(1))
            reassigned, body_cost = _reassign(steered), self._shape_cost + posing[row]
            self._tried[key] = Candidate(
                reading=reading,
                cost=body_cost + self._total(costs[row], reading),
                pose=pose[row * frames : (row + 1) * frames],
                joints=np.where((posed[row, _LIMBS] | posed[row, PARENTS[_LIMBS]])[:, None], joints[row], np.nan),
                costs=costs[row],
                reassigned=reassigned,
                promise=body_cost + self._total(costs[row], reassigned),
            )
        return [self._tried[key] for key in new]

    def _posing(self, reading: Reading) -> Reading:
        """Its landmarks, but for unnamed ones on a lone leg, a forearm with no arm above it, or a nearly bare trunk.

        Those parts are free enough to reach any point nearby.
        """
        guessed, reading = self._priors.unnamed(reading), landmarks_of(reading)
        for side in SIDES:
            arm, forearm = (beyond(f"{side}_{name}")[reading] for name in ("clavicle", "forearm"))
            reading = np.where(forearm & guessed & (arm == forearm).all(), UNEXPLAINED, reading)
        left, right = (beyond(f"{side}_thigh")[reading] for side in SIDES)
        if left.any() != right.any() and guessed[left | right].all():
            reading = np.where(left | right, UNEXPLAINED, reading)
        upper = beyond("abdomen")[reading]
        return np.where(upper & guessed & (upper.sum() < 3), UNEXPLAINED, reading)

    def _arrange(self, readings: Array) -> tuple[KinematicModel, Points]:
        """The landmarks that any reading uses, and each reading's markers on them in each frame."""
        used = np.unique(readings[readings < _LANDMARKS])
        matches = readings[:, :, None] == used
        columns = np.where(matches.any(1), matches.argmax(1), -1)
        padded = np.pad(self.positions, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        whole = self.surface.kinematics
        kinematics = replace(
            whole, segments=whole.segments[used], local=whole.local[used], sigma=self.surface.sigma[used]
        )
        return kinematics, padded[:, columns].swapaxes(0, 1).reshape(-1, len(used), 3)

    def _total(self, costs: Array, reading: Reading) -> float:
        markers = float(costs[np.arange(len(reading)), reading].sum())
        unnamed = self._priors.unnamed(reading)
        labels = self._priors.cost_of_sides(reading) + cost_of_layout(reading, unnamed)
        labels += cost_of_wrists(reading, unnamed, self.distances)
        return markers + labels + self._insistence * cost_of_absences(reading) + self._cost_of_widths(reading)

    def _cost_of_widths(self, reading: Reading) -> float:
        """The width of a joint is known better than the place of either side, and tells its centre from a marker."""
        matches = reading[:, None, None] == _ACROSS_JOINTS
        both = matches.any(0).all(1)
        lateral, medial = matches.argmax(0)[both].T
        scores = np.log(self.distances[lateral, medial] / self._widths[both]) / WIDTH_SPREAD
        return float(np.nansum(np.minimum(scores**2, 25)))


def finalists(ranked: list[Candidate]) -> list[Candidate]:
    """The best readings that put some joint in different places. A body of another shape may favour any of them."""
    chosen = ranked[:1]
    for candidate in ranked:
        differs = all((apart(candidate, other) > LARGEST_DISAGREEMENT).any() for other in chosen)
        if differs and candidate.cost < ranked[0].cost + FINALIST and len(chosen) < MOST_FINALISTS:
            chosen.append(candidate)
    return chosen


def _legs_are_crossed(system: System) -> Array:
    """(F,) are both the left knee and the left ankle to the right of their twins?"""
    left, right = (system.joints[:, [JOINT[f"{side}_knee"], JOINT[f"{side}_ankle"]]] for side in SIDES)
    return (dot(left - right, system.axes[:, :1, :, 1]) < -0.05).all(1)


def winner(searches: list[ReadingSearch]) -> ReadingSearch:
    """The search that has found the cheapest reading."""
    return min(searches, key=lambda each: each.ranked[0].cost)


def apart(first: Candidate, second: Candidate) -> Array:
    """How far each limb joint is in one reading from the other's, in metres; NaN if either does not pose it."""
    return median(length(first.joints - second.joints))


def _combined(start: Candidate, changed: list[Candidate]) -> Reading:
    """With every change that helped, from the best on, unless it touches a marker or a landmark that another did."""
    original = landmarks_of(start.reading)
    reading = original.copy()
    for candidate in sorted(changed, key=lambda each: each.cost):
        moved = landmarks_of(candidate.reading) != original
        merged = np.where(moved, landmarks_of(candidate.reading), reading)
        free = (reading == original)[moved].all() and np.bincount(merged)[:_LANDMARKS].max() < 2
        if candidate.cost < start.cost and free:
            reading = merged
    return reading


def _reassign(costs: Array) -> Reading:
    """The cheapest reading. A landmark takes one marker, and a segment any number."""
    reading = _LANDMARKS + costs[:, _LANDMARKS:].argmin(1)
    gains = np.minimum(costs[:, ON_LANDMARK] - costs[:, _LANDMARKS:].min(1, keepdims=True), 0)
    markers, landmarks = linear_sum_assignment(gains)
    worth = gains[markers, landmarks] < 0
    reading[markers[worth]] = landmarks[worth]
    return reading
