"""The label viewer on a dataset of 100,000 images, whose labels are random and which has no pictures."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import orjson
from common import HERE, show
from playwright.sync_api import expect, sync_playwright

from synth.anatomy.keypoints import ANATOMICAL
from synth.dataset.records import CAUSES
from synth.pipeline.job import Job
from synth.pipeline.stored_schedule import ShardIndex
from synth.service.queue.jobstore import FullStatus, JobStore
from synth.storage.store import Store

sys.path.append(str(HERE.parent))
from tests.farm import TOKEN, Farm

IMAGES, KINDS_OF_PEOPLE = 100_000, 2000
CHOICES = {"Joint": 14, "Cause": 2, "Split": 1, "Scene": 2, "Light": 2, "Subject": 5}


def random_person(random: np.random.Generator) -> dict[str, Any]:
    points = len(ANATOMICAL.names)
    return {
        "keypoints": np.c_[random.uniform(0, 480, (points, 2)).round(3), np.full(points, 2)].ravel().tolist(),
        "keypoints_3d": random.normal(size=(points, 3)).round(7).tolist(),
        "num_keypoints": points,
        "occlusion": random.choice(CAUSES, points).tolist(),
        "visible_fraction": random.random(points).round(2).tolist(),
        "measured": [True] * points,
        "bbox": [100, 100, 200, 300],
        "source": {"subject": f"subject-{random.integers(200):03d}", "trial": f"trial-{random.integers(1000):03d}"},
    } | {key: str(random.integers(6)) for key in ("hair", "top", "bottom", "outfit", "footwear", "sex", "aid", "prop")}


def write_job(store: JobStore, job: str) -> int:
    """Returns the number of people."""
    store.open()
    random, workspace, shards, people = np.random.default_rng(0), store.workspace(job), ShardIndex([IMAGES]), 0
    kinds = [orjson.Fragment(orjson.dumps(random_person(random))) for _ in range(KINDS_OF_PEOPLE)]
    for number in range(len(shards)):
        entries = []
        for index in shards.images(number):
            draws = random.random(10).tolist()
            conditions = {"scene": f"place-{int(8 * draws[0])}", "light": "low" if draws[1] < 0.1 else "normal"}
            conditions |= {"azimuth": 360 * draws[2] - 180, "elevation": 60 * draws[3], "distance": 9 * draws[4]}
            conditions |= {"occluder": draws[5] < 0.15, "baggy": draws[6] < 0.15, "group": draws[7] < 0.2}
            image = {"id": index + 1, "file_name": "none.jpg", "width": 640, "height": 480, "conditions": conditions}
            shown = [kinds[int(KINDS_OF_PEOPLE * each)] for each in draws[8 : 9 + conditions["group"]]]
            split = "train" if index < 0.9 * IMAGES else "val"
            entries.append({"split": split, "image": image | {"camera": {"name": "roaming"}}, "annotations": shown})
            people += len(shown)
        (workspace.work / f"shards/{number:07d}.json").write_early(orjson.dumps({"entries": entries}))
    workspace.manifest.write(b"")
    (workspace.dataset / "dataset.json").write_json({"counts": {"splits": {}}})
    store.save_job(job, Job(recordings="any").model_dump(mode="json"))
    store.save(FullStatus(id=job, created=0, state="finished", images=IMAGES, images_done=IMAGES))
    return people


def main(farm: Farm) -> None:
    people = write_job(JobStore(Store.at(farm.store)), "large")
    farm.start("api")
    began = time.monotonic()
    farm.request("/jobs/large/index").raise_for_status()
    wall, (stored,) = time.monotonic() - began, farm.store.glob("jobs/large/viewer/*")
    ticks = Path(f"/proc/{farm.blenders('api')[0]}/stat").read_text().split()[13:15]
    rows = [{"": "make the index, once", "CPU s": sum(map(int, ticks)) / 100, "wall s": wall}]
    rows[0]["MB"] = stored.stat().st_size / 1e6
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{farm.url}/#/models")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("main h1")).to_be_visible(timeout=60_000)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def timed(action: Any) -> tuple[float, float]:
            """The page's CPU seconds and the wall's, until new tiles are there."""

            def clocks() -> np.ndarray:
                metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
                return np.array([metrics["ThreadTime"], time.monotonic()])

            page.evaluate("document.querySelector('.tiles')?.replaceChildren()")
            before = clocks()
            action()
            page.wait_for_selector(".tile", timeout=60_000)
            return tuple(clocks() - before)

        opening = timed(lambda: page.evaluate("location.hash = '#/datasets/large'"))
        selects = {name: page.locator(".filters").get_by_label(name) for name in CHOICES}
        changes = [timed(lambda name=name: selects[name].select_option(index=CHOICES[name])) for name in CHOICES]
    summaries = {"open the viewer": opening, "change a filter, median": map(median, zip(*changes, strict=True))}
    summaries["change a filter, slowest"] = map(max, zip(*changes, strict=True))
    rows += [dict(zip(("", "CPU s", "wall s"), (name, *times), strict=True)) for name, times in summaries.items()]
    show(f"The viewer at {IMAGES:,} images and {people:,} people", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Farm(Path(scratch), broker=False) as running:
        main(running)
