"""The labels of one frame of real video, from the fitted bodies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from synth.appearance.description import PLAIN_APPEARANCE
from synth.dataset.records import (
    CAUSES,
    UNMEASURED,
    Annotation,
    Labels,
    Region,
    SequenceFields,
    keypoint_fields,
    region,
)
from synth.footage.subjects import Subject
from synth.footage.watching import Sighting
from synth.geometry.arrays import Array, Points
from synth.geometry.camera import Camera
from synth.labels.annotate import annotate
from synth.scene.posing import pose_people
from synth.scene.shot import Avatar, Lamp, Person, Place, Shot
from synth.scene.viewpoint import viewpoint
from synth.surfaces.mesh import Mesh

SCENE = "real video"
NEARBY_SECONDS = 0.55
"""A bystander is masked wherever they were seen within this time, which always holds one of the detector's looks."""
SAME_PERSON = 0.2
"""A box that overlaps a labelled person's by this much, as intersection over union, can be theirs."""
SMALLEST_CROWD = 100
"""In pixels. Smaller pieces of a box show between a labelled person's limbs."""
_FAR_BELOW = Mesh(np.eye(3) - (0, 0, 100), np.array([[0, 1, 2]]), np.zeros((1, 3, 2)), np.ones(3))
_NOWHERE = Place(SCENE, (_FAR_BELOW,), np.ones((1, 2, 3)), Lamp(True, np.ones(3), 0, np.ones(3)))
"""The room is unknown, so nothing in it hides anyone."""


@dataclass(frozen=True, eq=False)
class Annotator:
    """Labels the frames of one aligned video. `offset` is the recording's time at its first frame, in seconds."""

    subjects: list[Subject]
    camera: Camera
    offset: float
    sightings: list[Sighting]

    @cached_property
    def _avatars(self) -> list[Avatar]:
        return [Avatar(each.motion.body, each.motion.shape, PLAIN_APPEARANCE) for each in self.subjects]

    def labels(self, index: int, sequence: SequenceFields, step: float) -> Labels | None:
        """For the image with this index, at `sequence["time"]`. None if no recorded person has keypoints in it.

        `step` is the time between labelled frames, each of which gets the gait events that are nearest to it.
        """
        time, people, keypoints = sequence["time"], [], []
        for number, (subject, avatar) in enumerate(zip(self.subjects, self._avatars, strict=True), 1):
            if found := subject.at(time):
                rate = subject.motion.rate
                events = [each[1:] for each in subject.motion.events if -step / 2 <= each[0] / rate - time < step / 2]
                source = dict(zip(("subject", "trial"), ids(number), strict=True), frame=round(time * rate))
                people.append(Person(avatar, found[0], found[2], source, number, tuple(events)))
                keypoints.append(found[1])
        if not any(self.camera.project(each)[1].any() for each in keypoints):
            return None
        conditions = {"scene": SCENE, **viewpoint(self.camera, people[0]), "people": len(people)}
        shot = Shot(index, "", 0, tuple(people), _NOWHERE, self.camera, conditions=conditions, sequence={**sequence})
        posed = tuple(replace(each, keypoints=own) for each, own in zip(pose_people(shot), keypoints, strict=True))
        labels = annotate(shot, posed)
        annotations = [self._measured(each) for each in labels.annotations]
        if crowds := self._crowds(time - self.offset, annotations):
            labels.image["crowds"] = crowds
        return replace(labels, annotations=annotations) if any(each["num_keypoints"] for each in annotations) else None

    def _measured(self, annotation: Annotation) -> Annotation:
        """Without what is only the fitted body's guess, which a real picture does not bear out."""
        measured, points = np.array(annotation["measured"]), np.array(annotation["keypoints_3d"])
        causes = np.where(measured, [CAUSES.index(cause) for cause in annotation["occlusion"]], UNMEASURED)
        fraction, labelled = np.array(annotation["visible_fraction"]), annotation["num_keypoints"] > 0
        record: dict[str, Any] = {
            **annotation,
            **keypoint_fields(self.camera, points, causes, fraction, measured, labelled),
        }
        record.pop("annotator", None)
        if self.subjects[annotation["track_id"] - 1].fingerprint is None:  # joint centres alone fix few of the angles
            del record["joint_angles"]
        return cast(Annotation, record)

    @cached_property
    def _bystanders(self) -> tuple[Array, Array]:
        """The times (N,) and boxes (N, 4) of those who were seen while the recording lasts, and are not in it."""
        rows = []
        for sighting in self.sightings:
            found = [each[1] for subject in self.subjects if (each := subject.at(sighting.time + self.offset))]
            boxes = sighting.boxes if found else sighting.boxes[:0]
            for keypoints in found:
                boxes = self._without(boxes, keypoints)
            rows += [[sighting.time, *box] for box in boxes]
        table = np.reshape(rows, (-1, 5))
        return table[:, 0], table[:, 1:]

    def _without(self, boxes: Array, keypoints: Points) -> Array:
        if not len(boxes):
            return boxes
        overlaps = coco_mask.iou(boxes.astype(float), np.array([self.camera.bounds(keypoints, 0)], float), [0])[:, 0]
        return np.delete(boxes, overlaps.argmax(), 0) if overlaps.max() > SAME_PERSON else boxes

    def _crowds(self, video_time: float, annotations: list[Annotation]) -> list[Region]:
        times, boxes = self._bystanders
        nearby = boxes[np.abs(times - video_time) < NEARBY_SECONDS]
        if not len(nearby):
            return []
        mask = np.zeros((self.camera.height, self.camera.width), bool)
        for left, top, right, bottom in np.c_[nearby[:, :2], nearby[:, :2] + nearby[:, 2:] + 1].clip(min=0).astype(int):
            mask[top:bottom, left:right] = True
        for annotation in annotations:
            mask &= coco_mask.decode(annotation["segmentation"]) == 0
        count, parts = cv2.connectedComponents(mask.astype(np.uint8))
        return [region(part) for number in range(1, count) if (part := parts == number).sum() >= SMALLEST_CROWD]


def ids(number: int) -> tuple[str, str]:
    """The neutral ids of a recording's person, counted from 1: as a subject and as a trial."""
    return f"subject-{number:03d}", f"trial-{number:03d}"
