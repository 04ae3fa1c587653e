"""Poses the body by rival readings, and improves the best until no change helps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.anatomy.landmarks import LANDMARK_SEGMENTS, LANDMARKS
from synth.anatomy.skeleton import JOINT, MOVED_BY, SEGMENT, Pose
from synth.fitting.assignment.geometry import LIMB_JOINTS, BodySurface
from synth.fitting.assignment.options import (
    DECIDES,
    MIRROR,
    ON_LANDMARK,
    OPTION,
    OPTIONS,
    SIDE,
    UNEXPLAINED,
    Reading,
    landmarks_of,
)
from synth.fitting.assignment.priors import LabelPriors
from synth.fitting.calibration import MarkerModel, calibrate, shape_cost
from synth.fitting.solver import KinematicModel, linearise, pose_costs, solve_afresh
from synth.geometry.arrays import Array, Points, length, median

SCHEDULE = [0.3, 0.2, 0.12, 0.08] + [0.05] * 6
MOST_ROUNDS, MOST_CHANGES = 14, 14
PROMISING = 12.0
"""A reading is followed up if reassigning its markers could bring it within this cost of the best."""
ILL_FITTING = 7.0
WIDTH_SPREAD = 0.16
_LANDMARKS = len(LANDMARKS)
_ACROSS_JOINTS = np.array(
    [[OPTION[name], OPTION[name.replace("lateral", "medial")]] for name in LANDMARKS if "lateral" in name]
)
_ABOVE_THE_PELVIS = np.flatnonzero(MOVED_BY[LANDMARK_SEGMENTS, SEGMENT["abdomen"]])
_DECISIVE = np.array([name in DECIDES for name in LANDMARKS])


def _side_groups() -> Array:
    """(G, L) the landmarks whose sides one slip can swap: all, those beyond a joint, the pelvis or the lower body."""
    tops = "pelvis", "abdomen", "head", "left_clavicle", "left_upper_arm", "left_thigh", "left_shank", "left_foot"
    beyond = MOVED_BY[LANDMARK_SEGMENTS][:, [SEGMENT[name] for name in tops]].T
    groups = np.r_[beyond, [LANDMARK_SEGMENTS == 0, ~beyond[1]]]
    return groups | groups[:, MIRROR[ON_LANDMARK]]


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
    """On one body, over the markers (F, M, 3) of a few frames. `shape_cost` says how unusual that body is."""

    def __init__(self, surface: BodySurface, priors: LabelPriors, positions: Points, shape_cost: float = 0) -> None:
        self.surface, self._priors, self.positions, self._shape_cost = surface, priors, positions, shape_cost
        self._tried: dict[bytes, Candidate] = {}

    def on_own_body(self, candidate: Candidate) -> "ReadingSearch":
        """A new search from this reading, on the body that suits it best."""
        rows, surface = np.flatnonzero(candidate.reading < _LANDMARKS), self.surface
        names = [OPTIONS[option] for option in candidate.reading[rows]]
        model = MarkerModel.bare(surface.body, surface.shape, surface.radius, names)
        shares = np.full(len(self.positions), 1 / len(self.positions))
        model = calibrate(model, self.positions[:, rows], candidate.pose, shares, 3)[0]
        surface = BodySurface(surface.body, model.shape, surface.radius)
        search = ReadingSearch(surface, self._priors, self.positions, shape_cost(model))
        search.improve([candidate.reading])
        return search

    @property
    def ranked(self) -> list[Candidate]:
        return sorted(self._tried.values(), key=lambda each: each.cost)

    def settle(self, readings: list[Reading]) -> Candidate:
        """Alternates between posing the body and reassigning the markers, from each reading that shows promise."""
        for _ in range(MOST_ROUNDS):
            if not (tried := self._try(readings)):
                break
            bar = min(self.ranked[0].cost, *(each.promise for each in tried)) + PROMISING
            readings = [
                each.reassigned for each in sorted(tried, key=lambda each: each.promise)[:3] if each.promise < bar
            ]
        return self.ranked[0]

    def improve(self, readings: list[Reading]) -> Candidate:
        """The same, and then from changes to the best reading, for as long as they help."""
        best = self.settle(readings)
        for _ in range(MOST_ROUNDS):
            before, best = best, self.settle(self._changes(best))
            if best.cost > before.cost - 1:
                break
        return best

    def misfit(self, candidate: Candidate) -> Array:
        """(M,) the cost of each marker above that of its label's likeliest meaning, were the marker right there."""
        rows = np.arange(len(candidate.reading))
        return candidate.costs[rows, candidate.reading] - self._priors.costs.min(1)

    def _try(self, readings: list[Reading]) -> list[Candidate]:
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
        posed = np.array([MOVED_BY[LANDMARK_SEGMENTS[each[each < _LANDMARKS]]].any(0) for each in stack])
        found = self.surface.locate(pose, self.positions, posed)
        geometry = self.surface.costs(found, self._priors.named, self._priors.wands)
        # A lab means the same by a label on both sides.
        geometry += (
            np.clip((geometry[:, self._priors.twins][..., MIRROR] - geometry) / 2, -3, 3)
            * (self._priors.twins != np.arange(stack.shape[1]))[:, None]
        )
        limbs = [JOINT[name] for name in LIMB_JOINTS]
        joints = system.frames.joints[:, limbs].reshape(len(stack), frames, -1, 3)
        for row, (key, landmarks) in enumerate(new.items()):
            costs = geometry[row] + self._priors.costs
            against = self._priors.against(landmarks)
            reading = np.where(
                landmarks < _LANDMARKS, landmarks, _LANDMARKS + (costs + against)[:, _LANDMARKS:].argmin(1)
            )
            reassigned = _reassign(costs + against)
            cost, promise = (
                self._shape_cost + posing[row] + self._total(costs, each) for each in (reading, reassigned)
            )
            centres = np.where(posed[row, limbs, None] | posed[row, np.array(limbs) - 1, None], joints[row], np.nan)
            own = pose[row * frames : (row + 1) * frames]
            self._tried[key] = Candidate(reading, cost, own, centres, costs, reassigned, promise)
        return [self._tried[key] for key in new]

    def _posing(self, reading: Reading) -> Reading:
        """Its landmarks. The trunk can bend to reach any two points, so those count only where their labels say."""
        upper = np.isin(reading, _ABOVE_THE_PELVIS)
        guessed = upper & ~self._priors.named[np.arange(len(reading)), reading]
        return landmarks_of(np.where(guessed & (upper.sum() < 3), UNEXPLAINED, reading))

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
        return markers + self._priors.cost_of_sides(reading) + self._cost_of_widths(reading)

    def _cost_of_widths(self, reading: Reading) -> float:
        """The width of a joint is known better than the place of either side, and tells its centre from a marker."""
        matches = reading[:, None, None] == _ACROSS_JOINTS
        both = matches.any(0).all(1)
        lateral, medial = matches.argmax(0)[both].T
        widths = median(length(self.positions[:, lateral] - self.positions[:, medial]))
        expected = length(np.diff(self.surface.kinematics.local[_ACROSS_JOINTS[both]], axis=1)[:, 0])
        return float(np.nansum(np.minimum((np.log(widths / expected) / WIDTH_SPREAD) ** 2, 25)))

    def _changes(self, best: Candidate) -> list[Reading]:
        """Readings that the body's present pose would hide, since it bends to the markers that it was given."""
        reading, priors = best.reading, self._priors
        rows, on_landmark = np.arange(len(reading)), best.reading < _LANDMARKS
        misfit = self.misfit(best)
        decisive = on_landmark & _DECISIVE[np.where(on_landmark, reading, 0)]
        suspects = on_landmark & (misfit > ILL_FITTING) | decisive & ~priors.named[rows, reading]
        changes = [
            np.where(rows == row, UNEXPLAINED, reading) for row in sorted(rows[suspects], key=lambda r: -misfit[r])
        ]
        changes = changes[:MOST_CHANGES]

        regret = best.costs[:, ON_LANDMARK] - best.costs[rows, reading][:, None]
        named = priors.named[:, ON_LANDMARK] & (SIDE[reading][:, None] * SIDE[ON_LANDMARK] >= 0)
        likely = priors.costs[:, ON_LANDMARK] < priors.costs.min(1, keepdims=True) + 4
        regret = np.where(named & likely & ~on_landmark[:, None], np.minimum(regret, 0), regret)
        regret[
            (regret > PROMISING)
            | ~(named | _DECISIVE & (misfit > 0)[:, None] | (reading == UNEXPLAINED)[:, None])
            | (reading[:, None] == np.arange(_LANDMARKS))
        ] = np.inf
        for row, landmark in zip(
            *np.unravel_index(np.argsort(regret, axis=None)[:MOST_CHANGES], regret.shape), strict=True
        ):
            if np.isfinite(regret[row, landmark]):
                moved = _moved(reading, row, landmark)
                twin = priors.twins[row]
                symmetric = twin != row and reading[twin] == MIRROR[reading[row]] and SIDE[landmark]
                changes.append(_moved(moved, twin, MIRROR[landmark]) if symmetric else moved)

        if (misfit > ILL_FITTING).sum() >= 2 or misfit.max() > 2 * ILL_FITTING:
            changes += [
                np.where(np.r_[group, False][reading.clip(max=_LANDMARKS)], MIRROR[reading], reading)
                for group in _side_groups()
            ]
        for row in rows[suspects & (misfit > ILL_FITTING)][:MOST_CHANGES]:
            name = list(LANDMARKS)[reading[row]]
            for one, other in ("lateral", "medial"), ("medial", "lateral"), ("radial", "ulnar"):
                changes += [_moved(reading, row, OPTION[name.replace(one, other)])] if one in name else []
        return changes


def _reassign(costs: Array) -> Reading:
    """The cheapest reading. A landmark takes one marker, and a segment any number."""
    reading = _LANDMARKS + costs[:, _LANDMARKS:].argmin(1)
    gains = np.minimum(costs[:, ON_LANDMARK] - costs[:, _LANDMARKS:].min(1, keepdims=True), 0)
    markers, landmarks = linear_sum_assignment(gains)
    worth = gains[markers, landmarks] < 0
    reading[markers[worth]] = landmarks[worth]
    return reading


def _moved(reading: Reading, row: int, landmark: int) -> Reading:
    """With one marker at another landmark. The marker that was there changes places with it."""
    changed = np.where(reading == landmark, reading[row], reading)
    changed[row] = landmark
    return changed
