"""Takes the people out of a fixed camera's frames, and measures the camera's noise and blur."""

from collections.abc import Iterable, Sequence
from itertools import islice

import cv2
import numpy as np
from scipy import ndimage

from synth.geometry.arrays import Array, single, spread

FRAMES, FIRST_FRAMES = 9, 1800
"""So many of a video's frames are used, from among its first so many."""
MARGIN = 0.04
"""A person's box grows by this share of its longer side, for the fingers and feet that a detector cuts off."""
DIFFERENT = 25
"""Pixels that differ by more, out of 255, show different things."""
_HIDDEN = 256


def evenly_spaced(frames: Iterable[Array]) -> list[Array]:
    """Up to FRAMES of them. Only twice as many are ever held."""
    kept: list[Array] = []
    step = 1
    for index, frame in enumerate(islice(frames, FIRST_FRAMES)):
        if index % step == 0:
            kept.append(frame)
        if len(kept) == 2 * FRAMES:
            kept, step = kept[::2], 2 * step
    return [kept[index] for index in spread(np.arange(len(kept)), FRAMES)]


def covered(size: Sequence[int], boxes: Array) -> Array:
    """The mask (height, width) of people's boxes (N, 4) of left, top, width and height, with a margin."""
    mask = np.zeros(size[:2], bool)
    for box in boxes:
        margin = MARGIN * box[2:].max() + 2
        left, top, right, bottom = np.r_[box[:2] - margin, box[:2] + box[2:] + margin].clip(0).astype(int)
        mask[top:bottom, left:right] = True
    return mask


def median_outside(frames: Sequence[Array], masks: Sequence[Array]) -> tuple[Array, Array]:
    """Each pixel's median over the frames whose mask leaves it clear, and the mask of the pixels that have none.

    A person may have been missed in a frame, so in a video a pixel needs three clear frames, or two that agree.
    """
    stack, hidden = np.array(frames, np.uint16), np.array(masks)
    stack[hidden] = _HIDDEN
    stack.sort(0)
    clear = len(frames) - hidden.sum(0)
    middle = np.take_along_axis(stack, (np.maximum(clear - 1, 0) // 2)[None, ..., None], 0)[0]
    if len(frames) < 3:
        return middle.astype(np.uint8), hidden.any(0)
    differ = ((clear == 2) & (stack[1] - stack[0] > DIFFERENT).any(2)).view(np.uint8)
    differ = cv2.dilate(cv2.erode(differ, np.ones((7, 7), np.uint8)), np.ones((31, 31), np.uint8))
    return middle.astype(np.uint8), (clear < 2) | ((clear == 2) & (differ > 0))


def painted_over(image: Array, hole: Array) -> Array:
    """The image with a hole filled by what lies beside it, mirrored, which keeps the room's colours and grain."""
    if not hole.any():
        return image
    nearest = ndimage.distance_transform_edt(hole, (3, 1), return_distances=False, return_indices=True)
    mirrored = np.clip(2 * nearest - np.indices(hole.shape), 0, np.reshape(hole.shape, (2, 1, 1)) - 1)
    filled = image[*np.where(hole[*mirrored], nearest, mirrored)]
    jumps = cv2.morphologyEx(single(nearest.sum(0)), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 12  # where two sides meet
    width = max(hole.shape) / 100
    soft = np.minimum(cv2.GaussianBlur(single(jumps), (0, 0), width) * 2 * width, 1) * hole
    return cv2.blendLinear(cv2.GaussianBlur(filled, (0, 0), width), filled, single(soft), single(1 - soft))


def camera_shift(frame: Array, other: Array) -> float:
    """How far the picture has moved between two frames, in pixels. 0 if they have too little in common to tell."""
    first, second = (single(cv2.pyrDown(_grey(each))) for each in (frame, other))
    shift, certainty = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
    return 2 * float(np.hypot(*shift)) * (certainty > 0.1)


def flicker(frame: Array, median: Array) -> float:
    """The standard deviation of the noise that a frame has and the median has not, as a share of white."""
    difference = _grey(frame) - _grey(median)
    return _quiet_deviation(difference - cv2.GaussianBlur(difference, (0, 0), 4))


def noise_level(image: Array) -> float:
    """The standard deviation of an image's noise, as a share of white, from its plainest parts."""
    grey = _grey(image)
    return 1.15 * _quiet_deviation(grey - cv2.GaussianBlur(grey, (0, 0), 1.5))  # the blur keeps some of the noise


def _quiet_deviation(detail: Array) -> float:
    """In the lower quartile of small blocks, where there is nothing but noise."""
    return float(np.sqrt(np.percentile(cv2.blur(detail**2, (16, 16))[::8, ::8].clip(0), 25)))


def blur_width(image: Array) -> float:
    """The standard deviation of the blur of an image's sharper edges, in pixels.

    The sharper an edge is, the more of its slope it loses to a further blur (Zhuo and Sim 2011).
    """
    grey, widths = _grey(image), (1.0, 2.0)
    fine, coarse = (np.hypot(*np.gradient(cv2.GaussianBlur(grey, (0, 0), width))) for width in widths)
    edges = (cv2.Canny(cv2.GaussianBlur(image, (0, 0), 1), 40, 80) > 0) & (fine > 1.01 * coarse)
    if edges.sum() < 100:
        return 0.0
    ratio = np.percentile(fine[edges] / np.maximum(coarse[edges], 1e-6), 50) ** 2
    variance = (widths[1] ** 2 - ratio * widths[0] ** 2) / (ratio - 1) - 1 / 3  # less that of the difference itself
    return float(np.sqrt(np.clip(variance, 0, 9)))


def _grey(image: Array) -> Array:
    return cv2.cvtColor(single(image), cv2.COLOR_BGR2GRAY) / 255
