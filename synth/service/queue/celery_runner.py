"""The dispatcher's side of Celery: sends tasks, collects their outcomes, and notices those that were lost."""

import json
import time
from contextlib import suppress

from synth.service.queue.broker import (
    BROKER_ERRORS,
    HEARTBEAT,
    OUTCOMES,
    QUEUE,
    TASK_NAME,
    URGENT,
    WORKERS,
    Broker,
    lease_key,
    stop_key,
)
from synth.service.queue.tasks import Outcome, Task

UNCLAIMED_SECONDS = 25
"""A task that has left the queue and that nobody has begun by then went down with a worker, or with Redis."""
CHECK_SECONDS = 1
RECOVERY_SECONDS = 3
"""A fault is over when Redis has worked for so long."""


class CeleryRunner:
    """A `Runner` for workers on any machine."""

    def __init__(self, broker: Broker) -> None:
        self.fault: str | None = None
        self.has_workers = True
        self._broker, self._redis = broker, broker.redis
        self._sent: dict[Task, float] = {}
        """When each task without an outcome was last known to be queued, in the order of sending."""
        self._urgent: set[Task] = set()
        self._running: set[Task] = set()
        self._unsent: list[Outcome] = []
        self._stops: dict[str, bool] = {}
        self._checked = self._failed = 0.0

    def _note(self, error: Exception) -> None:
        self.fault, self._failed = self._broker.describe(error), time.monotonic()

    def room(self) -> int:
        try:
            waiting = 0 if self.fault else int(self._redis.llen(QUEUE))
        except BROKER_ERRORS as error:
            self._note(error)
        return 0 if self.fault else 2 + max(len(self._sent) - waiting, 0) // 2 - waiting

    def workers(self) -> int:
        with suppress(*BROKER_ERRORS):
            return sum(int(self._redis.get(key) or 0) for key in set(self._redis.scan_iter(f"{WORKERS}:*", 1000)))
        return 0

    def send(self, task: Task, urgent: bool) -> None:
        if time.monotonic() > self._failed + CHECK_SECONDS:  # so that many jobs do not each wait for a timeout
            try:
                self._broker.celery.send_task(TASK_NAME, tuple(task), priority=int(not urgent))
                self._sent[task] = time.monotonic()
                self._urgent |= {task} if urgent else set()
                return
            except BROKER_ERRORS as error:
                self._note(error)
        self._unsent.append(Outcome(task, "stopped"))

    def collect(self, seconds: float) -> list[Outcome]:
        unsent, self._unsent = self._unsent, []
        try:
            stopped = self._publish_stops()
            lost = self._lost(stopped)  # before reading outcomes: a task that has just ended has no lease either
            first = None if lost else self._redis.blpop([OUTCOMES], seconds)
            messages = [*(first or [])[1:], *(self._redis.lpop(OUTCOMES, 10_000) or [])]
        except BROKER_ERRORS as error:
            self._note(error)
            time.sleep(seconds)
            return unsent
        if time.monotonic() > self._failed + RECOVERY_SECONDS:
            self.fault = None
        outcomes = [Outcome(Task(*task), kind, value) for task, kind, value in map(json.loads, messages)] + lost
        fresh = [outcome for outcome in outcomes if self._sent.pop(outcome.task, None)]
        self._running &= self._sent.keys()
        self._urgent &= self._sent.keys()
        return fresh + unsent

    def _lost(self, stopped: set[str]) -> list[Outcome]:
        now = time.monotonic()
        if now < self._checked + CHECK_SECONDS:
            return []
        self._checked, lost = now, []
        self._broker.probe()
        asked = self._redis.pipeline().llen(URGENT).llen(QUEUE).mget([HEARTBEAT, *map(lease_key, self._sent)])
        urgent, queued, (heartbeat, *leases) = asked.execute()
        self.has_workers = bool(heartbeat or any(leases))
        waiting = {True: urgent, False: queued}
        # Each list is served in order, so the tasks that are still in it are the last ones that were sent to it.
        for task, lease in reversed(list(zip(self._sent, leases, strict=True))):
            if lease:
                self._running.add(task)
            elif task in self._running:
                lost.append(Outcome(task, "lost", "its worker stopped answering"))
            elif task.job in stopped:
                lost.append(Outcome(task, "stopped"))
            elif waiting[task in self._urgent]:
                waiting[task in self._urgent] -= 1
                self._sent[task] = now
            elif now > self._sent[task] + UNCLAIMED_SECONDS:
                lost.append(Outcome(task, "stopped"))
        return lost

    def set_stopped(self, job: str, stopped: bool) -> None:
        self._stops[job] = stopped

    def _publish_stops(self) -> set[str]:
        """Return the stopped jobs. Workers are told until a job's tasks are all in, since Redis may be emptied."""
        stops = dict(self._stops)
        for job, stopped in stops.items():
            self._redis.set(stop_key(job), "yes" * stopped, ex=86_400)
            if self._stops[job] == stopped and (not stopped or all(task.job != job for task in self._sent)):
                del self._stops[job]
        return {job for job, stopped in stops.items() if stopped}

    def close(self) -> None:
        self._broker.close()
