"""A shot's COCO records."""

from collections.abc import Callable, Collection
from itertools import product
from typing import Any, cast

from synth.anatomy.angles import joint_angles
from synth.anatomy.keypoints import ANATOMICAL, ANNOTATOR, KeypointSet
from synth.body.kinetics import Kinetics
from synth.body.model import blend
from synth.body.skinning import skin
from synth.body.strain import Strain
from synth.dataset.records import (
    SMALLEST_LABELLED_AREA,
    Annotation,
    ImageRecord,
    KeypointFields,
    Labels,
    camera_record,
    keypoint_fields,
    region,
)
from synth.geometry.arrays import Array, Points
from synth.labels import maps
from synth.labels.kinetics import kinetic_fields
from synth.labels.occlusion import occlusion
from synth.scene.plate_place import crowd_regions
from synth.scene.posing import PosedPerson
from synth.scene.ray_caster import RayCaster
from synth.scene.shot import Shot


def annotate(
    shot: Shot,
    people: tuple[PosedPerson, ...],
    truth: Collection[str] = (),
    kinetics: Callable[[str], Kinetics] | None = None,
) -> Labels:
    """The shot's labels, with the extra kinds of `truth` asked for. Forces and EMG need each trial's `kinetics`.

    Everyone of whom a pixel shows is annotated. As in COCO, those who cover under 32² pixels get no keypoints.
    """
    ray_caster, image_id = RayCaster(shot, people), shot.index + 1
    masks, annotations, stretches = maps.masks(ray_caster), [], {}
    for index, posed in enumerate(people):
        if not masks[index][0].any():
            continue
        annotations.append(record := _person(shot, ray_caster, index, posed, masks[index], truth))
        if kinetics:
            record.update(kinetic_fields(posed, kinetics(posed.person.source["trial"]), truth))
        if "strain" in truth:
            strain = Strain(posed.body, posed.person.avatar.shape)
            of_faces = strain.stretches(posed.person.pose)
            record["strain"] = {name: mean.round(4).tolist() for name, mean in strain.over_muscles(of_faces).items()}
            stretches[index] = strain.at_vertices(of_faces)
    image = {
        "id": image_id,
        "file_name": f"{image_id:08d}.jpg",
        "width": shot.camera.width,
        "height": shot.camera.height,
    }
    image |= {"camera": camera_record(shot.camera), "conditions": shot.conditions, **shot.sequence}
    crowds = crowd_regions(shot)
    for crowd, (visible, _) in product(crowds, masks):
        crowd &= visible == 0
    if regions := [region(crowd) for crowd in crowds if crowd.any()]:
        image["crowds"] = regions
    return Labels(cast(ImageRecord, image), annotations, maps.dense_maps(ray_caster, people, truth, stretches))


def _person(
    shot: Shot,
    ray_caster: RayCaster,
    index: int,
    posed: PosedPerson,
    masks: tuple[Array, Array],
    truth: Collection[str],
) -> Annotation:
    visible, whole = masks
    shown = region(visible)
    area = shown["area"]
    person, body = posed.person, posed.body
    shape = person.avatar.shape

    def fields(points: KeypointSet, world: Points, rest: Points) -> KeypointFields:
        causes, fraction = occlusion(ray_caster, index, posed, points.keypoints, world, rest)
        measured = person.measured[: len(world)]
        return keypoint_fields(shot.camera, world, causes, fraction, measured, area >= SMALLEST_LABELLED_AREA)

    record: dict[str, Any] = {"image_id": shot.index + 1, "category_id": 1, "iscrowd": 0}
    record |= shown
    record |= fields(ANATOMICAL, posed.keypoints, body.keypoints(shape))
    record |= {"source": person.source, "track_id": person.track_id, **person.avatar.description}
    if len(body.annotator):
        clicked = blend(body.annotator_stack, shape.coefficients)
        record["annotator"] = fields(
            ANNOTATOR, skin(body, shape, person.pose, clicked, body.annotator_weights), clicked
        )
    if shot.sequence:
        record["joint_angles"] = joint_angles(person.pose.angles[0])
        record["events"] = [{"name": name, "source": source} for name, source in person.events]
    if "amodal" in truth:
        amodal = region(whole)
        record["amodal_segmentation"], record["amodal_bbox"] = amodal["segmentation"], amodal["bbox"]
        record["occluded_share"] = round(1 - area / amodal["area"], 4)
    if "body" in truth:
        arrays = {
            "shape": shape.coefficients,
            "joints": shape.joints,
            "angles": person.pose.angles[0],
            "position": person.pose.position[0],
        }
        record["body"] = {"model": body.name} | {key: value.round(6).tolist() for key, value in arrays.items()}
        record["segment_orientations"] = posed.frames.axes[0].round(6).tolist()
    return cast(Annotation, record)
