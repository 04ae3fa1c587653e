"""The records of a dataset: its images, and the annotations of the people in them.

They are COCO's JSON objects with fields of our own, typed as they are read and written. `docs/datasets.md` defines
each field. A key marked `NotRequired` appears only in some jobs, or only in later format versions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np
from pycocotools import mask as coco_mask

from synth.geometry.arrays import Array, Points
from synth.geometry.camera import Camera

CAUSES = ("visible", "self", "clothing", "person", "object", "outside", "unmeasured")
"""What hides a keypoint, if anything does. In real video, one that no marker informed is `unmeasured`, with v = 0."""
VISIBLE, SELF, CLOTHING, PERSON, OBJECT, OUTSIDE, UNMEASURED = range(len(CAUSES))
SMALLEST_LABELLED_AREA = 32**2
"""In pixels. As in COCO, a person with a smaller mask has a box and a mask but no keypoints."""


class CameraRecord(TypedDict):
    """OpenCV's camera model, from the world in metres to pixels."""

    name: str
    K: list[list[float]]
    R: list[list[float]]
    t: list[float]
    distortion: list[float]


class Conditions(TypedDict, total=False):
    """How an image was made. Angles are in degrees, and the distance to the main person is in metres."""

    scene: str
    light: str
    azimuth: float
    elevation: float
    distance: float
    field_of_view: float
    people: int
    occluder: bool
    group: bool
    baggy: bool
    unusual_pose: bool
    extreme_view: bool
    pose: str
    mirrored: bool
    effects: dict[str, float]


class SequenceFields(TypedDict, total=False):
    """An image's place in a sequence. `time` is in seconds from the start of the recording."""

    sequence_id: int
    frame_index: int
    time: float
    video_frame: int  # in a dataset of real video: the frame of the original file, from 0


class Origin(TypedDict):
    """Where an image of a merged export comes from: its source's number, from 1, and its id there."""

    source: int
    id: int | str


class Licence(TypedDict):
    """An entry of an export's `licenses`, with the number of the source that it comes from."""

    id: int
    name: str
    source: int


class Mask(TypedDict):
    """COCO's compressed run-length encoding. `size` is the height and width."""

    size: list[int]
    counts: str


class Region(TypedDict):
    """Some of an image's pixels, with their box (x, y, width and height) and their number."""

    bbox: list[float]
    area: int
    segmentation: Mask


class CocoImage(TypedDict):
    """An entry of any COCO file's `images`."""

    id: int
    file_name: str
    width: int
    height: int
    license: NotRequired[int]
    origin: NotRequired[Origin]
    crowds: NotRequired[list[Region]]  # people without labels; a COCO file lists them as annotations with iscrowd 1


class ImageRecord(CocoImage, SequenceFields):
    """An image of one of our datasets."""

    camera: CameraRecord
    conditions: Conditions


class KeypointFields(TypedDict):
    """The fields that depend on the skeleton. `keypoints` is x, y in pixels and COCO's v, for each keypoint in turn."""

    keypoints: list[float]
    num_keypoints: int
    keypoints_3d: list[list[float]]
    occlusion: list[str]
    visible_fraction: list[float]
    measured: list[bool]


class SourceRecord(TypedDict):
    """The recorded frame that a pose comes from, under the dataset's neutral ids."""

    subject: str
    trial: str
    frame: int
    mirrored: NotRequired[bool]  # left and right were exchanged
    varied: NotRequired[str]  # the kind of pose that replaced the recorded one, or its upper body
    moved: NotRequired[bool]  # the recording was moved into the calibrated cameras' view


class GaitEvent(TypedDict):
    """A heel strike or toe-off, and how it was found."""

    name: str
    source: str


class BodyRecord(TypedDict):
    """A body model's shape coefficients, rest joints (m), rotation vectors (rad) and root position (m)."""

    model: str
    shape: list[float]
    joints: list[list[float]]
    angles: list[list[float]]
    position: list[float]


class AppearanceFields(TypedDict, total=False):
    """How a rendered person was drawn."""

    age: int
    sex: str
    bmi: float
    skin_tone: int | str
    hair: str
    beard: str
    expression: str
    outfit: str
    top: str
    bottom: str
    footwear: str
    headwear: str
    glasses: str
    face_mask: bool
    markers: str
    aid: str
    prop: str
    retargeted: bool


class GroundReaction(TypedDict):
    """In the world: the ground's force on a foot (N), its centre of pressure (m), and the moment about that (N·m)."""

    force: list[float]
    centre: list[float]
    moment: list[float]


class KineticFields(TypedDict, total=False):
    """What the lab measured in the recorded frame, and the strain of the drawn skin."""

    ground_reaction: dict[str, GroundReaction | None]  # for left and right
    body_mass: float | None  # of the recorded person, in kilograms
    emg: dict[str, float]  # each muscle's envelope, as a share of its peak in the recording
    strain: dict[str, list[float]]  # the larger and smaller principal stretch over each muscle


class CocoAnnotation(TypedDict):
    """An entry of any COCO file's `annotations`: one person in one image. `bbox` is x, y, width and height."""

    id: NotRequired[int]  # given when the file is written
    image_id: int
    category_id: int
    iscrowd: int
    bbox: list[float]
    area: float
    keypoints: list[float]
    num_keypoints: int


class Annotation(CocoAnnotation, KeypointFields, AppearanceFields, KineticFields):
    """A person in one of our datasets."""

    segmentation: Mask
    source: SourceRecord
    track_id: int
    annotator: NotRequired[KeypointFields]  # in shards only: the points that COCO's annotators would click
    joint_angles: NotRequired[dict[str, list[float]]]
    events: NotRequired[list[GaitEvent]]
    amodal_segmentation: NotRequired[Mask]
    amodal_bbox: NotRequired[list[float]]
    occluded_share: NotRequired[float]
    body: NotRequired[BodyRecord]
    segment_orientations: NotRequired[list[list[list[float]]]]


AnnotatedImage = tuple[ImageRecord, list[Annotation]]
CocoRow = tuple[CocoImage, Sequence[CocoAnnotation]]
"""An image and its people, from a dataset or from any COCO file."""


@dataclass(frozen=True)
class Labels:
    """All that is known of one image. Its annotations hold the anatomical keypoint set."""

    image: ImageRecord
    annotations: list[Annotation]
    maps: dict[str, Array]


def region(mask: Array) -> Region:
    """The pixels at which a (height, width) mask is true."""
    code = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {
        "bbox": coco_mask.toBbox(code).tolist(),
        "area": int(coco_mask.area(code)),
        "segmentation": {"size": code["size"], "counts": code["counts"].decode()},
    }


def camera_record(camera: Camera) -> CameraRecord:
    """A camera as an image's record stores it."""
    K, R, t, distortion = (each.tolist() for each in (camera.K, camera.R, camera.t, camera.distortion))
    return {"name": camera.name, "K": K, "R": R, "t": t, "distortion": distortion}


def camera_of(image: ImageRecord) -> Camera:
    """The camera that took an image."""
    stored = image["camera"]
    arrays = (np.array(each, float) for each in (stored["K"], stored["R"], stored["t"], stored["distortion"]))
    return Camera(stored["name"], image["width"], image["height"], *arrays)


def keypoint_fields(
    camera: Camera, points: Points, causes: Array, fraction: Array, measured: Array, labelled: bool = True
) -> KeypointFields:
    """Projects world points (K, 3), in metres. `causes` are indices into `CAUSES`, and `fraction` the visible share.

    For a person who is not `labelled`, every 2D keypoint is (0, 0, 0), and the other fields stay true.
    """
    points = points.round(7)
    pixels, inside = camera.project(points)
    causes = np.where(inside | (causes == UNMEASURED), causes, OUTSIDE)
    flags = np.select([causes == VISIBLE, causes < OUTSIDE], [2, 1], 0) * labelled
    return {
        "keypoints": [
            value
            for (x, y), v in zip(pixels.round(3).tolist(), flags.tolist(), strict=True)
            for value in ((x, y, v) if v else (0, 0, 0))
        ],
        "num_keypoints": int(np.count_nonzero(flags)),
        "keypoints_3d": points.tolist(),
        "occlusion": [CAUSES[cause] for cause in causes],
        "visible_fraction": (fraction * (causes < OUTSIDE)).tolist(),
        "measured": measured.tolist(),
    }
