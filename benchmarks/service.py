"""The service against a local run, with a million-image job, and with the rendering taken out."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import HERE, command, recordings, show, timed

from synth.processes.pool import usable_cores
from synth.service.queue.broker import Broker
from synth.service.queue.celery_worker import consume
from synth.service.queue.tasks import Outcome, Task

sys.path.append(str(HERE.parent))
from tests.farm import Farm, resident_megabytes
from tests.helpers import SYNTH

IMAGES = 200


def idle(task: Task, stop: object) -> Outcome:
    """A worker's part with no work in it."""
    results = {"plan": {"to_fit": [], "scheduled": 1}, "schedule": {"batches": [10**7]}}
    return Outcome(task, "done", results.get(task.step, {}))


def main(farm: Farm) -> None:
    walk, cores = recordings("cmu__02_01_walk")[0], usable_cores()
    command("fit", walk, "--out", farm.folder / "fit")
    local = command("generate", walk, "--out", farm.folder / "local", "--count", IMAGES)[0]
    farm.start("redis")
    farm.start("api")
    farm.start("worker", SYNTH, "worker")
    time.sleep(8)
    job = farm.client.submit(walk, count=IMAGES)
    remote = timed(lambda: farm.client.wait(job))[0]
    show(
        f"{IMAGES} images",
        [
            {
                "local, images/s": IMAGES / local,
                "Celery, images/s": IMAGES / remote,
                "share": local / remote,
            }
        ],
    )

    def memory() -> dict[str, float]:
        return {
            "API, MB": resident_megabytes(farm.processes["api"].pid),
            "Redis, MB": Broker(farm.broker).redis.info()["used_memory"] / 2**20,
        }

    before, (accepting, job) = memory(), timed(lambda: farm.client.submit(walk, count=10**6))
    farm.reaches(job, state="rendering")
    slowest = np.max([timed(lambda: farm.client.status(job))[0] for _ in range(100)])
    show(
        "A million images",
        [
            {"": "before"} | before,
            {"": "while it runs"}
            | memory()
            | {"upload and submit, s": accepting, "slowest status, ms": 1000 * slowest},
        ],
    )
    farm.client.cancel(job)
    farm.kill("worker", everything=True)

    farm.start("worker", sys.executable, __file__, farm.broker, 4 * cores)
    job = farm.client.submit(walk)
    start = farm.reaches(job, images_done=5000)["images_done"]
    time.sleep(10)
    show(
        "With the rendering taken out",
        [{"shards/s": (farm.client.status(job)["images_done"] - start) / 20 / 10} | memory()],
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        consume(Broker(sys.argv[1]), int(sys.argv[2]), idle)
    else:
        with tempfile.TemporaryDirectory() as scratch, Farm(Path(scratch)) as running:
            main(running)
