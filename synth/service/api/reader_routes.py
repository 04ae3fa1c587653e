"""Routes for either token: watching jobs, browsing their images and downloading."""

import re
import time
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest

from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.config.choices import ExportFormat
from synth.dataset import drawing
from synth.dataset.layout import image_path
from synth.pipeline.job import Job
from synth.reporting.pages import data_url
from synth.scene.presets import preset_names
from synth.service.api.archives import find_archive, make_export
from synth.service.api.context import LINK_SECONDS, Bearer, IsBuilder, TheJob, TheService, is_builder
from synth.service.queue.jobstore import FullStatus, Status

router = APIRouter(dependencies=[Depends(is_builder)], tags=["readers"])
downloads = APIRouter(tags=["readers"])


def _visible(status: FullStatus, builder: bool) -> FullStatus | Status:
    return status if builder else Status(**status.model_dump(include=set(Status.model_fields)))


@router.get("/about")
async def about(builder: IsBuilder) -> dict[str, Any]:
    return {"builder": builder, "scenes": preset_names(), "skeletons": list(KEYPOINT_SETS)}


@router.get("/job-schema")
def job_schema() -> dict[str, Any]:
    return Job.model_json_schema()


@router.get("/jobs")
async def list_jobs(service: TheService, builder: IsBuilder) -> list[FullStatus | Status]:
    return [_visible(job.status, builder) for job in list(service.dispatcher.jobs.values())]


@router.get("/jobs/{job}")
async def job_status(job: TheJob, builder: IsBuilder) -> FullStatus | Status:
    return _visible(job.status, builder)


@router.get("/jobs/{job}/previews")
def previews(
    job: TheJob,
    service: TheService,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=1, le=48)] = 12,
) -> list[dict[str, Any]]:
    """Images that are ready, with their labels drawn, also while the job runs."""
    workspace, shown = service.store.workspace(job.status.id), []
    ready = sorted(workspace.shards.finished())
    size = len(list(workspace.shards.entries(ready[:1]))) or 1
    for entry in islice(workspace.shards.entries(ready[start // size :]), start % size, start % size + count):
        path = image_path(entry["split"], entry["image"])
        picture = drawing.labelled((workspace.dataset / path).read(), entry["annotations"], (560, 560))
        shown.append(
            {"path": path, "conditions": entry["image"]["conditions"], "picture": data_url(drawing.encode(picture, 85))}
        )
    return shown


@router.get("/jobs/{job}/signature")
async def download_signature(job: TheJob, service: TheService) -> dict[str, str]:
    """Stands in for the token in links to this job's archive, for a day."""
    return {"signature": service.sign(job.status.id, int(time.time()) + LINK_SECONDS)}


async def _may_download(job: str, service: TheService, bearer: Bearer, signature: str = "") -> None:
    if not service.is_signed(job, signature):
        await is_builder(service, bearer)


@downloads.get("/jobs/{job}/archive", dependencies=[Depends(_may_download)])
def archive(
    job: TheJob,
    service: TheService,
    format: ExportFormat | None = None,
    skeleton: Annotated[str, Query(max_length=2000)] = "coco",
    occluded: Annotated[str, Query(max_length=100)] = "keep",
    range: Annotated[str, Header()] = "",
    if_range: Annotated[str | None, Header()] = None,
) -> StreamingResponse:
    """The dataset or, with any option, an export, as a tar file with checksums.sha256 in it. It honours Range."""
    status = job.status
    if status.state != "finished":
        raise HTTPException(409, f"The job is {status.state}, not finished. `synth download --wait` waits for it.")
    if format is None and (skeleton, occluded) != ("coco", "keep"):
        format = "coco"
    found = find_archive(service.store, status.id, format, skeleton, occluded)
    if format and not found.manifest.exists():
        service.exporter(make_export, service.store, status.id, format, skeleton, occluded)
    start, stop = 0, found.size
    headers = {
        "Accept-Ranges": "bytes",
        "ETag": found.tag,
        "Content-Disposition": f'attachment; filename="{status.id}-{format or "dataset"}.tar"',
    }
    if (asked := re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", range, re.ASCII)) and if_range in (None, found.tag):
        start, stop = int(asked[1]), min(int(asked[2] or stop) + 1, stop)
        if start >= stop:
            raise HTTPException(416, "That range is past the end.", {"Content-Range": f"bytes */{found.size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{found.size}"
    code = 206 if "Content-Range" in headers else 200
    return StreamingResponse(
        found.stream(start, stop), code, headers | {"Content-Length": str(stop - start)}, "application/x-tar"
    )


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
