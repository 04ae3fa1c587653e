"""How near our images, and the plain script's, come to a reference, and how many samples make the two equal."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from plain import plain_frame

from synth.geometry.arrays import Array
from synth.render import sensor
from synth.render.cycles import CyclesFrame, blender_scene, path_trace
from synth.render.renderer import Renderer
from synth.scene.posing import pose_people
from synth.scene.shot import Shot

REFERENCE_SAMPLES = 256
LADDER = (1, 2, 4, 8, 16, 32, 64)
CONTEXT = {True: 4, False: 12}
"""How many more pixels the denoiser sees around a patch, in the reference and in the plain script."""
NEAR = 8
"""Pixels within this distance of a person's outline are just inside or just outside it."""


@dataclass(frozen=True)
class Patch:
    """A square of one of our images, as displayed. Only the pixels of `counted` are scored."""

    frame: CyclesFrame
    left: int
    top: int
    gain: np.float32
    ours: Array
    counted: Array

    def by_cycles(self, samples: int) -> Array:
        reference = samples == REFERENCE_SAMPLES
        margin, side = CONTEXT[reference], len(self.ours)
        view = self.frame.camera.window(self.left - margin, self.top - margin, *[side + 2 * margin] * 2)
        image = path_trace(replace(self.frame, camera=view, samples=samples, seed=self.frame.seed + reference))
        return sensor.tone(self.gain * image[margin:-margin, margin:-margin])


def patches(shot: Shot, quality: str, side: int) -> tuple[Patch, Patch]:
    """One about a random pixel of a person, which counts the people's pixels, and one anywhere, which counts all."""
    shot = replace(shot, camera=shot.camera.pinhole)
    people, random = pose_people(shot), np.random.default_rng(shot.seed)
    image, alpha = Renderer().radiance(shot, people, quality)
    frame, gain = plain_frame(shot, people, 1), np.float32(sensor.meter(image, alpha))

    def patch(counted: Array) -> Patch:
        centre = random.choice(np.argwhere(counted))
        top, left = (centre - side // 2).clip(0, np.subtract(alpha.shape, side)).tolist()
        area = np.s_[top : top + side, left : left + side]
        return Patch(frame, left, top, gain, sensor.tone(gain * image[area]), counted[area])

    return patch(alpha > 0.5), patch(alpha > -1)


def _detail(image: Array, mask: Array) -> float:
    """Root mean square of what a small blur removes: noise and sharpness together."""
    return float(np.sqrt(np.mean((image - cv2.GaussianBlur(image, (0, 0), 1))[mask] ** 2)))


class Comparison:
    """Scores are (shots, 2): on people, and over the whole frame."""

    def __init__(self, shots: list[Shot], quality: str, side: int) -> None:
        self.patches = [patch for shot in shots for patch in patches(shot, quality, side)]
        self.truths = [patch.by_cycles(REFERENCE_SAMPLES) for patch in self.patches]
        self.errors = self.squared_errors([patch.ours for patch in self.patches])

    def squared_errors(self, images: list[Array]) -> Array:
        rows = zip(images, self.truths, self.patches, strict=True)
        return np.reshape([np.mean((image - truth)[patch.counted] ** 2) for image, truth, patch in rows], (-1, 2))

    @staticmethod
    def decibels(errors: Array) -> Array:
        """The mean of the people's scores, and the score of the other squares together, as if they were one frame."""
        return -10 * np.array([np.log10(errors[:, 0]).mean(), np.log10(errors[:, 1].mean())])

    def plain_samples(self) -> tuple[float, float]:
        """At which the plain script equals our scores on people and over the frame; at least 1."""
        blender_scene.cache_clear()  # Cycles lays out its noise for the most samples that it has yet taken
        ours, reached = self.decibels(self.errors), []
        for samples in LADDER:
            reached.append(self.decibels(self.squared_errors([patch.by_cycles(samples) for patch in self.patches])))
            if (reached[-1] >= ours).all():
                break
        rungs, rising = np.log(LADDER[: len(reached)]), np.maximum.accumulate(reached)
        people, frame = (float(np.exp(np.interp(ours[k], rising[:, k], rungs))) for k in range(2))
        return people, frame

    def detail(self, inside: bool) -> float:
        """Just inside or outside people's outlines, ours as a multiple of the reference's: the patches' median."""
        ratios = []
        for patch, truth in zip(self.patches[::2], self.truths[::2], strict=True):
            near = cv2.morphologyEx(patch.counted.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2 * NEAR + 1,) * 2)) > 0
            if (mask := near & (patch.counted == inside)).sum() > 30:
                ratios.append(_detail(patch.ours, mask) / _detail(truth, mask))
        return float(np.median(ratios or [np.nan]))
