"""An annotation in another skeleton, or without its occluded keypoints."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from synth.anatomy.keypoints import ANNOTATOR, KEYPOINT, KEYPOINT_SETS, POINTS, KeypointSet, keypoint_set
from synth.config.tables import mirrored
from synth.config.userfiles import suggest
from synth.dataset.layout import Dataset
from synth.dataset.records import (
    CAUSES,
    OUTSIDE,
    SELF,
    UNMEASURED,
    AnnotatedImage,
    Annotation,
    ImageRecord,
    KeypointFields,
    camera_of,
    keypoint_fields,
)
from synth.reporting.errors import SynthError

OCCLUDING = CAUSES[SELF:OUTSIDE]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def find_skeleton(name: str) -> KeypointSet:
    """The skeleton that a user means: by its name, or as a list of keypoints, given directly or in a text file."""
    return parse_skeleton(skeleton_text(name))


def skeleton_text(name: str) -> str:
    """A file of keypoints as a list with commas, which can be sent to a service. Anything else is left as it is."""
    if "," in name or name in KEYPOINT_SETS or not Path(name).is_file():
        return name
    text = Path(name).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise SynthError(f"{name} is not UTF-8 text. Save it as that, with one keypoint to a line.")
    return ",".join(_words(re.sub(r"#.*", "", text))) + ","


def parse_skeleton(text: str) -> KeypointSet:
    """A skeleton from its name, however it is spelt, or from a list of keypoints with commas. It reads no file."""
    short = "".join(_words(text)).replace("_", "").replace("openpose", "").replace("human36m", "h36m")
    for key, points in KEYPOINT_SETS.items():
        if short in (key.replace("-", ""), key.rstrip("0123456789"), f"{key}17"):
            return points
    names = _words(text)
    if "," not in text or not names:
        raise SynthError(
            f"Unknown skeleton '{text}'; {suggest(text, KEYPOINT_SETS)} Or list keypoints, with commas or in a file."
        )
    for point in names:
        if point not in POINTS:
            raise SynthError(f"Unknown keypoint '{point}'; {suggest(point, POINTS)}")
        if mirrored(point) not in names or names.count(point) > 1:
            raise SynthError(
                f"List {point} once, and {mirrored(point)} too: trainers mirror images, which swaps the two."
            )
    return keypoint_set("custom", "a chosen list of anatomical points", names)


def dropped_causes(occluded: str) -> tuple[str, ...]:
    """The causes of occlusion that `--occluded` drops, from `keep`, `drop` or a list of causes."""
    causes = {"keep": [], "drop": list(OCCLUDING)}.get(occluded.strip().lower(), _words(occluded))
    if not set(causes) <= set(OCCLUDING):
        raise SynthError(
            f"--occluded takes keep, drop, or causes to drop from: {', '.join(OCCLUDING)}. Not '{occluded}'."
        )
    return tuple(causes)


def select(annotation: Annotation, image: ImageRecord, points: KeypointSet) -> Annotation:
    """An annotation that holds the anatomical set, with the keypoints of another skeleton."""
    rows = [KEYPOINT[point.seen_as] for point in points.keypoints]
    flat = [value for row in rows for value in annotation["keypoints"][3 * row : 3 * row + 3]]
    fields: KeypointFields = {
        "keypoints": flat,
        "num_keypoints": sum(v > 0 for v in flat[2::3]),
        "keypoints_3d": [annotation["keypoints_3d"][row] for row in rows],
        "occlusion": [annotation["occlusion"][row] for row in rows],
        "visible_fraction": [annotation["visible_fraction"][row] for row in rows],
        "measured": [annotation["measured"][row] for row in rows],
    }
    if any(point.mean_of != (point.seen_as,) for point in points.keypoints):
        world, measured = np.array(annotation["keypoints_3d"]), np.array(annotation["measured"])
        members = [[KEYPOINT[name] for name in point.mean_of] for point in points.keypoints]
        shares = np.array([np.bincount(each, minlength=len(world)) / len(each) for each in members])
        causes = np.array([CAUSES.index(cause) for cause in fields["occlusion"]])
        causes[shares @ np.equal(annotation["occlusion"], CAUSES[UNMEASURED]) > 0] = UNMEASURED
        fraction, labelled = np.array(fields["visible_fraction"]), annotation["num_keypoints"] > 0
        fields = keypoint_fields(camera_of(image), shares @ world, causes, fraction, shares @ ~measured == 0, labelled)
    return {**annotation, **fields}


def drop(annotation: Annotation, causes: tuple[str, ...]) -> Annotation:
    """An annotation with (0, 0, 0) for the keypoints that these causes hide, since trainers treat v = 1 like v = 2."""
    flat = list(annotation["keypoints"])
    for row, cause in enumerate(annotation["occlusion"]):
        if cause in causes:
            flat[3 * row : 3 * row + 3] = 0, 0, 0
    return annotation | {"keypoints": flat, "num_keypoints": sum(v > 0 for v in flat[2::3])}


def read_as(
    dataset: Dataset, split: str, points: KeypointSet, dropped: tuple[str, ...] = ()
) -> Iterator[AnnotatedImage]:
    """Each image of a split with its people, in any skeleton, without the keypoints that the `dropped` causes hide."""
    stored = points.name in ("coco", "anatomical", ANNOTATOR.name)
    for image, annotations in dataset.read(split, points.name if stored else "anatomical"):
        yield image, [drop(each if stored else select(each, image, points), dropped) for each in annotations]
