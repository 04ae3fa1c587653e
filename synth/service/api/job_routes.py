"""Routes that submit, watch, stop and delete jobs."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest
from pydantic import Field

from synth.config.userfiles import Strict
from synth.pipeline.job import Job
from synth.service.api.access import ANY_TOKEN, FULL_TOKEN, HasFullToken
from synth.service.api.job_files import form_settings
from synth.service.api.request_body import JOB_BODY, received_job
from synth.service.api.service import TheDataset, TheJob, TheService
from synth.service.queue.jobstore import FullStatus, Status, reaching_store
from synth.service.queue.training import Training

router = APIRouter(dependencies=ANY_TOKEN, tags=["jobs"])


class Naming(Strict):
    """What a job is called. Both tokens see it."""

    name: Annotated[str, Field(max_length=80)]
    description: Annotated[str, Field(max_length=2000)] = ""


def _visible(status: FullStatus, full: bool) -> FullStatus | Status:
    return status if full else Status(**status.model_dump(include=set(Status.model_fields)))


@router.get("/jobs")
async def list_jobs(service: TheService, full: HasFullToken) -> list[FullStatus | Status]:
    """The status of every job."""
    return [_visible(service.dispatcher.status(job), full) for job in service.jobs("dataset", "training")]


@router.get("/jobs/{job}")
async def job_status(job: TheJob, service: TheService, full: HasFullToken) -> FullStatus | Status:
    """A job's progress and, for the full token, its messages."""
    return _visible(service.dispatcher.status(job), full)


@router.post("/jobs", status_code=201, dependencies=FULL_TOKEN, openapi_extra=JOB_BODY)
async def submit_job(request: Request, service: TheService) -> FullStatus:
    """Submit a job as JSON or YAML (see /job-schema), with the ids of uploads in place of paths."""
    return service.dispatcher.status(await run_in_threadpool(service.submit, await received_job(request)))


@router.post("/jobs/{job}/extend", dependencies=FULL_TOKEN, openapi_extra=JOB_BODY)
async def extend_job(job: TheDataset, request: Request, service: TheService) -> FullStatus:
    """Grow the dataset of a job that has ended. The body is the whole job, with a higher count or more recordings."""
    await run_in_threadpool(service.extend, job, await received_job(request))
    return service.dispatcher.status(job)


@router.patch("/jobs/{job}", dependencies=FULL_TOKEN)
def rename_job(job: TheJob, naming: Naming, service: TheService) -> FullStatus:
    """Replace a job's name and description."""
    service.dispatcher.rename(job, naming.name, naming.description)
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
def delete_job(job: TheJob, service: TheService, keep_uploads: bool = False) -> None:
    """Remove the job, all that it has made and, unless they are kept, the uploads that no other job uses."""
    service.delete_job(job, keep_uploads)


@router.get("/jobs/{job}/settings")
def job_settings(job: TheJob, service: TheService) -> dict[str, Any]:
    """The settings that a dataset or a model is made with, without those that name files."""
    if job.status.kind == "training":
        return Training.read(service.store.training(job.status.id)).model_dump(exclude={"name", "description"})
    settings = form_settings(Job(**submitted_job(job, service)))
    return {key: value for key, value in settings.items() if key != "assets"}


@router.get("/jobs/{job}/submitted", dependencies=FULL_TOKEN)
def submitted_job(job: TheDataset, service: TheService) -> dict[str, Any]:
    """The whole job as it was last submitted, which is what an extension starts from."""
    with reaching_store():
        return dict(service.store.submitted(job.status.id).read_json())


@router.get("/jobs/{job}/key", dependencies=FULL_TOKEN)
def job_key(job: TheDataset, service: TheService) -> dict[str, Any]:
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
    for job in service.jobs("dataset", "training"):
        jobs.labels(job.status.state).inc()
        images.inc(job.status.images_done)
    for labels, count in list(service.dispatcher.outcomes.items()):
        tasks.labels(*labels).inc(count)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
