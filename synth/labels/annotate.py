"""A Shot's COCO records."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from synth.anatomy.angles import joint_angles
from synth.anatomy.keypoints import ANATOMICAL, ANNOTATOR, KeypointSet
from synth.arrays import Array, Points
from synth.body.model import blend
from synth.body.skinning import skin
from synth.labels import maps
from synth.labels.occlusion import CAUSES, OUTSIDE, VISIBLE, occlusion
from synth.scene.geometry import PosedPerson
from synth.scene.lens import Lens
from synth.scene.shot import Shot
from synth.scene.sight import Sight

Record = dict[str, Any]


@dataclass(frozen=True)
class Labels:
    image: Record
    annotations: list[Record]
    """With the anatomical set, and under `annotator` the same fields for the points that annotators click."""
    maps: dict[str, Array]


def camera_record(lens: Lens) -> Record:
    return {"name": lens.name} | {key: getattr(lens, key).tolist() for key in ("K", "R", "t", "distortion")}


def lens_of(image: Record) -> Lens:
    camera = image["camera"]
    return Lens(
        camera["name"],
        image["width"],
        image["height"],
        *(np.array(camera[key], float) for key in ("K", "R", "t", "distortion")),
    )


def keypoint_fields(lens: Lens, points: Points, causes: Array, fraction: Array, measured: Array) -> Record:
    points = points.round(7)
    pixels, inside = lens.project(points)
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


def annotate(shot: Shot, people: tuple[PosedPerson, ...], truth: Collection[str] = ()) -> Labels:
    """Everyone of whom a pixel shows gets an annotation."""
    sight, image_id = Sight(shot, people), shot.index + 1
    annotations = [
        {"image_id": image_id} | _person(shot, sight, index, people[index], (visible, whole), truth)
        for index, (visible, whole) in enumerate(maps.masks(sight))
        if visible.any()
    ]
    image = {"id": image_id, "file_name": f"{image_id:08d}.jpg", "width": shot.lens.width, "height": shot.lens.height}
    image |= {"camera": camera_record(shot.lens), "conditions": shot.conditions, **shot.sequence}
    return Labels(image, annotations, maps.dense_maps(sight, people, truth))


def _person(
    shot: Shot, sight: Sight, index: int, posed: PosedPerson, masks: tuple[Array, Array], truth: Collection[str]
) -> Record:
    visible, whole = masks
    segmentation, box, area = maps.encode(visible)
    person, body = posed.person, posed.body
    shape = person.character.shape

    def fields(points: KeypointSet, world: Points, bound: Points) -> Record:
        causes, fraction = occlusion(sight, index, posed, points.keypoints, world, bound)
        return keypoint_fields(shot.lens, world, causes, fraction, person.measured[: len(world)])

    record = {"category_id": 1, "iscrowd": 0, "bbox": box, "area": area, "segmentation": segmentation}
    record |= fields(ANATOMICAL, posed.keypoints, body.keypoints(shape))
    record |= {"source": person.source, "track_id": person.track_id, **person.character.description}
    if len(body.annotator):
        clicked = blend(body.annotator_stack, shape.coefficients)
        record["annotator"] = fields(
            ANNOTATOR, skin(body, shape, person.pose, clicked, body.annotator_weights), clicked
        )
    if shot.sequence:
        record["joint_angles"] = joint_angles(person.pose.angles[0])
        record["events"] = [{"name": name, "source": source} for name, source in person.events]
    if "amodal" in truth:
        record["amodal_segmentation"], record["amodal_bbox"], whole_area = maps.encode(whole)
        record["occluded_share"] = round(1 - area / whole_area, 4)
    if "body" in truth:
        arrays = {
            "shape": shape.coefficients,
            "joints": shape.joints,
            "angles": person.pose.angles[0],
            "position": person.pose.position[0],
        }
        record["body"] = {"model": body.name} | {key: value.round(6).tolist() for key, value in arrays.items()}
        record["segment_orientations"] = posed.frames.axes[0].round(6).tolist()
    return record
