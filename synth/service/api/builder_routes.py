"""Routes for the full token: uploads, and the life of jobs."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool

from synth.config import userfiles
from synth.mocap import c3d
from synth.packs.unpacking import MAX_PACK_BYTES
from synth.service.api import uploads
from synth.service.api.context import TheJob, TheService, require_builder
from synth.service.queue.jobstore import ENDED, FullStatus

MOST_ACTIVE_JOBS = 1000
router = APIRouter(dependencies=[Depends(require_builder)], tags=["builders"])
Recording = Annotated[str, InPath(pattern=f"^{uploads.RECORDING}$")]


def _body(media_type: str) -> dict[str, Any]:
    return {
        "requestBody": {"required": True, "content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}
    }


@asynccontextmanager
async def _received(request: Request, limit: int, suffix: str = "") -> AsyncIterator[Path]:
    too_large = HTTPException(413, f"That is larger than the limit of {limit // 10**6} MB.")
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    with tempfile.NamedTemporaryFile(suffix=suffix) as file:
        async for chunk in request.stream():
            file.write(chunk)
            if file.tell() > limit:
                raise too_large
        file.flush()
        yield Path(file.name)


@router.post("/recordings", status_code=201, openapi_extra=_body("application/octet-stream"))
async def upload_recording(
    request: Request,
    service: TheService,
    name: Annotated[str, Query(min_length=1, max_length=255)] = "recording.c3d",
    folder: Annotated[
        str, Query(pattern=f"^{uploads.FOLDER}$", description="The same for files that belong together.")
    ] = "0" * 16,
) -> dict[str, str]:
    """Upload a C3D file as the request's body."""
    async with _received(request, c3d.MAX_BYTES) as file:
        return {"id": await run_in_threadpool(uploads.keep_recording, service.store, folder, name, file)}


@router.get("/recordings/{recording:path}")
def examine_recording(recording: Recording, service: TheService) -> dict[str, Any]:
    """How a recording is understood and fitted."""
    if not (service.store.uploads / recording).exists():
        raise HTTPException(404, "There is no such recording.")
    return dict(service.examiner(uploads.examine, service.store, recording))


@router.delete("/recordings/{recording:path}", status_code=204)
def delete_recording(recording: Recording, service: TheService) -> None:
    (service.store.uploads / recording).remove()


@router.post("/packs", status_code=201, openapi_extra=_body("application/zip"))
async def upload_pack(
    request: Request,
    service: TheService,
    name: Annotated[str, Query(pattern=r"^[\w-]{1,40}$")],
    licence: Annotated[str | None, Query(max_length=500)] = None,
) -> dict[str, Any]:
    """Upload a zip file of assets as the request's body. A job lists the returned id under `assets`."""
    async with _received(request, MAX_PACK_BYTES, ".zip") as file:
        return dict(await run_in_threadpool(service.examiner, uploads.keep_pack, service.store, name, licence, file))


@router.post("/jobs", status_code=201, openapi_extra=_body("application/yaml"))
async def submit_job(request: Request, service: TheService) -> FullStatus:
    """Submit a job as JSON or YAML (see /job-schema), with the ids of uploads in place of paths."""
    if sum(job.status.state not in ENDED for job in list(service.dispatcher.jobs.values())) >= MOST_ACTIVE_JOBS:
        raise HTTPException(429, f"{MOST_ACTIVE_JOBS} jobs are running already.")
    async with _received(request, userfiles.MAX_BYTES) as file:
        job = await run_in_threadpool(uploads.accept_job, service.store, file.read_bytes())
    return await run_in_threadpool(service.dispatcher.submit, job)


@router.post("/jobs/{job}/cancel")
def cancel_job(job: TheJob, service: TheService) -> FullStatus:
    service.dispatcher.cancel(job)
    return job.status


@router.post("/jobs/{job}/resume")
def resume_job(job: TheJob, service: TheService) -> FullStatus:
    """Make what a cancelled or failed job still lacks."""
    service.dispatcher.resume(job)
    return job.status


@router.delete("/jobs/{job}", status_code=204)
def delete_job(job: TheJob, service: TheService) -> None:
    """Remove the job and its dataset."""
    service.dispatcher.delete(job)


@router.get("/jobs/{job}/key")
def job_key(job: TheJob, service: TheService) -> dict[str, Any]:
    """The job, and which trial and subject each recording became."""
    key = service.store.workspace(job.status.id).key
    if not key.exists():
        raise HTTPException(409, "The recordings have not been read yet.")
    return dict(key.read_json())
