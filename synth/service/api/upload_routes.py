"""Routes for recordings and asset packs. They need the full token."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from synth.mocap.formats import MAX_BYTES
from synth.packs.library import INDEX
from synth.packs.unpacking import MAX_PACK_BYTES
from synth.service.api import uploads
from synth.service.api.access import FULL_TOKEN
from synth.service.api.request_body import FILES_BODY, described_as, received, received_files
from synth.service.api.service import Service, TheService
from synth.service.queue.jobstore import FOLDER, PACK, RECORDING, is_pack, upload_name

router = APIRouter(dependencies=FULL_TOKEN, tags=["uploads"])
FolderId = Annotated[str, Query(pattern=f"^{FOLDER}$", description="The same for files that belong together.")]
RecordingId = Annotated[str, Path(pattern=f"^{RECORDING}$")]


class Upload(BaseModel):
    """A recording or an asset pack in the store."""

    id: str
    name: str
    jobs: list[str] = Field(description="The jobs that use it. It is deleted with the last of them.")


def _listed(service: Service, names: dict[str, str]) -> list[Upload]:
    users = service.jobs_by_upload()
    return [
        Upload(id=upload, name=name, jobs=[job.status.id for job in users.get(upload, [])])
        for upload, name in names.items()
    ]


@router.post("/recordings", status_code=201, openapi_extra=described_as("application/octet-stream"))
async def upload_recording(
    request: Request,
    service: TheService,
    name: Annotated[str, Query(min_length=1, max_length=255)] = "recording.c3d",
    folder: FolderId = "0" * 16,
) -> dict[str, str]:
    """Upload a recording, in any format that `synth inspect` reads, as the request's body."""
    async with received(request, MAX_BYTES) as file:
        return {"id": await run_in_threadpool(uploads.store_recording, service.store, folder, name, file)}


@router.get("/recordings")
def list_recordings(service: TheService) -> list[Upload]:
    """Every uploaded recording."""
    return _listed(service, {each: upload_name(each) for each in service.store.list_uploads() if not is_pack(each)})


@router.get("/recordings/{recording:path}")
def inspect_recording(recording: RecordingId, service: TheService) -> dict[str, Any]:
    """How a recording is understood and fitted, with each person's verdict and warnings."""
    if not (service.store.uploads / recording).exists():
        raise HTTPException(404, "There is no such recording.")
    return dict(service.parser(uploads.inspect_recording, service.store, recording))


@router.delete("/recordings/{recording:path}", status_code=204)
def delete_recording(recording: RecordingId, service: TheService) -> None:
    """Remove a recording, if it is still there, and every machine's copy and cached fit of it."""
    service.delete_upload(recording)


@router.post("/packs", status_code=201, openapi_extra=described_as("application/zip"))
async def upload_pack(
    request: Request,
    service: TheService,
    name: Annotated[str | None, Query(pattern=r"^[\w-]{1,40}$", description="Datasets publish it.")] = None,
    licence: Annotated[str | None, Query(max_length=500)] = None,
) -> dict[str, Any]:
    """Upload a zip file of assets as the request's body. A job lists the returned id under `assets`."""
    async with received(request, MAX_PACK_BYTES, ".zip") as file:
        return dict(await run_in_threadpool(service.parser, uploads.store_pack, service.store, name, licence, file))


@router.post("/plates", status_code=201, openapi_extra=FILES_BODY)
async def upload_plates(request: Request, service: TheService) -> dict[str, Any]:
    """Make a pack from a picture or video from each camera. Only the rooms are kept, with any people painted out.

    The cameras are a further file: `calibration.json` with a job's `calibration` key, or `cameras.yaml`. A job lists
    the returned `id` under `assets`, and takes the returned `calibration`.
    """
    async with received_files(request, MAX_PACK_BYTES) as folder:
        return dict(await run_in_threadpool(service.exporter, uploads.store_plates, service.store, folder))


@router.get("/packs")
def list_packs(service: TheService) -> list[Upload]:
    """Every uploaded asset pack. One whose upload broke off has no name."""
    indexes = {each: service.store.pack(each) / INDEX for each in service.store.list_uploads() if is_pack(each)}
    return _listed(service, {each: file.read_json()["name"] if file.exists() else "" for each, file in indexes.items()})


@router.delete("/packs/{pack}", status_code=204)
def delete_pack(pack: Annotated[str, Path(pattern=f"^{PACK}$")], service: TheService) -> None:
    """Remove an asset pack, if it is still there, and every machine's copy of it."""
    service.delete_upload(pack)
