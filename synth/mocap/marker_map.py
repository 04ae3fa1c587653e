"""Marker maps, with which users name labels that no marker set knows, and the error that asks for one."""

import json
import re
from pathlib import Path

from pydantic import field_validator

from synth.config.tables import SIDES
from synth.config.userfiles import Strict, read_yaml, suggest, validate
from synth.mocap.names import PLACES, WANDS, normalise
from synth.mocap.trial import Trial

IGNORE = "ignore"
PELVIS_FRONT = ("asis", "waist_front")
PELVIS_BACK = ("psis", "waist_back")
FOOT = ("heel", "metatarsal_1", "metatarsal_2", "metatarsal_5", "toe_tip")


class MarkerMap(Strict):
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
    """What a set of landmarks lacks to place the pelvis and both legs."""
    needs = [[f"{side}_{name}" for name in names] for side in SIDES for names in (PELVIS_FRONT, FOOT)]
    needs += [[f"{side}_{joint}_lateral"] for side in SIDES for joint in ("knee", "ankle")]
    needs.append(["sacrum", *(f"{side}_{name}" for side in SIDES for name in PELVIS_BACK)])
    return [names[0] for names in needs if not places.intersection(names)]


def needs_static(trial: Trial) -> bool:
    """Is this a trial of clusters, whose knee and ankle markers were taken off after a static trial?"""
    missing = missing_landmarks(trial.places)
    segments = {WANDS.get(place, place) for place in trial.places}
    bare = all(name.endswith("_lateral") for name in missing) and any("knee" in name for name in missing)
    return bare and segments >= set(WANDS.values())


def placement_problem(trial: Trial, static: Trial | None = None) -> str | None:
    missing = missing_landmarks(trial.places | (static.places if static else set()))
    if not missing and trial.up != "undetermined":
        return None
    missing = missing or ["the pelvis or the feet, by which to tell what is up"]
    rows = "\n".join(
        f"  {json.dumps(m.label, ensure_ascii=False)}: {m.place or ''}".rstrip() for m in trial.markers[:300]
    )
    return (
        f"{trial.path} cannot be placed on a body: no marker was recognised for {', '.join(missing)}.\n"
        "If those markers were worn only in a static trial, pass that file with --static. If they are here under "
        "other names, save this as map.yaml, fill in the landmarks and pass --marker-map map.yaml.\n\n"
        f"markers:\n{rows}"
    )
