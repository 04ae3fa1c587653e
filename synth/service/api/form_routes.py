"""Routes that help to write a job: its schema, files to load and save, and a sample with an estimate."""

from statistics import fmean
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset.formats import FORMATS
from synth.mocap.formats import suffixes
from synth.mocap.marker_map import IGNORE
from synth.mocap.names import PLACES
from synth.pipeline.job import Job
from synth.scene.presets import load_preset, preset_names
from synth.service.api.access import ANY_TOKEN, FULL_TOKEN, HasFullToken
from synth.service.api.job_files import job_file_text, read_part
from synth.service.api.request_body import FILES_BODY, JOB_BODY, received_files, received_job
from synth.service.api.service import TheJob, TheService
from synth.service.api.upload_routes import list_packs
from synth.service.queue.job_kinds import DatasetState
from synth.service.queue.jobstore import FullStatus

MAX_PART_BYTES = 32 * 10**6
router = APIRouter(dependencies=ANY_TOKEN, tags=["writing a job"])


class Pace(BaseModel):
    """A job of N images takes about N × seconds_per_image / workers, while no other job shares the workers."""

    seconds_per_image: float = Field(description="On one worker: the mean of the job's latest 200 images.")
    workers: int


@router.get("/about")
def about(full: HasFullToken) -> dict[str, Any]:
    """Whether this token may build datasets, and the scenes, skeletons and other names to choose from."""
    return {
        "builder": full,
        "scenes": preset_names(),
        "hard_cases": {name: load_preset(name).hard_cases for name in preset_names()},
        "skeletons": list(KEYPOINT_SETS),
        "formats": FORMATS,
        "suffixes": suffixes(),
        "marker_places": [IGNORE, *sorted(PLACES)],
    }


@router.get("/job-schema")
def job_schema() -> dict[str, Any]:
    """The JSON schema of a job."""
    return Job.model_json_schema()


@router.post("/parse/{kind}", dependencies=FULL_TOKEN, openapi_extra=FILES_BODY)
async def parse(
    kind: Literal["job", "scene", "marker-map", "calibration"], request: Request, service: TheService
) -> Any:
    """Turn a file, or a calibration's files, into the JSON that a job holds in its place. Nothing is stored."""
    async with received_files(request, MAX_PART_BYTES) as folder:
        library = await run_in_threadpool(service.library.names) if kind == "job" else {}
        return await run_in_threadpool(service.parser, read_part, kind, folder, library)


@router.post("/job-file", dependencies=FULL_TOKEN, response_class=Response)
def job_file(job: Annotated[dict[str, Any], Body()], service: TheService) -> Response:
    """A job as a YAML file for `synth generate`, with its uploads' names in place of their ids."""
    names = service.library.names() | {each.id: each.name for each in list_packs(service)}
    return Response(job_file_text(job, names), media_type="application/yaml")


@router.post("/samples", status_code=201, dependencies=FULL_TOKEN, openapi_extra=JOB_BODY)
async def submit_sample(request: Request, service: TheService) -> FullStatus:
    """Render eight images of a job. A sample is watched like a job, but not listed. The latest eight are kept."""
    return service.dispatcher.status(await run_in_threadpool(service.sample, await received_job(request)))


@router.get("/jobs/{job}/pace")
def pace(job: TheJob, service: TheService) -> Pace:
    """How quickly a job or a sample has been rendered since the service started."""
    if not isinstance(job, DatasetState) or not job.image_seconds:
        raise HTTPException(409, "No image of that job has been timed yet.")
    return Pace(seconds_per_image=fmean(job.image_seconds.copy()), workers=service.dispatcher.workers())
