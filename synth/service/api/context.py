"""What the API's routes share: the jobs, the tokens, and a process for risky work."""

import hmac
import os
import threading
import time
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synth.processes.worker import Crashed, WorkerProcess
from synth.reporting.errors import SynthError
from synth.service.queue.dispatcher import Dispatcher
from synth.service.queue.job_state import JobState
from synth.service.queue.jobstore import JobStore
from synth.service.queue.runners import Runner

MOST_WAITING = 16
LINK_SECONDS = 24 * 3600


class IsolatedWorker:
    """Runs one piece of work at a time in another process, so that it cannot hang or crash the API."""

    def __init__(self, patience: float) -> None:
        self._child, self._patience = WorkerProcess(), patience
        self._turn, self._places = threading.Lock(), threading.BoundedSemaphore(MOST_WAITING)

    def __call__(self, work: Callable[..., Any], *arguments: Any) -> Any:
        if not self._places.acquire(blocking=False):
            raise HTTPException(429, f"{MOST_WAITING} such requests are waiting already. Try again shortly.")
        try:
            with self._turn:
                return self._child.call(work, *arguments, timeout=self._patience)
        except Crashed as error:
            raise SynthError(f"That could not be processed: {str(error).splitlines()[-1]}") from None
        finally:
            self._places.release()

    def close(self) -> None:
        self._child.close()


class Service:
    def __init__(self, store: JobStore, runner: Runner) -> None:
        settings = store.open()
        self.store = store
        self.token = os.environ.get("SYNTH_TOKEN") or settings["token"]
        self.read_token = os.environ.get("SYNTH_READ_TOKEN") or settings["read_token"]
        if self.token == self.read_token:
            raise SynthError("SYNTH_READ_TOKEN must differ from SYNTH_TOKEN, or trainers could read the uploads.")
        self.dispatcher = Dispatcher(store, runner)
        self.examiner, self.exporter = IsolatedWorker(300), IsolatedWorker(6 * 3600)

    def sign(self, job: str, expires: int) -> str:
        """Lets a plain link, which can carry no header, download one job's archives for a while."""
        return f"{expires}.{hmac.digest(self.read_token.encode(), f'{job}.{expires}'.encode(), 'sha256').hex()}"

    def is_signed(self, job: str, signature: str) -> bool:
        expires = signature.partition(".")[0]
        fresh = expires.isascii() and expires.isdecimal() and len(expires) < 12 and int(expires) > time.time()
        return fresh and hmac.compare_digest(signature.encode(), self.sign(job, int(expires)).encode())

    def close(self) -> None:
        for part in self.dispatcher, self.examiner, self.exporter:
            part.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def is_builder(service: TheService, bearer: Bearer) -> bool:
    """True for the full token and false for the read-only one. Any other is refused."""
    given = bearer.credentials.encode() if bearer else b""
    full, reading = (hmac.compare_digest(given, token.encode()) for token in (service.token, service.read_token))
    if not (full or reading):
        raise HTTPException(
            401,
            "A valid token is needed. `synth serve` prints them; set SYNTH_TOKEN to one.",
            {"WWW-Authenticate": "Bearer"},
        )
    return full


IsBuilder = Annotated[bool, Depends(is_builder)]


async def require_builder(builder: IsBuilder) -> None:
    if not builder:
        raise HTTPException(403, "The read-only token can only watch jobs and download datasets.")


async def find_job(job: str, service: TheService) -> JobState:
    if job not in service.dispatcher.jobs:
        raise HTTPException(404, "There is no such job. `synth status` lists them.")
    return service.dispatcher.jobs[job]


TheJob = Annotated[JobState, Depends(find_job)]
