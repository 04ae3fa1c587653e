"""Draws labels on images: left is blue and right orange; visible is a dot and occluded a ring."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from synth.anatomy.keypoints import COCO, POINTS, KeypointSet
from synth.dataset.records import CocoAnnotation, ImageRecord, Region, camera_of
from synth.geometry.arrays import Array

COLOURS = {"left": (255, 190, 40), "right": (30, 150, 255)}
MIDLINE, INK, PAPER = (240, 240, 240), (20, 20, 20), (34, 30, 28)
YOLO_PADDING = 114
NEWTONS_A_METRE = 1000
"""The length of a force's arrow in the world."""
TILE = (400, 300)
_SHIFT = 4


def decode(jpeg: bytes) -> Array:
    """An image file's pixels, as BGR bytes."""
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def encode(image: Array, quality: int = 90) -> bytes:
    """BGR pixels as a JPEG file."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def painted_over(jpeg: bytes, regions: Sequence[Region]) -> bytes:
    """An image with these regions in plain grey."""
    image = decode(jpeg)
    for each in regions:
        image[coco_mask.decode(each["segmentation"]) > 0] = YOLO_PADDING
    return encode(image, 95)


def side_colour(*names: str) -> tuple[int, int, int]:
    """The BGR colour of a keypoint, or of the line between two."""
    sides = {name.split("_")[0] for name in names}
    return COLOURS.get(sides.pop(), MIDLINE) if len(sides) == 1 else MIDLINE


def _fixed(point: Array) -> list[int]:
    return list(np.round(point[:2] * 2**_SHIFT).astype(int).tolist())


def _mark(image: Array, point: Array, colour: tuple[int, int, int], visible: bool, radius: float = 3) -> None:
    size = int(radius * 2**_SHIFT)
    cv2.circle(image, _fixed(point), size + 2**_SHIFT, INK if visible else colour, -1, cv2.LINE_AA, _SHIFT)
    cv2.circle(image, _fixed(point), size - 4 * (not visible), colour if visible else INK, -1, cv2.LINE_AA, _SHIFT)


def labelled(
    jpeg: bytes,
    annotations: Sequence[CocoAnnotation],
    box: tuple[int, int] = TILE,
    points: KeypointSet = COCO,
    record: ImageRecord | None = None,
) -> Array:
    """An image scaled to fit `box`, with each person's skeleton. Keypoints beyond those of `points` are not drawn.

    With the image's `record`, ground reaction forces are drawn too.
    """
    image = decode(jpeg)
    scale = min(box[0] / image.shape[1], box[1] / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    draw_people(image, annotations, points, scale)
    if record:
        _draw_forces(image, annotations, record, scale)
    return image


def force_arrows(annotation: Mapping[str, Any], record: ImageRecord) -> dict[str, Array]:
    """For each side, the pixels (2, 2) of an arrow from the centre of pressure, as far as it is in view."""
    arrows = {}
    for side, reaction in annotation.get("ground_reaction", {}).items():
        if reaction:
            along = np.linspace(0, np.divide(reaction["force"], NEWTONS_A_METRE), 50)
            pixels, inside = camera_of(record).project(reaction["centre"] + along)
            if inside.any():
                arrows[side] = pixels[inside][[0, -1]]
    return arrows


def _draw_forces(image: Array, annotations: Sequence[Mapping[str, Any]], record: ImageRecord, scale: float) -> None:
    for annotation in annotations:
        for side, ends in force_arrows(annotation, record).items():
            start, end = map(_fixed, (ends + 0.5) * scale - 0.5)
            for colour, width in (INK, 4), (COLOURS[side], 2):
                cv2.arrowedLine(image, start, end, colour, width, cv2.LINE_AA, _SHIFT, 0.12)


def draw_people(image: Array, annotations: Sequence[Mapping[str, Any]], points: KeypointSet, scale: float = 1) -> None:
    """Draws each person's `keypoints`, at a size that suits their `bbox`, on an image that is resized by `scale`."""
    for annotation in annotations:
        found = np.reshape(annotation["keypoints"], (-1, 3))[: len(points.names)].astype(float)
        found[:, :2] = (found[:, :2] + 0.5) * scale - 0.5
        for a, b in points.edges:
            if found[a, 2] and found[b, 2]:
                colour = side_colour(points.names[a], points.names[b])
                cv2.line(image, _fixed(found[a]), _fixed(found[b]), colour, 1, cv2.LINE_AA, _SHIFT)
        radius = np.clip(max(annotation["bbox"][2:]) * scale / 70, 1.5, 4)
        for row in np.argsort(found[:, 2]):
            if found[row, 2]:
                size = radius * (0.6 if POINTS[points.names[row]].sigma < 0.04 else 1)  # the face's points lie close
                _mark(image, found[row], side_colour(points.names[row]), found[row, 2] == 2, size)


def contact_sheet(tiles: Sequence[Array], columns: int = 4) -> bytes:
    """A JPEG of images in a grid, each at most `TILE` in size, above a legend."""
    columns = min(columns, len(tiles))
    width, height = TILE[0] + 4, TILE[1] + 4
    sheet = np.full((-(-len(tiles) // columns) * height + 30, columns * width, 3), PAPER, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = (
            index // columns * height + (height - len(tile)) // 2,
            index % columns * width + (width - tile.shape[1]) // 2,
        )
        sheet[top : top + len(tile), left : left + tile.shape[1]] = tile
    key = (
        ("left", COLOURS["left"], True),
        ("right", COLOURS["right"], True),
        ("visible", MIDLINE, True),
        ("occluded", MIDLINE, False),
    )
    for index, (text, colour, visible) in enumerate(key):
        _mark(sheet, np.array([14 + 90 * index, len(sheet) - 15]), colour, visible, 4)
        cv2.putText(
            sheet, text, (26 + 90 * index, len(sheet) - 10), cv2.FONT_HERSHEY_SIMPLEX, 0.48, MIDLINE, 1, cv2.LINE_AA
        )
    return encode(sheet)
