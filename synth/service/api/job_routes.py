"""Routes that submit, watch, stop and delete jobs."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest

from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.config import userfiles
from synth.mocap.formats import suffixes
from synth.pipeline.job import Job
from synth.scene.presets import preset_names
from synth.service.api.access import ANY_TOKEN, FULL_TOKEN, HasFullToken
from synth.service.api.request_body import described_as, received
from synth.service.api.service import TheJob, TheService
from synth.service.api.uploads import MAX_JSON_BYTES, parse_job
from synth.service.queue.jobstore import FullStatus, Status

router = APIRouter(dependencies=ANY_TOKEN, tags=["jobs"])


def _visible(status: FullStatus, full: bool) -> FullStatus | Status:
    return status if full else Status(**status.model_dump(include=set(Status.model_fields)))


async def _received_job(request: Request) -> Job:
    is_json = request.headers.get("Content-Type", "").startswith("application/json")
    async with received(request, MAX_JSON_BYTES if is_json else userfiles.MAX_BYTES) as file:
        return await run_in_threadpool(parse_job, file.read_bytes(), is_json)


@router.get("/about")
async def about(full: HasFullToken) -> dict[str, Any]:
    """Whether this token may build datasets, and the scenes, skeletons and kinds of recording to choose from."""
    return {"builder": full, "scenes": preset_names(), "skeletons": list(KEYPOINT_SETS), "suffixes": suffixes()}


@router.get("/job-schema")
def job_schema() -> dict[str, Any]:
    """The JSON schema of a job."""
    return Job.model_json_schema()


@router.get("/jobs")
async def list_jobs(service: TheService, full: HasFullToken) -> list[FullStatus | Status]:
    """The status of every job."""
    return [_visible(service.dispatcher.status(job), full) for job in list(service.dispatcher.jobs.values())]


@router.get("/jobs/{job}")
async def job_status(job: TheJob, service: TheService, full: HasFullToken) -> FullStatus | Status:
    """A job's progress and, for the full token, its messages."""
    return _visible(service.dispatcher.status(job), full)


@router.post("/jobs", status_code=201, dependencies=FULL_TOKEN, openapi_extra=described_as("application/yaml"))
async def submit_job(request: Request, service: TheService) -> FullStatus:
    """Submit a job as JSON or YAML (see /job-schema), with the ids of uploads in place of paths."""
    return service.dispatcher.status(await run_in_threadpool(service.submit, await _received_job(request)))


@router.post("/jobs/{job}/extend", dependencies=FULL_TOKEN, openapi_extra=described_as("application/yaml"))
async def extend_job(job: TheJob, request: Request, service: TheService) -> FullStatus:
    """Grow the dataset of a job that has ended. The body is the whole job, with a higher count or more recordings."""
    await run_in_threadpool(service.extend, job, await _received_job(request))
    return service.dispatcher.status(job)


@router.post("/jobs/{job}/cancel", dependencies=FULL_TOKEN)
def cancel_job(job: TheJob, service: TheService) -> FullStatus:
    """Stop a job, and keep what it has made."""
    service.dispatcher.cancel(job)
    return service.dispatcher.status(job)


@router.post("/jobs/{job}/resume", dependencies=FULL_TOKEN)
def resume_job(job: TheJob, service: TheService) -> FullStatus:
    """Make what a cancelled or failed job still lacks."""
    service.resume(job)
    return service.dispatcher.status(job)


@router.delete("/jobs/{job}", status_code=204, dependencies=FULL_TOKEN)
def delete_job(job: TheJob, service: TheService) -> None:
    """Remove the job, its dataset and key, and the uploads that no other job uses."""
    service.delete_job(job)


@router.get("/jobs/{job}/key", dependencies=FULL_TOKEN)
def job_key(job: TheJob, service: TheService) -> dict[str, Any]:
    """The job, and which trial and subject each recording became."""
    key = service.store.workspace(job.status.id).key
    if not key.exists():
        raise HTTPException(409, "The recordings have not been read yet.")
    return dict(key.read_json())


@router.get("/metrics")
async def metrics(service: TheService) -> Response:
    """For Prometheus."""
    registry = CollectorRegistry()
    jobs = Gauge("synth_jobs", "Jobs, by state", ["state"], registry=registry)
    images = Gauge("synth_images", "Images made for the jobs that are in the store", registry=registry)
    tasks = Counter("synth_tasks", "Tasks that have ended since the start", ["step", "outcome"], registry=registry)
    for job in list(service.dispatcher.jobs.values()):
        jobs.labels(job.status.state).inc()
        images.inc(job.status.images_done)
    for labels, count in list(service.dispatcher.outcomes.items()):
        tasks.labels(*labels).inc(count)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
