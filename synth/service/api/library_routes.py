"""Routes for the library of recordings. They need the full token."""

from typing import Any

from fastapi import APIRouter, HTTPException

from synth.service.api.access import FULL_TOKEN
from synth.service.api.library import LibraryEntry, Notes
from synth.service.api.service import TheService
from synth.service.api.upload_routes import RecordingId

router = APIRouter(dependencies=FULL_TOKEN, tags=["library"])


@router.get("/library")
def library(service: TheService) -> list[LibraryEntry]:
    """Every recording, with its notes, static trial and verdict. Ask again until each one's `state` is `ready`."""
    return service.library.entries()


@router.get("/library/{recording:path}")
def findings(recording: RecordingId, service: TheService) -> dict[str, Any]:
    """As `GET /recordings/ID`, but with the recording's static trial and marker map."""
    if (found := service.library.findings(recording)) is None:
        raise HTTPException(404, "That recording has not been fitted yet, or has been deleted.")
    return found


@router.patch("/library/{recording:path}", status_code=204)
def change_notes(recording: RecordingId, notes: Notes, service: TheService) -> None:
    """Replace the notes that the body names. A null removes one."""
    service.library.change(recording, notes.model_dump(exclude_unset=True))
