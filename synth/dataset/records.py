"""The records of a dataset: its images, and the annotations of the people in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from synth.geometry.arrays import Array, Points
from synth.geometry.camera import Camera

CAUSES = ("visible", "self", "clothing", "person", "object", "outside")

VISIBLE, SELF, CLOTHING, PERSON, OBJECT, OUTSIDE = range(len(CAUSES))

Record = dict[str, Any]


@dataclass(frozen=True)
class Labels:
    image: Record
    annotations: list[Record]
    """With the anatomical set, and under `annotator` the same fields for the points that annotators click."""
    maps: dict[str, Array]


def camera_record(camera: Camera) -> Record:
    return {"name": camera.name} | {key: getattr(camera, key).tolist() for key in ("K", "R", "t", "distortion")}


def camera_of(image: Record) -> Camera:
    record = image["camera"]
    return Camera(
        record["name"],
        image["width"],
        image["height"],
        *(np.array(record[key], float) for key in ("K", "R", "t", "distortion")),
    )


def keypoint_fields(camera: Camera, points: Points, causes: Array, fraction: Array, measured: Array) -> Record:
    points = points.round(7)
    pixels, inside = camera.project(points)
    causes = np.where(inside, causes, OUTSIDE)
    flags = np.select([causes == VISIBLE, inside], [2, 1], 0)
    return {
        "keypoints": [
            value
            for (x, y), v in zip(pixels.round(3).tolist(), flags.tolist(), strict=True)
            for value in ((x, y, v) if v else (0, 0, 0))
        ],
        "num_keypoints": int(inside.sum()),
        "keypoints_3d": points.tolist(),
        "occlusion": [CAUSES[cause] for cause in causes],
        "visible_fraction": (fraction * inside).tolist(),
        "measured": measured.tolist(),
    }
