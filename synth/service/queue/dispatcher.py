"""Keeps every unfinished job supplied with tasks, fairly."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from synth.reporting.problems import log
from synth.service.queue.job_kinds import job_state
from synth.service.queue.job_state import JobState
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore
from synth.service.queue.runners import Runner

SAVE_SECONDS = 2
CHECK_SECONDS = 3
STOP_SECONDS = 20
NO_WORKER = "No worker is connected. Start `synth worker` with the service's SYNTH_BROKER and SYNTH_STORE."


class Dispatcher:
    """Holds the store's jobs and, in a thread of its own, moves them on. Other threads may call its methods."""

    def __init__(self, store: JobStore, runner: Runner) -> None:
        self.store, self._runner = store, runner
        statuses = sorted(store.statuses(), key=lambda status: status.created)
        self.jobs = {status.id: job_state(store, status) for status in statuses}
        self.outcomes: Counter[tuple[str, str]] = Counter()
        """How many tasks have ended, by step and kind of outcome."""
        self.fault: str | None = None
        """Why no job can go on for now."""
        self._read_fault: str | None = None
        self._write_fault: str | None = None
        self._store_checked = 0.0
        self._unreachable: dict[str, str] = {}
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._saved: dict[str, tuple[float, str]] = {}
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def status(self, job: JobState) -> FullStatus:
        """The job's status, with the reason if it cannot go on for now."""
        stalled = self.fault or self._unreachable.get(job.status.id) or (not self._runner.has_workers and NO_WORKER)
        return job.status.model_copy(update={"stalled": stalled if stalled and job.status.state not in ENDED else None})

    def workers(self) -> int:
        """How many tasks can run at once."""
        return self._runner.workers()

    def submit(self, status: FullStatus) -> JobState:
        """Start a new job, whose settings are in the store."""
        self.store.save(status)
        with self._lock:
            job = self.jobs[status.id] = job_state(self.store, status)
        return job

    def rename(self, job: JobState, name: str, description: str) -> None:
        """Change what a job is called."""
        with self._lock:
            if job.status.id in self.jobs:
                job.status.name, job.status.description = name, description
                self.store.save(job.status)

    def cancel(self, job: JobState) -> None:
        """Stop a job's tasks, and keep what it has made."""
        with self._lock:
            if job.status.state not in ENDED:
                job.end("cancelled")
                self._runner.set_stopped(job.status.id, True)
                self.store.save(job.status)

    def restart(self, job: JobState) -> None:
        """Have a job that has ended make whatever it lacks."""
        with self._lock:
            if job.status.state in ENDED:
                self._runner.set_stopped(job.status.id, False)
                self._unreachable.pop(job.status.id, None)
                job.start()
                self.store.save(job.status)

    def halt(self, job: JobState) -> bool:
        """Cancel the job, and say whether its tasks ended within STOP_SECONDS, so that none can still write."""
        with suppress(OSError):  # a full disk must not prevent making room
            self.cancel(job)
        deadline = time.monotonic() + STOP_SECONDS
        while job.running and time.monotonic() < deadline:
            time.sleep(0.1)
        return not job.running

    @contextmanager
    def removing(self, job: JobState) -> Iterator[None]:
        """Forget a halted job while the block deletes its files. If that fails, it is listed again and says so."""
        with self._lock:
            self.jobs.pop(job.status.id, None)
        try:
            yield
        except OSError as error:
            with self._lock:
                job.end(job.status.state, f"It could not be deleted completely: {error.strerror or error}.")
                self.jobs[job.status.id] = job
            raise

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._runner.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._dispatch()
                self._report(self._runner.fault or self._store_fault())
            except Exception as error:
                log.exception("The dispatcher will try again.")
                self._report(f"The dispatcher failed with {type(error).__name__}; see the service's log.")
                time.sleep(1)

    def _store_fault(self) -> str | None:
        if time.monotonic() > self._store_checked + CHECK_SECONDS:
            try:
                self.store.require()
                self._read_fault = None
            except OSError as error:
                self._read_fault = store_fault(error)
            self._store_checked = time.monotonic()
        return self._read_fault or self._write_fault

    def _report(self, fault: str | None) -> None:
        if fault != self.fault:
            log.warning("%s %s", time.strftime("%F %T"), fault or "The service is healthy again.")
        self.fault = fault

    def _dispatch(self) -> None:
        outcomes = self._runner.collect(0.1)
        with self._lock:
            for outcome in outcomes:
                self.outcomes[outcome.task.step, outcome.kind] += 1
                if job := self.jobs.get(outcome.task.job):
                    if outcome.kind == "done":
                        self._unreachable.pop(job.status.id, None)
                    elif outcome.kind == "unreachable":
                        if job.status.id not in self._unreachable:
                            log.warning("Job %s is waiting. %s", job.status.id, outcome.value)
                        self._unreachable[job.status.id] = outcome.value
                    job.receive(outcome)
                    if job.status.state == "failed":
                        self._runner.set_stopped(job.status.id, True)
            for job in self.jobs.values():
                job.read_progress()
            self._send_tasks()
            self._save_statuses()

    def _send_tasks(self) -> None:
        """A job with no task out gets one at the head of the queue. Then the one with the fewest out goes first."""
        active = [job for job in self.jobs.values() if job.status.state not in ENDED]
        room = self._runner.room() if active else 0
        while active:
            active.sort(key=lambda each: len(each.running))
            job = active.pop(0)
            idle = not job.running
            if (idle or room > 0) and (task := job.next_task()):
                self._runner.send(task, urgent=idle)
                room -= 1
                active.append(job)

    def _save_statuses(self) -> None:
        for name, job in self.jobs.items():
            when, state = self._saved.get(name, (0, ""))
            if job.changed and (state != job.status.state or time.monotonic() > when + SAVE_SECONDS):
                try:
                    self.store.require()
                    self.store.save(job.status)
                    job.changed, self._write_fault = False, None
                except OSError as error:
                    self._write_fault = store_fault(error)
                self._saved[name] = time.monotonic(), job.status.state
        if not any(job.changed for job in self.jobs.values()):
            self._write_fault = None


def store_fault(error: OSError) -> str:
    """A sentence about the store that names no file."""
    return f"The store cannot be used: {error.strerror or 'it is unreachable, or refuses access'}."
