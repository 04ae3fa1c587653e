"""Writes COCO files without holding them in memory."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import orjson

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.layout import FORMAT_VERSION
from synth.dataset.records import CocoAnnotation, CocoImage, Licence
from synth.storage.store import Store


def _category(points: KeypointSet) -> dict[str, Any]:
    return {
        "id": 1,
        "name": "person",
        "supercategory": "person",
        "keypoints": points.names,
        "skeleton": [[a + 1, b + 1] for a, b in points.edges],
        "sigmas": points.sigmas,
        "flip_index": points.flips,
    }


def crowd_annotations(image: CocoImage, points: KeypointSet) -> list[Any]:
    """The image's crowds, as COCO annotations without keypoints."""
    unlabelled = {"category_id": 1, "iscrowd": 1, "keypoints": [0] * 3 * len(points.names), "num_keypoints": 0}
    return [{"image_id": image["id"], **unlabelled, **each} for each in image.get("crowds", ())]


@contextmanager
def coco_writer(
    target: Store, points: KeypointSet, dropped: tuple[str, ...] = (), licences: Sequence[Licence] = ()
) -> Iterator[Callable[[CocoImage, Sequence[CocoAnnotation]], None]]:
    """Opens a COCO file, and yields a function that adds an image with its annotations, numbering those from 1.

    The image's crowds are written as annotations, after its people.
    """
    info = {
        "description": "Synthetic people from motion capture",
        "format_version": FORMAT_VERSION,
        "skeleton": points.name,
    }
    info |= {"convention": points.convention, "dropped_occlusion": list(dropped)}
    images, ids = count(), count(1)
    with target.writer() as file, tempfile.TemporaryFile() as later:
        file.write(
            orjson.dumps({"info": info, "licenses": licences, "categories": [_category(points)]})[:-1]
            + b',\n"images":['
        )

        def add(image: CocoImage, annotations: Sequence[CocoAnnotation]) -> None:
            own = {key: value for key, value in image.items() if key != "crowds"}
            file.write((b",\n" if next(images) else b"\n") + orjson.dumps(own))
            for annotation, number in zip([*annotations, *crowd_annotations(image, points)], ids, strict=False):
                later.write((b",\n" if number > 1 else b"\n") + orjson.dumps(annotation | {"id": number}))

        yield add
        file.write(b'\n],\n"annotations":[')
        later.seek(0)
        shutil.copyfileobj(later, file)
        file.write(b"\n]}\n")
