"""Tasks on Celery. Redis carries the work, a lease on each running task, and outcomes; losing any of it is safe."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from synth.processes.worker import WorkerProcess
from synth.reporting.errors import SynthError
from synth.service.queue.jobstore import JobStore
from synth.service.queue.tasks import Outcome, Task, perform

URGENT, QUEUE, OUTCOMES = "synth", "synth:1", "synth:outcomes"
"""The first two are the lists in which Celery keeps one queue's two priorities."""
LEASE_SECONDS = 12
UNCLAIMED_SECONDS = 25
"""A task that has left the queue and that nobody has begun by then went down with a worker, or with Redis."""
BROKER_ERRORS = (redis.RedisError, OperationalError)


def _lease(task: Task) -> str:
    return f"synth:lease:{task.name}"


def _stop(job: str) -> str:
    return f"synth:stop:{job}"


def connect(url: str) -> tuple[Celery, Any]:
    if not url.startswith(("redis://", "rediss://")):
        raise SynthError("Set SYNTH_BROKER to a Redis URL, such as redis://localhost:6379/0.")
    app = Celery("synth", broker=url)
    app.conf.update(
        task_default_queue=URGENT,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_acks_late=True,
        # The leases do this job. An acknowledgement that fails while Redis is down would cost a worker its slot for
        # good.
        broker_transport_options={"ack_emulation": False, "priority_steps": [0, 1], "sep": ":"},
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
    )
    return app, redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=3)


def run_worker(url: str, concurrency: int, work: Callable[[Task, Callable[[], bool]], Outcome]) -> None:
    """`work` gets a task and a function to call at least every few seconds, which says whether to stop."""
    app, client = connect(url)

    @app.task(name="synth.step")
    def step(*fields: str) -> None:
        task = Task(*fields)
        if not client.set(_lease(task), 1, nx=True, ex=LEASE_SECONDS):
            return  # delivered twice, and already running

        def stop() -> bool:
            with suppress(redis.RedisError):
                return bool(client.pipeline().set(_lease(task), 1, ex=LEASE_SECONDS).get(_stop(task.job)).execute()[1])
            return False

        outcome = work(task, stop)
        with suppress(redis.RedisError):
            client.pipeline().rpush(OUTCOMES, json.dumps(outcome)).delete(_lease(task)).execute()

    flags = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", "--loglevel=WARNING", *flags])


def render_worker(url: str, store: JobStore, concurrency: int, device: str) -> None:
    worker = WorkerProcess()  # not started before the pool forks, so each of its processes gets its own
    run_worker(url, concurrency, lambda task, stop: perform(worker, store, task, device, stop))


class CeleryRunner:
    def __init__(self, url: str) -> None:
        self._app, self._redis = connect(url)
        self._sent: dict[Task, float] = {}
        self._running: set[Task] = set()
        self._stops: dict[str, bool] = {}
        self._checked = 0.0

    def room(self) -> int:
        with suppress(*BROKER_ERRORS):
            waiting = int(self._redis.llen(QUEUE))
            return 2 + max(len(self._sent) - waiting, 0) // 2 - waiting
        return 0

    def send(self, task: Task, urgent: bool) -> None:
        self._sent[task] = time.monotonic()
        with suppress(*BROKER_ERRORS):  # it will count as unclaimed
            self._app.send_task("synth.step", tuple(task), priority=int(not urgent))

    def collect(self, seconds: float) -> list[Outcome]:
        try:
            self._publish_stops()
            lost = self._lost()  # before reading outcomes: a task that has just ended has no lease either
            first = None if lost else self._redis.blpop([OUTCOMES], seconds)
            messages = [*(first or [])[1:], *(self._redis.lpop(OUTCOMES, 10_000) or [])]
        except BROKER_ERRORS:
            time.sleep(seconds)
            return []
        outcomes = [Outcome(Task(*task), kind, value) for task, kind, value in map(json.loads, messages)] + lost
        fresh = [outcome for outcome in outcomes if self._sent.pop(outcome.task, None)]
        self._running &= self._sent.keys()
        return fresh

    def _lost(self) -> list[Outcome]:
        now = time.monotonic()
        if now < self._checked + 1 or not self._sent:
            return []
        self._checked, lost = now, []
        asked = self._redis.pipeline().mget(map(_lease, self._sent)).lrange(URGENT, 0, -1).lrange(QUEUE, 0, -1)
        leases, urgent, queued = asked.execute()
        waiting = "\n".join(json.loads(message)["headers"]["argsrepr"] for message in urgent + queued)
        for task, lease in zip(self._sent, leases, strict=True):
            if lease:
                self._running.add(task)
            elif task in self._running:
                lost.append(Outcome(task, "lost", "its worker stopped answering"))
            elif repr(tuple(task)) in waiting and not self._stops.get(task.job):
                self._sent[task] = now
            elif now > self._sent[task] + UNCLAIMED_SECONDS or self._stops.get(task.job):
                lost.append(Outcome(task, "stopped"))
        return lost

    def set_stopped(self, job: str, stopped: bool) -> None:
        self._stops[job] = stopped
        with suppress(*BROKER_ERRORS):
            self._publish_stops()

    def _publish_stops(self) -> None:
        """Until the job's tasks are all in, since Redis may have been emptied."""
        for job, stopped in list(self._stops.items()):
            self._redis.set(_stop(job), "yes" * stopped, ex=86_400)
            if not stopped or all(task.job != job for task in self._sent):
                del self._stops[job]

    def close(self) -> None:
        self._app.close()
        self._redis.close()
