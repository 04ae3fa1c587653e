"""Receives a request's body into a temporary file, up to a limit."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request


def described_as(media_type: str) -> dict[str, Any]:
    """The OpenAPI description of a body that a route reads itself."""
    return {
        "requestBody": {"required": True, "content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}
    }


@asynccontextmanager
async def received(request: Request, limit: int, suffix: str = "") -> AsyncIterator[Path]:
    """The body as a file that lasts as long as the block. `limit` is in bytes."""
    too_large = HTTPException(413, f"That is larger than the limit of {limit // 10**6} MB.")
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    with ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="synth-")), f"upload{suffix}")
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
                    if file.tell() > limit:
                        raise too_large
        except OSError as error:
            raise HTTPException(507, f"The service's temporary folder cannot be used: {error.strerror}.") from None
        yield path
