"""Heel strikes and toe-offs, as a file states them or as its force plates show them."""

import re

import numpy as np

from synth.config.tables import SIDES
from synth.geometry.arrays import Points, length, runs
from synth.mocap.c3d import Recording
from synth.mocap.names import normalise
from synth.mocap.trial import Event

CONTACT_NEWTONS, STEP_NEWTONS = 20, 150
_KINDS = {"heel_strike": r"STRIKE|HS$|ON$|CONTACT|IC$", "toe_off": r"OFF|TO$"}


def read_events(recording: Recording, tracks: dict[str | None, Points]) -> tuple[Event, ...]:
    """`tracks` are by landmark, in the file's coordinates. Frames count from the file's first."""
    events = _stated(recording) + _from_plates(recording, tracks)
    return tuple(event for event in events if 0 <= event.frame < len(recording.points))


def _stated(recording: Recording) -> list[Event]:
    labels, contexts, times = (recording.parameter("EVENT", name) for name in ("LABELS", "CONTEXTS", "TIMES"))
    events = []
    for index, (minutes, seconds) in enumerate(zip(times[::2], times[1::2], strict=False)):
        said = "".join(str(words[index]) for words in (contexts, labels) if index < len(words))
        text = normalise(said).removeprefix("GENERAL")
        side = {"L": "left", "R": "right"}.get(text[:1])
        kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, text.rstrip("0123456789"))), None)
        if side and kind and isinstance(seconds, float) and np.isfinite(minutes + seconds):
            events.append(
                Event(round((60 * minutes + seconds) * recording.rate) - recording.first_frame, side, kind, "file")
            )
    return events


def _from_plates(recording: Recording, tracks: dict[str | None, Points]) -> list[Event]:
    events = []
    for corners, force in recording.plates:
        load = length(force - np.nanpercentile(force, 50, axis=0) * (np.median(length(force)) < STEP_NEWTONS))
        reach = length(corners[0] - corners[2]) / 2
        for contact in runs(load > CONTACT_NEWTONS):
            middle = (contact.start + contact.stop) // 2
            feet = {
                side: length(tracks[f"{side}_heel"][middle] - corners.mean(0))
                for side in SIDES
                if f"{side}_heel" in tracks
            }
            still = {side: length(np.ptp(tracks[f"{side}_heel"][contact.start : middle + 1], axis=0)) for side in feet}
            on_it = [side for side in feet if feet[side] < 1.2 * reach and still[side] < 0.4 * reach]
            if len(on_it) == 1 and load[contact].max() > STEP_NEWTONS and contact.start > 0:
                events += [
                    Event(contact.start, on_it[0], "heel_strike", "force_plate"),
                    Event(contact.stop, on_it[0], "toe_off", "force_plate"),
                ]
    return events
