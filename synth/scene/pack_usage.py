"""Which of a job's asset packs can appear in its images."""

from collections.abc import Mapping
from typing import Any

from synth.packs.library import CHECKED
from synth.scene.settings import RenderSettings


def usable_packs(
    settings: RenderSettings, body: str, indexes: Mapping[str, Mapping[str, Any]]
) -> tuple[list[str], list[str]]:
    """The names of the packs that a job draws on and must credit, and a note on each pack that it cannot use in full.

    `body` names the body model, and `indexes` holds each pack's index under the name that the job gives it.
    """
    reasons = _unusable_kinds(settings, body)
    if not settings.scene.calibration or settings.scene.rig:
        reasons["plates"] = "the calibration of their cameras, and no rig"
    elif any("plates" in index["assets"].values() for index in indexes.values()):
        reasons |= dict.fromkeys(("panoramas", "photos", "textures"), "a job without plates")
    names, notes = [], []
    for name, index in indexes.items():
        kinds = set(index["assets"].values())
        why = "; ".join(f"its {kind} need {reason}" for kind, reason in reasons.items() if kind in kinds)
        if kinds <= reasons.keys():
            notes.append(f"The asset pack '{name}' is not used or credited: {why}.")
            continue
        names.append(name)
        if "photos" in kinds - reasons.keys() and not index.get(CHECKED):
            notes.append(f"Photographs of people in the asset pack '{name}' are left out. Add it again to see which.")
        if why:
            notes.append(f"The asset pack '{name}' is used only in part: {why}.")
    return names, notes


def _unusable_kinds(settings: RenderSettings, body: str) -> dict[str, str]:
    """What the job lacks for each kind of asset that `places`, `furnishing` and `characters` would never draw."""
    places = settings.scene.places
    reasons: dict[str, str] = {}
    if all(place.walls for place in places):
        reasons |= dict.fromkeys(("panoramas", "photos"), "an outdoor place")
    if not settings.hard_cases.occluder and not any(place.furniture for place in places):
        reasons["props"] = "a furnished place or occluders"
    if not settings.scene.skirts or settings.hard_cases.baggy == 1:
        reasons["clothes"] = "a scene that allows skirts, and people who are not all in baggy clothes"
    if body != "anny":
        reasons |= dict.fromkeys(("clothes", "shoes", "hair", "skins"), "the body model anny")
    return reasons
