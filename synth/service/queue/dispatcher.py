"""Keeps every unfinished job supplied with tasks, fairly."""

import logging
import secrets
import threading
import time
from collections import Counter
from contextlib import suppress

from synth.pipeline.job import Job
from synth.service.queue.job_state import JobState
from synth.service.queue.jobstore import ENDED, FullStatus, JobStore, reaching_store
from synth.service.queue.runners import Runner

SAVE_SECONDS = 2


class Dispatcher:
    def __init__(self, store: JobStore, runner: Runner) -> None:
        self.store, self._runner = store, runner
        self.jobs = {
            status.id: JobState(store, status) for status in sorted(store.statuses(), key=lambda each: each.created)
        }
        self.outcomes: Counter[tuple[str, str]] = Counter()
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._saved: dict[str, tuple[float, str]] = {}
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def healthy(self) -> bool:
        return self._thread.is_alive()

    def submit(self, job: Job) -> FullStatus:
        status = FullStatus(id=secrets.token_hex(6), created=time.time())
        with reaching_store():
            self.store.submitted(status.id).write_json(job.model_dump(mode="json"))
        self.store.save(status)
        with self._lock:
            self.jobs[status.id] = JobState(self.store, status)
        return status

    def cancel(self, job: JobState) -> None:
        with self._lock:
            if job.status.state not in ENDED:
                job.end("cancelled")
                self._runner.set_stopped(job.status.id, True)
                self.store.save(job.status)

    def resume(self, job: JobState) -> None:
        with self._lock:
            if job.status.state in ("failed", "cancelled"):
                self._runner.set_stopped(job.status.id, False)
                job.start()
                self.store.save(job.status)

    def delete(self, job: JobState) -> None:
        with suppress(OSError):  # a full disk must not prevent making room
            self.cancel(job)
        deadline = time.monotonic() + 20
        while job.running and time.monotonic() < deadline:
            time.sleep(0.1)
        with self._lock:
            self.jobs.pop(job.status.id, None)
        with reaching_store():
            self.store.folder(job.status.id).remove()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._runner.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._turn()
            except Exception:
                logging.getLogger("synth").exception("The dispatcher will try again.")
                time.sleep(1)

    def _turn(self) -> None:
        outcomes = self._runner.collect(0.1)
        with self._lock:
            for outcome in outcomes:
                self.outcomes[outcome.task.step, outcome.kind] += 1
                if job := self.jobs.get(outcome.task.job):
                    job.receive(outcome)
                    if job.status.state == "failed":
                        self._runner.set_stopped(job.status.id, True)
            self._feed()
            self._save()

    def _feed(self) -> None:
        """A job with no task out gets one at the head of the queue. Then the one with the fewest out goes first."""
        hungry = [job for job in self.jobs.values() if job.status.state not in ENDED]
        room = self._runner.room() if hungry else 0
        while hungry:
            hungry.sort(key=lambda each: len(each.running))
            job = hungry.pop(0)
            idle = not job.running
            if (idle or room > 0) and (task := job.next_task()):
                self._runner.send(task, urgent=idle)
                room -= 1
                hungry.append(job)

    def _save(self) -> None:
        for name, job in self.jobs.items():
            when, state = self._saved.get(name, (0, ""))
            if job.changed and (state != job.status.state or time.monotonic() > when + SAVE_SECONDS):
                with suppress(OSError), reaching_store():
                    if self.store.mark.exists():
                        self.store.save(job.status)
                        job.changed = False
                self._saved[name] = time.monotonic(), job.status.state
