"""How near our people, and the plain script's, come to a reference, and how many samples make the two equal."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from plain import PlainCycles

from synth.geometry.arrays import Array
from synth.render import sensor
from synth.render.renderer import Renderer
from synth.render.tiles import tiles
from synth.scene.posing import PosedPerson, pose_people
from synth.scene.shot import Shot

REFERENCE_SAMPLES = 256
SIDE, CONTEXT = 128, 12
"""A patch's size in pixels, and how much more the plain script's denoiser sees around it."""
NEAR = 8
"""Pixels within this distance of a person's outline are just inside or just outside it."""


@dataclass(frozen=True)
class Patch:
    """A square of one of our images, about a pixel of a person that is chosen at random. Colours are as displayed."""

    shot: Shot
    people: tuple[PosedPerson, ...]
    left: int
    top: int
    gain: np.float32
    ours: Array
    person: Array
    seams: Array
    """The pixels beside a border between two of the tiles that Cycles rendered."""

    @classmethod
    def of(cls, shot: Shot, renderer: Renderer, quality: str) -> "Patch":
        shot = replace(shot, camera=shot.camera.pinhole)
        people = pose_people(shot)
        image, alpha = renderer.radiance(shot, people, quality)
        centre = np.random.default_rng(shot.seed).choice(np.argwhere(alpha > 0.5))
        top, left = (centre - SIDE // 2).clip(0, np.subtract(alpha.shape, SIDE)).tolist()
        area, gain = np.s_[top : top + SIDE, left : left + SIDE], np.float32(sensor.meter(image, alpha))
        numbers = np.zeros(alpha.shape, np.uint8)
        for number, tile in enumerate(tiles(shot.camera, [mesh for each in people for mesh in each.meshes])):
            numbers[tile] = number + 1
        seams = cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        return cls(shot, people, left, top, gain, sensor.tone(gain * image[area]), alpha[area] > 0.5, seams[area])

    def by(self, plain: PlainCycles, samples: int) -> Array:
        view = self.shot.camera.window(self.left - CONTEXT, self.top - CONTEXT, *[SIDE + 2 * CONTEXT] * 2)
        image = plain.render(self.shot, self.people, samples, view)
        return sensor.tone(self.gain * image[CONTEXT:-CONTEXT, CONTEXT:-CONTEXT])

    @cached_property
    def regions(self) -> dict[str, Array]:
        shape = np.ones((2 * NEAR + 1,) * 2, np.uint8)
        near = cv2.morphologyEx(self.person.view(np.uint8), cv2.MORPH_GRADIENT, shape) > 0
        return {"inside": near & self.person, "outside": near & ~self.person, "on seams": self.seams & self.person}


def _decibels(image: Array, truth: Array, mask: Array) -> float:
    return float(-10 * np.log10(np.mean((image - truth)[mask] ** 2)))


def _detail(image: Array, mask: Array) -> float:
    """Root mean square of what a small blur removes: noise and sharpness together."""
    return float(np.sqrt(np.mean((image - cv2.GaussianBlur(image, (0, 0), 1))[mask] ** 2)))


class Comparison:
    def __init__(self, shots: list[Shot], quality: str) -> None:
        renderer = Renderer("cpu")
        self._patches = [Patch.of(shot, renderer, quality) for shot in shots]
        plain = PlainCycles()
        self._truths = [patch.by(plain, REFERENCE_SAMPLES) for patch in self._patches]
        self.decibels = self._score([patch.ours for patch in self._patches])

    def _score(self, images: list[Array]) -> Array:
        rows = zip(images, self._truths, self._patches, strict=True)
        return np.array([_decibels(image, truth, patch.person) for image, truth, patch in rows])

    def plain_samples(self) -> float:
        """At which the plain script's mean equals ours, between two whole numbers; at least 1."""
        plain = PlainCycles()  # afresh, since Cycles lays out its noise for the most samples that it has yet taken
        reached: list[float] = []
        while not reached or reached[-1] < self.decibels.mean():
            reached.append(self._score([patch.by(plain, len(reached) + 1) for patch in self._patches]).mean())
        return float(np.interp(self.decibels.mean(), np.maximum.accumulate(reached), np.arange(len(reached)) + 1))

    def detail(self, region: str) -> float:
        """Ours as a multiple of the reference's: the median over the patches."""
        rows = ((patch, truth, patch.regions[region]) for patch, truth in zip(self._patches, self._truths, strict=True))
        ratios = [_detail(patch.ours, mask) / _detail(truth, mask) for patch, truth, mask in rows if mask.sum() > 30]
        return float(np.median(ratios or [np.nan]))
