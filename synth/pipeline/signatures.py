"""What a trial's markers say about whose it is, and quick searches for the trials that resemble it."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from synth.anatomy.landmarks import LANDMARKS
from synth.config.tables import SIDES, unsided
from synth.fitting.static import SAME_SET, Distances, mismatches, rigid_distances
from synth.geometry.arrays import Array, length, median, single, spread
from synth.mocap.marker_map import FOOT, placement_problem
from synth.mocap.trial import Trial
from synth.pipeline.job import RecordingEntry

STILL_LEGS, STILL_BODY = 0.04, 0.06
"""How far markers may stray from their median positions in a static trial, in metres."""
SIZE_NOISE, LARGEST_SIZE_CHANGE = 0.005, 0.02
"""Shares of a body's size. Within a session real trials differ by up to 0.7%, and on stairs by 1.2%."""
NEIGHBOURS, SEARCH_DIMENSIONS = 16, 12
COPY_TOLERANCE, COPY_REACH = 0.0005, 60
"""Two tracks are one recording if they differ by under so many metres (RMS), for so many frames either way."""


@dataclass(frozen=True, eq=False)
class TrialSignature:
    """What one person in one file can be recognised by. Lengths are in metres."""

    entry: RecordingEntry
    content: str
    """The file's SHA-256."""
    person: int
    name: str
    distances: Distances
    shank: float
    """From the lateral knee marker to the lateral ankle marker, or NaN without them."""
    landmarks: int
    lacking: str | None
    """Why it cannot be fitted without a static trial."""
    standing: bool
    """The pelvis and legs stay in place."""
    still: bool
    """So does everything else."""
    foot_gap: Array
    """The distance between the feet in each frame, by which a copy is recognised."""
    rate: float

    @classmethod
    def of(cls, entry: RecordingEntry, content: str, person: int, trial: Trial) -> "TrialSignature":
        """Measure a trial, which is person number `person` in the file."""
        placed = [(marker.place, column) for column, marker in enumerate(trial.markers) if marker.place]
        at = {place: column for place, column in placed if place in LANDMARKS}
        left, right = (next((at[name] for end in FOOT if (name := f"{side}_{end}") in at), 0) for side in SIDES)
        legs = [column for place, column in at.items() if unsided(place) in (*FOOT, "asis", "knee_lateral")]
        sample = trial.positions[spread(np.arange(len(trial.positions)), 2000)]
        strayed = np.percentile(np.nan_to_num(length(sample - median(sample))), 98, axis=0)
        standing = bool(strayed[legs or slice(None)].max() < STILL_LEGS)
        shanks = [
            median(length(sample[:, at[knee]] - sample[:, at[ankle]]))
            for side in SIDES
            if (knee := f"{side}_knee_lateral") in at and (ankle := f"{side}_ankle_lateral") in at
        ]
        return cls(
            entry=entry,
            content=content,
            person=person,
            name=trial.person,
            distances=rigid_distances(trial),
            shank=float(median(np.array([*shanks, np.nan]))),
            landmarks=len(at),
            lacking=placement_problem(trial),
            standing=standing,
            still=standing and bool(strayed[[column for _, column in placed]].max(initial=0) < STILL_BODY),
            foot_gap=single(np.nan_to_num(length(trial.positions[:, left] - trial.positions[:, right]))),
            rate=trial.rate,
        )

    @property
    def fingerprint(self) -> str:
        """A digest of the movement alone. No name, label or parameter enters it, so it may be published."""
        measured = self.foot_gap if self.foot_gap.std() else np.sort(list(self.distances.values()))
        return hashlib.sha256(np.round(measured * 1e4).astype("<i4").tobytes()).hexdigest()[:24]


def distance_table(trials: Sequence[TrialSignature]) -> Array:
    """(trials, pairs of markers) each trial's rigid distances, with NaN for the pairs that it lacks."""
    columns = {pair: n for n, pair in enumerate(dict.fromkeys(pair for trial in trials for pair in trial.distances))}
    table = np.full((len(trials), len(columns)), np.nan, np.float32)
    for row, trial in zip(table, trials, strict=True):
        row[[columns[pair] for pair in trial.distances]] = list(trial.distances.values())
    return table


@dataclass(frozen=True)
class Likeness:
    """How some rows of a distance table compare with one row. Each field has a value for each of them."""

    mismatch: Array
    """The upper quartile of the differences, in metres. Infinite if the two share too few markers."""
    size_change: Array
    """The absolute difference in overall size, as a share."""
    same_size: Array
    """Whether moving skin can explain that. Skin moves unevenly, while another body scales every distance."""


def compare(own: Array, others: Array, least_shared: float = SAME_SET) -> Likeness:
    """Compare one row of a distance table with others, which must have the given share of its distances."""
    known = np.isfinite(own)
    own, others = own[known].astype(float), others[:, known].astype(float)
    mismatch, shared = mismatches(own, others)
    squares = np.maximum(np.isfinite(others) @ own**2, 1e-12)
    scale = np.nansum(others * own, 1) / squares
    error = np.sqrt(np.nansum((others - scale[:, None] * own) ** 2, 1) / np.maximum(shared - 1, 1) / squares)
    change = np.abs(scale - 1)
    return Likeness(
        np.where(shared >= least_shared * len(own), mismatch, np.inf),
        change,
        change <= np.minimum(SIZE_NOISE + 3 * error, LARGEST_SIZE_CHANGE),
    )


def nearest_rows(queries: Array, candidates: Array) -> Iterator[tuple[int, Array]]:
    """For each row of one distance table, the few rows of another that are worth comparing it with."""
    if len(candidates) <= NEIGHBOURS:
        yield from ((row, np.arange(len(candidates))) for row in range(len(queries)))
        return
    commonest = np.argsort(-np.isfinite(candidates).sum(0), kind="stable")
    searches = defaultdict(list)  # one tree serves all the queries that have the same markers
    for row, query in enumerate(queries):
        searches[tuple(commonest[np.isfinite(query[commonest])][:SEARCH_DIMENSIONS])].append(row)
    for columns, rows in searches.items():
        points = candidates[:, list(columns)]
        usable = np.flatnonzero(np.isfinite(points).sum(1) > len(columns) / 2)
        if len(usable):
            points = np.where(np.isfinite(points[usable]), points[usable], np.nan_to_num(median(points[usable])))
            ranks = range(1, min(NEIGHBOURS, len(usable)) + 1)
            yield from zip(rows, usable[KDTree(points).query(queries[np.ix_(rows, columns)], ranks)[1]], strict=True)


def find_copies(trials: Sequence[TrialSignature]) -> Iterator[tuple[int, int]]:
    """Pairs of trials that are one recording, perhaps trimmed or exported again.

    Trials are indexed by the turning points of their foot gap, and only those with one in common are compared.
    """
    identical: dict[tuple[str, int], int] = {}
    index: dict[tuple[float, ...], deque[tuple[int, int]]] = defaultdict(lambda: deque(maxlen=NEIGHBOURS))
    for row, trial in enumerate(trials):
        if (first := identical.setdefault((trial.content, trial.person), row)) != row:
            yield first, row
            continue
        for frame, *values in _turning_points(trial.foot_gap):
            alike = index[trial.rate, *values]
            for other, at in alike:
                if trials[other].content != trial.content and _coincide(
                    trial.foot_gap, frame, trials[other].foot_gap, at
                ):
                    yield other, row
            alike.append((row, frame))


def _turning_points(track: Array, reach: int = 8) -> list[list[int]]:
    """The frame of each clear maximum or minimum, then the values before, at and after it, in whole millimetres."""
    around = np.arange(-reach, reach + 1) != 0
    clear = [
        each > ndimage.maximum_filter(np.nan_to_num(each, nan=np.inf), footprint=around) for each in (track, -track)
    ]
    turns = np.concatenate([np.flatnonzero(each) for each in clear])
    turns = turns[(turns >= reach) & (turns < len(track) - reach)]
    values = np.round(1000 * track[turns[:, None] + (-reach, 0, reach)]).astype(int)
    return list(np.c_[turns, values][(np.ptp(values, axis=1) > 1) & values.all(1)].tolist())


def _coincide(first: Array, frame: int, second: Array, at: int) -> bool:
    """Whether two tracks are the same around these frames, and vary too much there for that to be chance."""
    before, after = min(frame, at, COPY_REACH), min(len(first) - frame, len(second) - at, COPY_REACH)
    own = first[frame - before : frame + after]
    difference = own - second[at - before : at + after]
    return bool(difference @ difference < len(own) * COPY_TOLERANCE**2 and own.std() > 4 * COPY_TOLERANCE)
