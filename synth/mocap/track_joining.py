"""Joins the pieces into which capture software breaks an unlabelled marker's track."""

import numpy as np
from scipy.spatial.transform import Rotation

from synth.geometry.arrays import Points, length, present

NEIGHBOURS, HISTORY = 4, 100
"""A lost marker is followed by so many others, chosen over so many frames before it was lost."""
LARGEST_MISS = 0.04
"""A piece continues a track if it starts within this many metres of where the track should be."""
SHORTEST_SHARE = 0.2
"""What is seen for less of the recording than this, once joined, is taken for a reflection."""


def join_tracks(positions: Points) -> list[int]:
    """Copies each piece of (F, M, 3), in metres, onto the track that it continues. Returns the columns to keep."""
    seen = present(positions)
    starts, ends = seen.argmax(0), len(seen) - 1 - seen[::-1].argmax(0)
    tracks: list[int] = []
    for piece in np.argsort(starts, kind="stable").tolist():
        start = starts[piece]
        misses = sorted(
            (miss, track)
            for track in tracks
            if ends[track] < start
            and (miss := length(_expected(positions, tracks, track, ends[track], start) - positions[start, piece])) >= 0
        )
        if misses and misses[0][0] < LARGEST_MISS and (len(misses) == 1 or misses[1][0] > 2 * misses[0][0]):
            track = misses[0][1]
            positions[start:, track], ends[track] = positions[start:, piece], ends[piece]
        else:
            tracks.append(piece)
    shares = present(positions[:, tracks]).mean(0)
    return sorted(track for track, share in zip(tracks, shares, strict=True) if share >= SHORTEST_SHARE * shares.max())


def _expected(positions: Points, tracks: list[int], lost: int, last: int, frame: int) -> Points:
    """Where a lost marker is in a later frame if it moved with those that kept their distance from it best."""
    others = np.array(tracks)[present(positions[[last, frame]][:, tracks]).all(0)]
    past = positions[max(0, last - HISTORY) : last + 1]
    if len(others) < NEIGHBOURS:
        return np.full(3, np.nan)
    distances = length(past[:, others] - past[:, [lost]])
    nearest = others[np.argsort(np.nanstd(distances, axis=0) + 0.02 * distances[-1])[:NEIGHBOURS]]
    before, after = positions[last, nearest], positions[frame, nearest]
    turn = Rotation.align_vectors(after - after.mean(0), before - before.mean(0))[0]
    return after.mean(0) + turn.apply(positions[last, lost] - before.mean(0))
