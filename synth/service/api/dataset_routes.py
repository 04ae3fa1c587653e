"""Routes that send a job's dataset or model, whole or a file at a time. Either token will do."""

import mimetypes
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query
from fastapi.responses import StreamingResponse
from markdown_it import MarkdownIt

from synth.dataset import drawing
from synth.dataset.formats import ExportFormat
from synth.dataset.layout import image_path
from synth.reporting.pages import data_url
from synth.service.api.access import ANY_TOKEN, require_signature_or_token, sign
from synth.service.api.archives import CHUNK, archive_name, find_archive, make_export
from synth.service.api.service import Service, TheDataset, TheJob, TheService
from synth.service.queue.jobstore import Status, reaching_store
from synth.storage.store import Store

router = APIRouter(tags=["downloads"])
FILE = r"^([\w-][\w.-]*/)*[\w-][\w.-]*$"
"""No part begins with a dot, which keeps out `..` and the dataset's working files."""
_MARKDOWN = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])


@router.get("/jobs/{job}/previews", dependencies=ANY_TOKEN)
def previews(
    job: TheDataset,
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
        picture = drawing.labelled(
            (workspace.dataset / path).read(), entry["annotations"], (560, 560), record=entry["image"]
        )
        shown.append(
            {"path": path, "conditions": entry["image"]["conditions"], "picture": data_url(drawing.encode(picture, 85))}
        )
    return shown


@router.get("/jobs/{job}/signature", dependencies=ANY_TOKEN)
async def download_signature(job: TheJob, service: TheService) -> dict[str, str]:
    """Stands in for the token in links to this job's archive and files, for a day."""
    return {"signature": sign(service, job.status.id)}


def _published(service: Service, job: Status) -> Store:
    return service.store.training(job.id).model if job.kind == "training" else service.store.workspace(job.id).dataset


@router.get("/jobs/{job}/files/{path:path}", dependencies=[Depends(require_signature_or_token)])
def file(
    job: TheJob, service: TheService, path: Annotated[str, Path(pattern=FILE, max_length=200)]
) -> StreamingResponse:
    """One file of the dataset or the model, such as `images/train/00000001.jpg` or `model.onnx`."""
    try:
        with reaching_store():
            stream = (_published(service, job.status) / path).open()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise HTTPException(404, "The job has no such file.") from None

    def blocks() -> Iterator[bytes]:
        with stream:
            yield from iter(lambda: stream.read(CHUNK), b"")

    headers = {"Content-Security-Policy": "sandbox", "X-Content-Type-Options": "nosniff"}
    headers |= {"Cache-Control": "private, max-age=3600"} if path.startswith("images/") else {}
    return StreamingResponse(blocks(), 200, headers, mimetypes.guess_type(path)[0] or "application/octet-stream")


@router.get("/jobs/{job}/card", dependencies=ANY_TOKEN)
def card(job: TheJob, service: TheService) -> dict[str, str]:
    """The dataset's or the model's README as `html`, without its title and pictures. Links and tags stay text."""
    if job.status.state != "finished":
        raise HTTPException(409, "The card is written when the job finishes.")
    with reaching_store():
        text = re.sub(r"^(# |!\[).*", "", (_published(service, job.status) / "README.md").read().decode(), flags=re.M)
    return {"html": _MARKDOWN.render(text)}


@router.get("/jobs/{job}/archive", dependencies=[Depends(require_signature_or_token)])
def archive(
    job: TheJob,
    service: TheService,
    format: ExportFormat | None = None,
    skeleton: Annotated[str, Query(max_length=2000)] = "coco",
    occluded: Annotated[str, Query(max_length=100)] = "keep",
    folder: Annotated[bool, Query(description="Put the files in a top folder, named like the archive.")] = False,
    range: Annotated[str, Header()] = "",
    if_range: Annotated[str | None, Header()] = None,
) -> StreamingResponse:
    """The dataset, an export of it or the model, as a tar file with checksums.sha256 in it. It honours Range."""
    status = job.status
    if status.state != "finished":
        raise HTTPException(409, f"The job is {status.state}, not finished. `synth download --wait` waits for it.")
    if format is None and (skeleton, occluded) != ("coco", "keep"):
        format = "coco"
    name = archive_name(status, format, skeleton, occluded)
    found = replace(find_archive(service.store, status, format, skeleton, occluded), folder=f"{name}/" * folder)
    if format and not found.manifest.exists():
        service.exporter(make_export, service.store, status, format, skeleton, occluded)
    start, stop = 0, found.size
    headers = {
        "Accept-Ranges": "bytes",
        "ETag": found.tag,
        "Content-Disposition": f'attachment; filename="{name}.tar"',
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
