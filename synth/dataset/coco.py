"""Writes COCO files without holding them in memory."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import orjson

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.layout import FORMAT_VERSION, Record
from synth.storage.store import Store


def category(points: KeypointSet) -> Record:
    return {
        "id": 1,
        "name": "person",
        "supercategory": "person",
        "keypoints": points.names,
        "skeleton": [[a + 1, b + 1] for a, b in points.edges],
        "sigmas": points.sigmas,
        "flip_index": points.flips,
    }


@contextmanager
def coco_writer(
    target: Store, points: KeypointSet, dropped: tuple[str, ...] = ()
) -> Iterator[Callable[[Record, list[Record]], None]]:
    """Gives the function that adds an image with its annotations, which it numbers from 1."""
    info = {
        "description": "Synthetic people from motion capture",
        "format_version": FORMAT_VERSION,
        "skeleton": points.name,
    }
    info |= {"convention": points.convention, "dropped_occlusion": list(dropped)}
    images, ids = count(), count(1)
    with target.writer() as file, tempfile.TemporaryFile() as later:
        file.write(
            orjson.dumps({"info": info, "licenses": [], "categories": [category(points)]})[:-1] + b',\n"images":['
        )

        def add(image: Record, annotations: list[Record]) -> None:
            file.write((b",\n" if next(images) else b"\n") + orjson.dumps(image))
            for annotation, number in zip(annotations, ids, strict=False):
                later.write((b",\n" if number > 1 else b"\n") + orjson.dumps(annotation | {"id": number}))

        yield add
        file.write(b'\n],\n"annotations":[')
        later.seek(0)
        shutil.copyfileobj(later, file)
        file.write(b"\n]}\n")
