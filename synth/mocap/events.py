"""Heel strikes and toe-offs, as a file states them or as its force plates show them."""

import re
from collections import Counter, defaultdict

import numpy as np

from synth.config.tables import SIDES
from synth.geometry.arrays import Points, length, runs
from synth.mocap.names import normalise
from synth.mocap.recording import Recording, StatedEvent
from synth.mocap.trial import Event

CONTACT_NEWTONS, STEP_NEWTONS = 20, 150
_SIDE = "(?:L|LEFT|R|RIGHT)"
_KINDS = {
    "heel_strike": "(?:FOOT|HEEL)?(?:STRIKE|CONTACT|ON)|INITIALCONTACT|TOUCHDOWN|HS|FS|IC|HC|TD",
    "toe_off": "(?:FOOT|TOE|TAKE)?OFF|(?:FINAL|TERMINAL)CONTACT|TO|FO",
}


def find_events(
    recording: Recording, tracks: dict[str | None, Points], person: str, alone: bool
) -> tuple[tuple[Event, ...], tuple[str, ...]]:
    """One person's gait events, and a sentence for each reason why some of the file's events were left out.

    `tracks` are the person's markers by landmark, in the file's coordinates. `alone` says that the file holds nobody
    else. Frames count from the file's first row.
    """
    own_name = normalise(person)
    others = _other_subjects(recording, own_name)
    events, left_out = [], defaultdict(list)
    for stated in recording.events:
        subject, name = normalise(stated.subject), f"{stated.context} {stated.label}".strip() or "unnamed"
        if subject in others:
            if alone:
                left_out["their subject is not the person who was found"].append(name)
        elif not (meaning := _meaning(stated)):
            left_out["they name no heel strike or toe-off of one side"].append(name)
        elif not alone and not (subject and subject == own_name):
            left_out["the file does not say whose they are"].append(name)
        elif not -0.5 < stated.frame < len(recording.points) - 0.5:
            left_out["they lie outside the recording"].append(name)
        else:
            events.append(Event(round(stated.frame), *meaning, "file"))
    events += [event for event in _from_plates(recording, tracks) if event.frame < len(recording.points)]
    return tuple(dict.fromkeys(events)), tuple(
        f"Events left out because {reason}: {', '.join(f'{name} ({n})' for name, n in Counter(names).most_common(20))}."
        for reason, names in left_out.items()
    )


def _other_subjects(recording: Recording, own_name: str) -> set[str]:
    """The names that surely mean someone else. Events often keep a subject's old name, which alone proves nothing."""
    prefixes = {normalise(label.rpartition(":")[0]) for label in recording.labels}
    subjects = {normalise(event.subject) for event in recording.events}
    return (prefixes | subjects if own_name in subjects else prefixes) - {own_name, ""} if own_name else set()


def _meaning(event: StatedEvent) -> tuple[str, str] | None:
    """The side and kind in names like `Left` `Foot Strike`, `RHS`, BTS's `eLTO` and `Toe_Off_R2`."""
    text = re.sub(r"\d|GENERAL", "", normalise(event.context + event.label))
    for kind, words in _KINDS.items():
        if found := re.fullmatch(f"({_SIDE})?E?({_SIDE})?(?:{words})({_SIDE})?", text):
            initials = {side[0] for side in found.groups() if side}
            if len(initials) == 1:
                return "left" if initials == {"L"} else "right", kind
    return None


def _from_plates(recording: Recording, tracks: dict[str | None, Points]) -> list[Event]:
    """The start and end of each load on a plate that has exactly one heel resting on it."""
    events = []
    for plate in recording.plates:
        corners, force = plate.corners, np.nan_to_num(plate.force, posinf=0, neginf=0).astype(float)
        load = length(force - np.median(force, axis=0) * (np.median(length(force)) < STEP_NEWTONS))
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
