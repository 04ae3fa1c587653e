"""The gait events of a fitted motion."""

import numpy as np

from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import dot, peaks, runs, to_matrices, unit
from synth.mocap.trial import Event

SAME_EVENT_SECONDS = 0.2
SHORTEST_SWING, HIGHEST_CONTACT = 0.15, 0.2


def gait_events(motion: Motion, recorded: tuple[Event, ...]) -> tuple[tuple[int, str, str], ...]:
    """The file's own, then its force plates', then the feet's wherever those have none."""
    kept: dict[str, dict[int, str]] = {}
    for event in (*recorded, *_from_feet(motion)):
        known = kept.setdefault(f"{event.side}_{event.kind}", {})
        reach = round(SAME_EVENT_SECONDS * motion.rate)
        if known.keys().isdisjoint(range(event.frame - reach, event.frame + reach + 1)):
            known[event.frame] = event.source
    return tuple(sorted((int(frame), name, source) for name, known in kept.items() for frame, source in known.items()))


def _from_feet(motion: Motion) -> list[Event]:
    """A heel strikes when farthest ahead of the pelvis, and a toe leaves when farthest behind (Zeni et al. 2008)."""
    pelvis = to_matrices(motion.pose.angles[:, 0])
    ahead = unit(np.cross(pelvis[:, :, 1], [0, 0, 1]))
    ground = np.nan_to_num(np.fmax.reduce(motion.support, axis=None))
    events, swing = [], max(1, round(0.4 * motion.rate))
    for side in SIDES:
        for kind, point, sign in ("heel_strike", "heel", 1), ("toe_off", "toe_tip", -1):
            track = motion.keypoints([f"{side}_{point}"])[:, 0]
            reach = sign * dot(track - motion.pose.position, ahead)
            for run in runs(motion.valid & (pelvis[:, 2, 2] > 0.6)):
                events += [
                    Event(int(peak), side, kind, "feet")
                    for peak in run.start + peaks(reach[run], swing, 0.03)
                    if reach[peak] > 0.05
                    and track[peak, 2] < ground + HIGHEST_CONTACT
                    and np.ptp(reach[max(run.start, peak - swing) : min(run.stop, peak + swing)]) > SHORTEST_SWING
                ]
    return events
