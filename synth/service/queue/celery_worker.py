"""The worker's side of Celery: runs each task under a lease, and reports its outcome."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import redis
from celery.signals import worker_ready

from synth.processes.pool import usable_cores
from synth.processes.worker import WorkerProcess
from synth.render.gpus import GpuPool
from synth.service.queue.broker import HEARTBEAT, OUTCOMES, TASK_NAME, WORKERS, Broker, lease_key, stop_key
from synth.service.queue.jobstore import JobStore
from synth.service.queue.local_copies import LocalCopies
from synth.service.queue.tasks import Outcome, Task, perform

LEASE_SECONDS = 12
Work = Callable[[Task, Callable[[], bool]], Outcome]
"""Gets a task, and a function to call at least every few seconds, which says whether to stop."""


def run_worker(url: str, concurrency: int | None, device: str) -> None:
    """Fit, render and train for the service until a signal ends it."""
    broker, store = Broker(url), JobStore.from_environment()
    copies = LocalCopies(store)
    worker_ready.connect(lambda **_: copies.watch(), weak=False)
    worker = WorkerProcess()  # not started before the pool forks, so each of its processes gets its own
    with GpuPool(device) as gpus:
        print(f"Rendering on {gpus.describe()}, into {store.root}.", flush=True)
        consume(broker, concurrency or usable_cores(), lambda task, stop: perform(worker, store, task, gpus.link, stop))


def consume(broker: Broker, concurrency: int, work: Work) -> None:
    """Run `work` on each task from the queue, so many at a time."""
    client = broker.redis

    @broker.celery.task(name=TASK_NAME)
    def step(*fields: str) -> None:
        task = Task(*fields)
        lease = lease_key(task)
        claimed, stopped = client.pipeline().set(lease, 1, nx=True, ex=LEASE_SECONDS).get(stop_key(task.job)).execute()
        if not claimed:
            return  # delivered twice, and already running

        def stop() -> bool:
            with suppress(redis.RedisError):
                return bool(client.pipeline().set(lease, 1, ex=LEASE_SECONDS).get(stop_key(task.job)).execute()[1])
            return False

        outcome = Outcome(task, "stopped") if stopped else work(task, stop)
        with suppress(redis.RedisError):  # the lease lapses, and the task is sent again
            client.pipeline().rpush(OUTCOMES, json.dumps(outcome)).delete(lease).execute()

    def beat() -> None:
        own = f"{WORKERS}:{secrets.token_hex(8)}"
        while True:
            with suppress(redis.RedisError):  # Celery logs it
                client.pipeline().set(HEARTBEAT, 1, ex=LEASE_SECONDS).set(own, concurrency, ex=LEASE_SECONDS).execute()
            time.sleep(LEASE_SECONDS / 4)

    worker_ready.connect(lambda **_: threading.Thread(target=beat, daemon=True).start(), weak=False)
    flags = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    broker.celery.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", "--loglevel=WARNING", *flags])
