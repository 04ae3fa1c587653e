"""The running service, which the routes share: its store, jobs, tokens and processes for risky work."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from synth.config.userfiles import suggest
from synth.pipeline.job import Job
from synth.processes.worker import Crashed, WorkerProcess
from synth.reporting.errors import SynthError
from synth.scene.settings import Splits
from synth.service.api.library import Library
from synth.service.api.uploads import check_extension, require_uploads
from synth.service.queue.dispatcher import Dispatcher
from synth.service.queue.job_state import JobState
from synth.service.queue.jobstore import ENDED, JobStore, Kind, named_uploads, new_status, reaching_store
from synth.service.queue.local_copies import LocalCopies
from synth.service.queue.runners import Runner
from synth.service.queue.training import DEFAULT_START, Training
from synth.service.tokens import clean_token

MOST_WAITING = 16
MOST_ACTIVE_JOBS = 1000
MOST_SAMPLES, SAMPLE_IMAGES = 8, 8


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
        self.library = Library(store)
        self.parser, self.exporter, self.indexer = IsolatedWorker(300), IsolatedWorker(6 * 3600), IsolatedWorker(3600)
        self._drop_samples(self.jobs("sample"))

    def jobs(self, *kinds: Kind) -> list[JobState]:
        """The jobs of these kinds, oldest first."""
        return [job for job in list(self.dispatcher.jobs.values()) if job.status.kind in kinds]

    def _require_room(self) -> None:
        if sum(job.status.state not in ENDED for job in list(self.dispatcher.jobs.values())) >= MOST_ACTIVE_JOBS:
            raise HTTPException(429, f"{MOST_ACTIVE_JOBS} jobs are running already.")

    def submit(self, content: Job, kind: Kind = "dataset") -> JobState:
        """Store a new job and start it."""
        self._require_room()
        with self._uploads_lock:
            require_uploads(self.store, content)
            status = new_status(kind, content.name, content.description)
            self.store.save_job(status.id, content.model_dump(mode="json"))
            return self.dispatcher.submit(status)

    def sample(self, content: Job) -> JobState:
        """Start a few images of a job, all in one split, in place of the oldest sample if there are too many."""
        self._drop_samples(self.jobs("sample")[: 1 - MOST_SAMPLES])
        entries = [entry.model_copy(update={"split": None}) for entry in content.recordings]
        changes = {"count": SAMPLE_IMAGES, "splits": Splits(train=1), "recordings": entries, "video": False}
        return self.submit(content.model_copy(update=changes), "sample")

    def _drop_samples(self, samples: list[JobState]) -> None:
        for sample in samples:
            with suppress(HTTPException):  # it has not stopped yet, and goes with the next ones
                self.delete_job(sample, keep_uploads=True)

    def starting_models(self) -> list[str]:
        """What a training may start from."""
        with reaching_store():
            added = self.store.starting_models.names()
        return [
            DEFAULT_START,
            *added,
            *(job.status.id for job in self.jobs("training") if job.status.state == "finished"),
        ]

    def train(self, training: Training) -> JobState:
        """Store a new training and start it."""
        self._require_room()
        with self._uploads_lock:
            self._require_inputs(training)
            status = new_status("training", training.name, training.description)
            training.write(self.store.training(status.id))
            return self.dispatcher.submit(status.model_copy(update={"datasets": training.datasets}))

    def _require_inputs(self, training: Training) -> None:
        finished = {job.status.id for job in self.jobs("dataset") if job.status.state == "finished"}
        for name in set(training.datasets) - finished:
            raise SynthError(f"'{name}' is not the id of a finished dataset. `synth status` lists the jobs.")
        if training.start not in (known := self.starting_models()):
            raise SynthError(f"The service has no starting model '{training.start}'; {suggest(training.start, known)}")

    def _require_unused(self, job: JobState) -> None:
        for other in self.jobs("training"):
            if other.status.state not in ENDED:
                training = Training.read(self.store.training(other.status.id))
                if job.status.id in (*training.datasets, training.start):
                    raise HTTPException(409, f"The training {other.status.title} is using it. Cancel that first.")

    def resume(self, job: JobState) -> None:
        """Go on with a cancelled or failed job, if it still has its uploads or its datasets."""
        with self._uploads_lock:
            if job.status.state not in ("failed", "cancelled"):
                return
            if job.status.kind == "training":
                self._require_inputs(Training.read(self.store.training(job.status.id)))
            else:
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
            self._require_unused(job)
            require_uploads(self.store, content)
            if name not in self.dispatcher.jobs:
                raise HTTPException(404, "The job has been deleted.")
            self.store.save_job(name, content.model_dump(mode="json"))
            self._uploads_of.pop(name, None)
            self.dispatcher.rename(job, content.name or job.status.name, content.description or job.status.description)
            self.dispatcher.restart(job)

    def jobs_by_upload(self, kind: Kind = "dataset") -> dict[str, list[JobState]]:
        """The jobs that use each upload. Unused uploads are absent."""
        users: dict[str, list[JobState]] = {}
        with self._uploads_lock:
            for job in self.jobs(kind):
                if (name := job.status.id) not in self._uploads_of:
                    self._uploads_of[name] = self.store.uploads_of(name)
                for upload in self._uploads_of[name]:
                    users.setdefault(upload, []).append(job)
        return users

    def delete_job(self, job: JobState, keep_uploads: bool = False) -> None:
        """Remove a job, the uploads that no other job uses unless they are kept, and this machine's copies of them."""
        self._require_unused(job)
        if not self.dispatcher.halt(job):
            cause = self.dispatcher.fault or "Its tasks have not all stopped yet."
            raise HTTPException(409, f"The job is cancelled, but not deleted. {cause} Delete it again shortly.")
        with self.dispatcher.removing(job):
            with self._uploads_lock:
                if job.status.kind == "dataset" and not keep_uploads:
                    self._remove_uploads(self.store.uploads_of(job.status.id) - self.jobs_by_upload().keys())
                self._uploads_of.pop(job.status.id, None)
            self.store.remove_job(job.status.id)
        self._copies.sweep()

    def delete_upload(self, upload: str) -> None:
        """Remove a recording or a pack that no running job uses, and this machine's copies of it."""
        with self._uploads_lock:
            for job in self.jobs_by_upload().get(upload, []):
                if job.status.state not in ENDED:
                    raise HTTPException(409, f"Job {job.status.title} is using it. Cancel or delete that job first.")
            self._remove_uploads({upload})
        self._copies.sweep()

    def _remove_uploads(self, uploads: set[str]) -> None:
        """Samples hold their motions, and the library their names, so those go too."""
        samples = self.jobs_by_upload("sample")
        self._drop_samples(list({job for upload in uploads for job in samples.get(upload, [])}))
        self.store.remove_uploads(uploads)
        self.library.forget(uploads)

    def close(self) -> None:
        for part in self.dispatcher, self.library, self.parser, self.exporter, self.indexer:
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


async def _dataset(job: TheJob) -> JobState:
    if job.status.kind == "training":
        raise HTTPException(409, "That job trains a model, and has no dataset.")
    return job


TheDataset = Annotated[JobState, Depends(_dataset)]
