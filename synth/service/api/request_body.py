"""Receives a request's body into temporary files, up to a limit."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from synth.config import userfiles
from synth.pipeline.job import Job
from synth.service.api.uploads import MAX_JSON_BYTES, parse_job

MOST_FILES = 100
JOB_EXAMPLE = {
    "name": "Walking, with occluders",
    "recordings": [{"path": "0000000000000000/cfa69e35d4c0_walk.c3d", "subject": "first"}],
    "count": 1000,
    "seed": 7,
    "scene": "default",
    "hard_cases": {"occluder": 0.5},
    "truth": ["depth"],
}
_JOB = {"schema": {"$ref": "#/components/schemas/Job"}, "example": JOB_EXAMPLE}
_BINARY = {"type": "string", "format": "binary"}
_FILES = {"schema": {"type": "object", "properties": {"files": {"type": "array", "items": _BINARY}}}}
JOB_BODY = {"requestBody": {"required": True, "content": {"application/json": _JOB, "application/yaml": _JOB}}}
FILES_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": _FILES}}}


def described_as(media_type: str) -> dict[str, Any]:
    """The OpenAPI description of a body that a route reads itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": _BINARY}}}}


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"That is larger than the limit of {limit // 10**6} MB.")


def _no_room(error: OSError) -> HTTPException:
    return HTTPException(507, f"The service's temporary folder cannot be used: {error.strerror}.")


@asynccontextmanager
async def received(request: Request, limit: int, suffix: str = "") -> AsyncIterator[Path]:
    """The body as a file that lasts as long as the block. `limit` is in bytes."""
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise _too_large(limit)
    with ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="synth-")), f"upload{suffix}")
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
                    if file.tell() > limit:
                        raise _too_large(limit)
        except OSError as error:
            raise _no_room(error) from None
        yield path


@asynccontextmanager
async def received_files(request: Request, limit: int) -> AsyncIterator[Path]:
    """A multipart body's `files`, in a folder that lasts as long as the block. A name may have folders in it."""
    if "Content-Length" not in request.headers:
        raise HTTPException(411, "Send the files with a Content-Length.")
    if int(request.headers["Content-Length"]) > limit:
        raise _too_large(limit)
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="synth-")))
            async with request.form(max_files=MOST_FILES) as form:
                for file in (each for each in form.getlist("files") if isinstance(each, UploadFile)):
                    if not re.fullmatch(r"([^./\0][^/\0]{0,120}(/|$)){1,6}", name := file.filename or ""):
                        raise HTTPException(422, f"'{name[:200]}' cannot be the name of a file here. Rename it.")
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("xb") as target:
                        await run_in_threadpool(shutil.copyfileobj, file.file, target)
        except (FileExistsError, NotADirectoryError):
            raise HTTPException(422, f"Two of the files are called {name}.") from None
        except OSError as error:
            raise _no_room(error) from None
        if not any(folder.iterdir()):
            raise HTTPException(422, "Send at least one file, in the form's field `files`.")
        yield folder


async def received_job(request: Request) -> Job:
    """The job in the body, as JSON or YAML."""
    is_json = request.headers.get("Content-Type", "").startswith("application/json")
    async with received(request, MAX_JSON_BYTES if is_json else userfiles.MAX_BYTES) as file:
        return await run_in_threadpool(parse_job, file.read_bytes(), is_json)
