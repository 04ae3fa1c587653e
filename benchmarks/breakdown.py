"""Where an image's time goes in one worker. It takes a dataset, and the plain script's CPU seconds an image."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
from common import show, silenced, timed
from threadpoolctl import threadpool_limits

from synth.dataset.shards import Shards
from synth.labels.annotate import annotate
from synth.pipeline import steps
from synth.pipeline.workspace import Workspace
from synth.render import sensor
from synth.scene.posing import pose_people
from synth.storage.store import Store

WARM_UP, IMAGES = 60, 100
seconds: Counter[str] = Counter()


def counted(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any, **options: Any) -> Any:
        taken, result = timed(lambda: work(*arguments, **options))
        seconds[part] += taken
        return result

    return run


def main(dataset: Path, plain_seconds: float) -> None:
    scene_sampler, scratch = steps.scene_sampler(Workspace.local(dataset)), Store.at(tempfile.mkdtemp())
    with silenced():
        renderer = steps.renderer("cpu")
        renderer.blender_scene.render = counted("Cycles", renderer.blender_scene.render)
        for index in range(WARM_UP + IMAGES):
            if index == WARM_UP:
                seconds.clear()
            shot = counted("drawing the shot", scene_sampler.shot)(index)
            people = counted("clothes and posing", pose_people)(shot)
            image, alpha = counted("surroundings and outline", renderer.radiance)(shot, people)
            jpeg = counted("effects", sensor.develop)(image, sensor.meter(image, alpha), shot.effects, shot.seed)
            labels = counted("labels", annotate)(shot, people)
            counted("writing", Shards(scratch, scratch).write)(index, [(shot.split, jpeg, labels)])
    shutil.rmtree(scratch.url)
    seconds["surroundings and outline"] -= seconds["Cycles"]
    others = (seconds.total() - seconds["Cycles"]) / IMAGES
    row = {part: 1000 * value / IMAGES for part, value in seconds.items()}
    show("An image on one core, ms", [row | {"all but Cycles, % of the plain script": 100 * others / plain_seconds}])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(Path(sys.argv[1]), float(sys.argv[2]))
