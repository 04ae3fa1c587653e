"""From a trial's labels to the reading that fits best, and the joints that other readings leave in doubt."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import SEGMENT
from synth.body.model import Body, Shape
from synth.config.tables import mirrored
from synth.fitting.assignment import seeds
from synth.fitting.assignment.changes import ILL_FITTING, misfit
from synth.fitting.assignment.discovery import discover
from synth.fitting.assignment.geometry import LIMB_JOINTS, BodySurface
from synth.fitting.assignment.options import (
    COMPUTED,
    DECIDES,
    MIRROR,
    ON_SEGMENT,
    OPTION,
    OPTIONS,
    SIDE,
    UNEXPLAINED,
    Reading,
    landmarks_of,
)
from synth.fitting.assignment.priors import LabelPriors, lone_side
from synth.fitting.assignment.registration import registered
from synth.fitting.assignment.search import LARGEST_DISAGREEMENT, Candidate, ReadingSearch, apart, finalists, winner
from synth.fitting.calibration import key_frames, rough_shape
from synth.geometry.arrays import Points, present
from synth.mocap.axes import turned_upright
from synth.mocap.marker_map import bare_legs, can_be_fitted, has_spare_markers, missing_landmarks
from synth.mocap.names import WANDS
from synth.mocap.trial import Marker, Trial

FRAMES, SEED_FRAMES = 5, 30
CLOSE_RIVAL, PLAUSIBLE_RIVAL = 6.0, 12.0
"""A reading that costs 6 more than the best is a twentieth as likely. Without labels to go by, more rivals count."""
SHORTEST_UNNAMED = 0.95
WAND_TURN = np.radians(70)


@dataclass(frozen=True)
class Assignment:
    """What a trial's markers turned out to be."""

    trial: Trial
    """Upright and right-handed, with one place for each marker that is on the body."""
    proposed: tuple[Marker, ...]
    """The same markers as their labels had them."""
    shape: Shape | None = None
    mirrored: bool = False
    computed: frozenset[str] = frozenset()
    """The labels of points that lie at joint centres."""
    doubts: dict[str, float] = field(default_factory=dict)
    """For each joint in doubt, how far away a rival reading puts it, in metres."""
    ambiguity: float = 0.0
    """How far a close rival moves a hip, knee or ankle, in metres."""

    @property
    def guessed(self) -> dict[str, str]:
        """The label of the marker on each landmark or wand that geometry alone put there."""
        return {
            read.place: given.label
            for given, read in zip(self.proposed, self.trial.markers, strict=True)
            if read.place
            and read.place not in SEGMENT
            and not {read.place, mirrored(read.place)} & given.meanings.keys()
        }


Assigner = Callable[[Body, Trial, float, bool], Assignment]


def needs_discovery(trial: Trial) -> bool:
    """Do the labels fail to place a pelvis and both legs, while there are other markers that might?"""
    return bool(missing_landmarks(trial.places)) and has_spare_markers(trial)


def assign_markers(body: Body, trial: Trial, radius: float, mirror: bool = False) -> Assignment:
    """`radius` is the markers', in metres.

    Where no legs can be found, the labels' own reading comes back, and `mirror` says whether its axes are left-handed.
    """
    priors, missing = LabelPriors(trial.markers), bool(missing_landmarks(trial.places))
    lacking = needs_discovery(trial)
    if missing and not lacking and not can_be_fitted(trial.places):
        return Assignment(turned_upright(trial, mirror), trial.markers)
    sample = trial.positions[key_frames(trial, SEED_FRAMES)]
    finder = seeds.SeedSearch(body, sample, priors)
    named = _first_come(priors)
    if lacking:
        found = finder.run(1000, [(seeds.LEGS, 4), (seeds.PELVIS, 4)]) if priors.named.any() else []
    else:
        found = [] if missing else finder.run(150, [(seeds.LEGS, 1)])
    starts = [*found, named, *(_overlaid(named, each) for each in found[:1])]
    frames = _some_of_every_marker(trial)
    if lacking:
        searches = discover(body, radius, priors, frames, starts + registered(body, sample))
    elif shape := next(filter(None, (rough_shape(body, _read_as(trial, each).tracks()) for each in starts)), None):
        searches = [ReadingSearch(BodySurface(body, shape, radius), priors, frames)]
        searches[0].settle(starts)
    else:
        searches = []
    if not searches:
        return Assignment(turned_upright(trial, mirror), trial.markers)

    search = winner(searches)
    if lacking or (misfit(search.ranked[0].reading, search.ranked[0].costs, priors) > 2 * ILL_FITTING).sum() >= 2:
        best = search.improve([])
        if priors.named.any():
            search.settle([_overlaid(best.reading, arms) for arms in finder.run(500, [(seeds.ARMS, 8)], best.reading)])
    others = [each.on_own_body(each.ranked[0]) for each in searches if each is not search]
    searches = [search.on_own_body(each) for each in finalists(search.ranked)]
    for each in searches:
        each.improve([])
    searches += others
    search = winner(searches)
    best, shape = search.ranked[0], search.surface.shape

    if lacking and not _convincing(trial, priors, best, body.stature(shape)):
        return Assignment(turned_upright(trial, mirror), trial.markers, rough_shape(body, trial.tracks()))
    mirror = _axes_are_mirrored(trial, priors, best, search)
    doubts = {mirrored(name) if mirror else name: away for name, away in _doubts(best, searches, priors).items()}
    legs = [away for name, away in _doubts(best, searches).items() if name in LIMB_JOINTS[:6]]
    reading = MIRROR[best.reading] if mirror else best.reading
    computed = frozenset(
        marker.label for marker, option in zip(trial.markers, reading, strict=True) if option == COMPUTED
    )
    upright = turned_upright(_read_as(trial, reading, _wands(best, search, priors)), mirror)
    return Assignment(upright, trial.markers, shape, mirror, computed, doubts, max(legs, default=0))


def _convincing(trial: Trial, priors: LabelPriors, best: Candidate, stature: float) -> bool:
    """A few markers pass too easily for a trunk without legs, or for a tiny body, so labels must vouch for those."""
    obeyed, places = priors.obeyed(best.reading), _read_as(trial, best.reading).places
    if missing_landmarks(places):
        return can_be_fitted(places) and len(bare_legs(places)) == 2 and obeyed.sum() > max(2, 0.8 * len(obeyed))
    return not priors.defied(best.reading) and (len(obeyed) > 2 or stature > SHORTEST_UNNAMED)


def _some_of_every_marker(trial: Trial) -> Points:
    """A few full frames and, where they all lack a landmark's marker, one more that has it."""
    frames, seen = list(key_frames(trial, FRAMES)), present(trial.positions)
    for column, marker in enumerate(trial.markers):
        if marker.place in LANDMARKS and not seen[frames, column].any() and len(frames) < 2 * FRAMES:
            frames.append(int((seen.sum(1) * seen[:, column]).argmax()))
    return trial.positions[frames].astype(float)


def _first_come(priors: LabelPriors) -> Reading:
    """Every marker where its label says. Of several for one landmark, the likeliest starts there."""
    reading = np.full(len(priors.proposed), UNEXPLAINED)
    order = np.argsort(priors.costs[np.arange(len(reading)), priors.proposed], kind="stable")
    first = order[np.unique(priors.proposed[order], return_index=True)[1]]
    reading[first] = priors.proposed[first]
    return landmarks_of(reading)


def _overlaid(reading: Reading, seed: Reading) -> Reading:
    """The seed's landmarks, and those of the reading that it leaves free."""
    return np.where(seed != UNEXPLAINED, seed, np.where(np.isin(reading, seed), UNEXPLAINED, reading))


def _wands(best: Candidate, search: ReadingSearch, priors: LabelPriors) -> list[int]:
    """The unnamed markers that are worn like Plug-in Gait's wands: alone on a thigh, and all four out to the side."""
    local = search.surface.locate(best.pose, search.positions, np.zeros((1, len(SEGMENT)), bool)).local[0]
    found = []
    for limb in WANDS.values():
        rows = np.flatnonzero(best.reading == OPTION[limb])
        ahead, leftward, _ = local[rows, SEGMENT[limb]].T
        turns = np.abs(np.arctan2(ahead, SIDE[OPTION[limb]] * leftward))
        if priors.named[rows].any() or not (turns < WAND_TURN).any() or (len(rows) > 1 and "thigh" in limb):
            return []
        found.append(int(rows[np.nanargmin(turns)]))
    return found


def _read_as(trial: Trial, reading: Reading, wands: Collection[int] = ()) -> Trial:
    def place(row: int, option: int) -> str | None:
        wand = next((name for name in WANDS if OPTION[name] == option), None)
        if wand and (row in wands or trial.markers[row].place in (wand, mirrored(wand))):
            return wand
        return OPTIONS[option] if option < COMPUTED else None

    markers = (marker.at(place(row, reading[row]), marker.certainty) for row, marker in enumerate(trial.markers))
    return replace(trial, markers=tuple(markers))


def _axes_are_mirrored(trial: Trial, priors: LabelPriors, best: Candidate, search: ReadingSearch) -> bool:
    """When nearly all markers are on the wrong side. Labels that were all swapped look the same but for a lone one."""
    sided = (SIDE[best.reading] * priors.sides != 0).sum()
    if priors.swapped(best.reading).sum() <= 0.8 * sided:
        return False
    sides = np.array([lone_side(marker) for marker in trial.markers]) * (priors.twins == np.arange(len(trial.markers)))
    found = search.surface.locate(best.pose, search.positions, np.ones((1, len(OPTIONS[ON_SEGMENT])), bool))
    leftward = found.local[0, :, OPTION["thorax"] - ON_SEGMENT.start, 1]
    return not np.nansum(sides * leftward) > 0.03


def _doubts(best: Candidate, searches: list[ReadingSearch], priors: LabelPriors | None = None) -> dict[str, float]:
    """The joints that close rivals move, and how far.

    Given `priors` that name too few of the markers, a rival that marks the same joints need only be plausible.
    """
    guessed = priors and any(OPTIONS[o] in DECIDES and not priors.named[row, o] for row, o in enumerate(best.reading))
    rivals = [
        each
        for search in searches
        for each in search.ranked
        if each.cost - best.cost < (PLAUSIBLE_RIVAL if guessed and _marked(each) >= _marked(best) else CLOSE_RIVAL)
    ]
    farthest = np.fmax.reduce([apart(best, rival) for rival in rivals])
    return {name: float(away) for name, away in zip(LIMB_JOINTS, farthest, strict=True) if away > LARGEST_DISAGREEMENT}


def _marked(candidate: Candidate) -> Counter[str]:
    """How many markers each joint rests on, without the medial ones that most labs leave off."""
    names = (OPTIONS[option] for option in candidate.reading)
    return Counter(joint for name in names if "medial" not in name for joint in DECIDES.get(name, ()))
