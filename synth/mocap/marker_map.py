"""Marker maps, with which users name labels that no marker set knows, and the error that asks for one."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from pydantic import field_validator

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import MOVED_BY, SEGMENT
from synth.config.tables import SIDES
from synth.config.userfiles import Strict, read_yaml, suggest, validate
from synth.mocap.names import PLACES, SURE, WANDS, normalise, segment_of
from synth.mocap.trial import Trial

IGNORE = "ignore"
PELVIS_FRONT = ("asis", "waist_front", "pelvic_frame_front")
FOOT = ("heel", "metatarsal_1", "metatarsal_2", "metatarsal_5", "toe_tip")
_PELVIS = {name for name, landmark in LANDMARKS.items() if landmark.segment == 0} | {"pelvis"}
_CHEST = {name for name, landmark in LANDMARKS.items() if landmark.segment == SEGMENT["thorax"]}
ESSENTIAL = _PELVIS | {f"{side}_{name}" for side in SIDES for name in (*FOOT, "knee_lateral", "ankle_lateral")}
"""The places from which the pelvis and the legs are found."""


class MarkerMap(Strict):
    """Where the markers with these labels sit."""

    markers: dict[str, str | None] = {}
    """From a label to a landmark, a wand, a segment or `ignore`. A blank leaves the label to the marker sets."""

    @field_validator("markers")
    @classmethod
    def _known_places(cls, markers: dict[str, str | None]) -> dict[str, str | None]:
        filled = {label: re.sub(r"[\s-]+", "_", place.strip().lower()) for label, place in markers.items() if place}
        for label, place in filled.items():
            if place != IGNORE and place not in PLACES:
                hint = (
                    "write the file's label first, then the place"
                    if label in PLACES
                    else suggest(place, {*PLACES, IGNORE})
                )
                raise ValueError(f"'{label}: {place}' names no known place; {hint}")
        return dict(filled)

    @classmethod
    def read(cls, path: Path) -> "MarkerMap":
        content = read_yaml(path)
        return validate(cls, content if "markers" in content else {"markers": content}, path)

    def lookup(self, *spellings: str) -> str | None:
        """The place given for the first of these spellings of a label that is in the map."""
        loose = {normalise(label): place for label, place in self.markers.items()}
        found = (self.markers.get(spelling) or loose.get(normalise(spelling)) for spelling in spellings)
        return next(filter(None, found), None)


def missing_landmarks(places: set[str]) -> list[str]:
    """What a set of places lacks for a fit: any three on the pelvis and, on each side, the knee, ankle and foot."""
    needs = [
        [f"{side}_{name}" for name in names] for names in (["knee_lateral"], ["ankle_lateral"], FOOT) for side in SIDES
    ]
    pelvis = [name for name in ("left_asis", "right_asis", "sacrum") if name not in places]
    return pelvis[: max(0, 3 - len(places & _PELVIS))] + [names[0] for names in needs if not places.intersection(names)]


def has_whole_feet(places: set[str]) -> bool:
    """Do the pelvis, clusters and four landmarks on each foot stand in for the knee and ankle markers?"""
    feet = all(len(places & {f"{side}_{name}" for name in FOOT}) >= 4 for side in SIDES)
    return feet and marks_pelvis(places) and {WANDS.get(place, place) for place in places} >= set(WANDS.values())


def bare_legs(places: Collection[str]) -> list[str]:
    """The sides whose leg carries no marker."""
    return [
        side for side in SIDES if not any(MOVED_BY[segment_of(place), SEGMENT[f"{side}_thigh"]] for place in places)
    ]


def marks_pelvis(places: Collection[str]) -> bool:
    """Are there the three markers that fix the pelvis?"""
    return len(_PELVIS.intersection(places)) >= 3


def marked_shoulders(places: Collection[str]) -> list[str]:
    """The sides whose acromion carries a marker."""
    return [side for side in SIDES if f"{side}_acromion" in places]


def can_be_fitted(places: set[str]) -> bool:
    """Are these enough without a static trial? It takes the pelvis and each marked leg, or the trunk and a shoulder."""
    bare = tuple(bare_legs(places))
    if len(bare) == len(SIDES):
        shoulders, chest = len(marked_shoulders(places)), len(places & _CHEST)
        return shoulders > 0 and (chest >= 3 or (marks_pelvis(places) and shoulders + chest >= 2))
    return marks_pelvis(places) and (
        has_whole_feet(places) or all(name.startswith(bare) for name in missing_landmarks(places))
    )


def needs_static(trial: Trial) -> bool:
    """Is this a trial of clusters, whose knee and ankle markers were taken off after a static trial?"""
    segments = {WANDS.get(place, place) for place in trial.places}
    return any("knee" in name for name in missing_landmarks(trial.places)) and segments >= set(WANDS.values())


def has_spare_markers(trial: Trial) -> bool:
    """Could markers whose labels say little or nothing be the landmarks that the trial lacks?"""
    return sum(marker.certainty < SURE for marker in trial.markers) >= len(missing_landmarks(trial.places))


def placement_problem(trial: Trial, static: Trial | None = None) -> str | None:
    """Why the markers, as they are read, cannot place a body, and what would help. None if they can."""
    places = trial.places | (static.places if static else set())
    if can_be_fitted(places):
        return None
    missing = missing_landmarks(places)
    lines = [f"{trial.path} cannot be placed on a body: no marker was found for {', '.join(missing)}.", *trial.warnings]
    if needs_static(trial) and not static:
        lines.append("Its legs carry clusters. Pass the static trial that has the other markers with --static.")
    if has_spare_markers(trial):
        unknown = [marker.label for marker in trial.markers if marker.certainty < SURE][:300]
        lines.append(
            "If they are among these labels, save this as map.yaml, fill in the landmarks and pass "
            "--marker-map map.yaml.\n\nmarkers:"
        )
        lines += [f"  {json.dumps(label, ensure_ascii=False)}:" for label in unknown]
    elif not needs_static(trial):
        lines.append("A fit needs three markers on the pelvis, and one on each lateral knee, lateral ankle and foot.")
    return "\n".join(lines)
