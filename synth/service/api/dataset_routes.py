"""Routes that show a job's images and send its dataset. Either token will do."""

import re
from bisect import bisect_left
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query
from fastapi.responses import StreamingResponse

from synth.dataset import drawing
from synth.dataset.formats import ExportFormat
from synth.dataset.layout import image_path
from synth.reporting.pages import data_url
from synth.service.api.access import ANY_TOKEN, require_signature_or_token, sign
from synth.service.api.archives import find_archive, make_export
from synth.service.api.service import TheJob, TheService

router = APIRouter(tags=["datasets"])


@router.get("/jobs/{job}/previews", dependencies=ANY_TOKEN)
def previews(
    job: TheJob,
    service: TheService,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=1, le=48)] = 12,
) -> list[dict[str, Any]]:
    """Images with their labels drawn, also while the job runs: those that are ready, after the first `start` ids."""
    workspace, shown = service.store.workspace(job.status.id), []
    shards, ready = workspace.shards, sorted(workspace.shards.finished())
    first = bisect_left(ready, start + 1, key=lambda shard: max(e["image"]["id"] for e in shards.entries([shard])))
    for entry in islice((entry for entry in shards.entries(ready[first:]) if entry["image"]["id"] > start), count):
        path = image_path(entry["split"], entry["image"])
        picture = drawing.labelled((workspace.dataset / path).read(), entry["annotations"], (560, 560))
        shown.append(
            {"path": path, "conditions": entry["image"]["conditions"], "picture": data_url(drawing.encode(picture, 85))}
        )
    return shown


@router.get("/jobs/{job}/signature", dependencies=ANY_TOKEN)
async def download_signature(job: TheJob, service: TheService) -> dict[str, str]:
    """Stands in for the token in links to this job's archive, for a day."""
    return {"signature": sign(service, job.status.id)}


@router.get("/jobs/{job}/archive", dependencies=[Depends(require_signature_or_token)])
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
