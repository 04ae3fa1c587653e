"""Where an image's CPU time goes in one worker. It takes a dataset, and how many images to warm up on and to time."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
from common import show
from threadpoolctl import threadpool_limits

from synth.labels.annotate import annotate
from synth.pipeline import steps
from synth.pipeline.workspace import Workspace
from synth.render import hybrid, picture, sensor
from synth.scene.posing import pose_people

PARTS = {
    (hybrid, "World"): "textures and trees",
    (picture, "rasterise"): "raster",
    (hybrid, "place_probes"): "light",
    (hybrid, "trace_light"): "light",
}
seconds: Counter[str] = Counter()


def counted(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
    """Counts the time that is in no other part."""

    def run(*arguments: Any) -> Any:
        start = time.process_time() - seconds.total()
        result = work(*arguments)
        seconds[part] += time.process_time() - seconds.total() - start
        return result

    return run


def main(dataset: Path, images: int) -> None:
    scene_sampler = steps.scene_sampler(Workspace.local(dataset))
    for (module, name), part in PARTS.items():
        setattr(module, name, counted(part, getattr(module, name)))
    for index in range(2 * images):
        if index == images:
            seconds.clear()
        shot = counted("drawing the shot", scene_sampler.shot)(index)
        people = counted("clothes and posing", pose_people)(shot)
        image, alpha = counted("shading", steps.renderer().radiance)(shot, people)
        counted("effects", sensor.develop)(image, sensor.meter(image, alpha), shot.effects, shot.seed)
        counted("labels", annotate)(shot, people)
    show("An image on one core, ms", [{part: 1000 * value / images for part, value in seconds.items()}])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(Path(sys.argv[1]), int(sys.argv[2]))
