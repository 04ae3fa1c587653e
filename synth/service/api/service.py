"""The running service, which the routes share: its store, jobs, tokens and processes for risky work."""

import os
import threading
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from synth.pipeline.job import Job
from synth.processes.worker import Crashed, WorkerProcess
from synth.reporting.errors import SynthError
from synth.service.api.uploads import check_extension, require_uploads
from synth.service.queue.dispatcher import Dispatcher
from synth.service.queue.job_state import JobState
from synth.service.queue.jobstore import ENDED, JobStore, named_uploads
from synth.service.queue.local_copies import LocalCopies
from synth.service.queue.runners import Runner
from synth.service.tokens import clean_token

MOST_WAITING = 16
MOST_ACTIVE_JOBS = 1000


class IsolatedWorker:
    """Runs one call at a time in another process, so that it cannot hang or crash the API."""

    def __init__(self, timeout: float) -> None:
        self._process, self._timeout = WorkerProcess(), timeout
        self._busy, self._waiting = threading.Lock(), threading.BoundedSemaphore(MOST_WAITING)

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not self._waiting.acquire(blocking=False):
            raise HTTPException(429, f"{MOST_WAITING} such requests are waiting already. Try again shortly.")
        try:
            with self._busy:
                return self._process.call(function, *arguments, timeout=self._timeout)
        except Crashed as error:
            raise SynthError(f"That could not be processed: {str(error).splitlines()[-1]}") from None
        finally:
            self._waiting.release()

    def close(self) -> None:
        self._process.close()


class Service:
    """Opens the store and starts its unfinished jobs. It keeps jobs and the uploads that they use in step."""

    def __init__(self, store: JobStore, runner: Runner) -> None:
        settings = store.open()
        self.store = store
        self.token, self.read_token = (
            clean_token(os.environ.get(variable, ""), variable) or settings[name]
            for name, variable in (("token", "SYNTH_TOKEN"), ("read_token", "SYNTH_READ_TOKEN"))
        )
        if self.token == self.read_token:
            raise SynthError("SYNTH_READ_TOKEN must differ from SYNTH_TOKEN, or trainers could read the uploads.")
        self._copies = LocalCopies(store)
        self._copies.watch()
        self._uploads_lock = threading.RLock()  # so that no job is given an upload that is being deleted
        self._uploads_of: dict[str, set[str]] = {}
        self.dispatcher = Dispatcher(store, runner)
        self.parser, self.exporter = IsolatedWorker(300), IsolatedWorker(6 * 3600)

    def submit(self, content: Job) -> JobState:
        """Store a new job and start it."""
        if sum(job.status.state not in ENDED for job in list(self.dispatcher.jobs.values())) >= MOST_ACTIVE_JOBS:
            raise HTTPException(429, f"{MOST_ACTIVE_JOBS} jobs are running already.")
        with self._uploads_lock:
            require_uploads(self.store, content)
            return self.dispatcher.submit(content)

    def resume(self, job: JobState) -> None:
        """Go on with a cancelled or failed job, if it still has its uploads."""
        with self._uploads_lock:
            if job.status.state in ("failed", "cancelled"):
                needed = named_uploads(self.store.submitted(job.status.id).read_json())
                if gone := needed.difference(self.store.list_uploads()):
                    remedy = f"Give its files again with `synth submit --extend {job.status.id}`."
                    raise HTTPException(409, f"The job's upload {min(gone)} has been deleted. {remedy}")
                self.dispatcher.restart(job)

    def extend(self, job: JobState, content: Job) -> None:
        """Replace a job that has ended by one with a higher count or more recordings, and start it."""
        name = job.status.id
        _require_ended(job)
        require_uploads(self.store, content)
        self.exporter(check_extension, self.store, name, content)
        with self._uploads_lock:
            _require_ended(job)
            require_uploads(self.store, content)
            if name not in self.dispatcher.jobs:
                raise HTTPException(404, "The job has been deleted.")
            self.store.save_job(name, content.model_dump(mode="json"))
            self._uploads_of.pop(name, None)
            self.dispatcher.restart(job)

    def jobs_by_upload(self) -> dict[str, list[JobState]]:
        """The jobs that use each upload. Unused uploads are absent."""
        users: dict[str, list[JobState]] = {}
        with self._uploads_lock:
            for name, job in list(self.dispatcher.jobs.items()):
                if name not in self._uploads_of:
                    self._uploads_of[name] = self.store.uploads_of(name)
                for upload in self._uploads_of[name]:
                    users.setdefault(upload, []).append(job)
        return users

    def delete_job(self, job: JobState) -> None:
        """Remove a job, the uploads that no other job uses, and this machine's copies of them."""
        if not self.dispatcher.halt(job):
            cause = self.dispatcher.fault or "Its tasks have not all stopped yet."
            raise HTTPException(409, f"The job is cancelled, but not deleted. {cause} Delete it again shortly.")
        with self.dispatcher.removing(job):
            with self._uploads_lock:
                self.store.remove_uploads(self.store.uploads_of(job.status.id) - self.jobs_by_upload().keys())
                self._uploads_of.pop(job.status.id, None)
            self.store.remove_job(job.status.id)
        self._copies.sweep()

    def delete_upload(self, upload: str) -> None:
        """Remove a recording or a pack that no running job uses, and this machine's copies of it."""
        with self._uploads_lock:
            for job in self.jobs_by_upload().get(upload, []):
                if job.status.state not in ENDED:
                    raise HTTPException(409, f"Job {job.status.id} is using it. Cancel or delete that job first.")
            self.store.remove_uploads([upload])
        self._copies.sweep()

    def close(self) -> None:
        for part in self.dispatcher, self.parser, self.exporter:
            part.close()


def _require_ended(job: JobState) -> None:
    if job.status.state not in ENDED:
        raise HTTPException(409, f"The job is still {job.status.state}. Wait for it, or cancel it, and then extend it.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _job(job: str, service: TheService) -> JobState:
    if job not in service.dispatcher.jobs:
        raise HTTPException(404, "There is no such job. `synth status` lists them.")
    return service.dispatcher.jobs[job]


TheJob = Annotated[JobState, Depends(_job)]
