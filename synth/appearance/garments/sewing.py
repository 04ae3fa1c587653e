"""Paints a garment's pattern: its fabric, with the hems, seams, pockets and prints of `assets/wardrobe.yaml`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from synth.appearance.garments.form import PANELS, SPAN
from synth.appearance.outfits import Garment
from synth.config.tables import table
from synth.geometry.arrays import Array, single
from synth.surfaces.colour import LUMINANCE
from synth.surfaces.material import CLOTH, Material
from synth.surfaces.painting import lettering, scribble
from synth.surfaces.textures import pixels

SIZE, RELIEF_SIZE = 512, 256
UNSHADED = 200
_SUBPIXEL_BITS = 3
_FLAT = 128
_METRES_A_LEVEL = 3e-5
_DYES = {"white": (228, 228, 224), "black": (30, 28, 28), "metal": (165, 160, 150), "leather": (58, 38, 26)}
_MATERIALS = {
    "stretch": Material(roughness=0.62, specular=0.012, sheen=0.12),
    "nylon": Material(roughness=0.52, specular=0.018, sheen=0.1),
    "leather": Material(roughness=0.38, specular=0.035),
}


def fabric_material(garment: Garment) -> Material:
    """How the garment's fabric reflects light."""
    return _MATERIALS.get(garment.texture.kind, CLOTH)


def shaded(colours: Array, shade: Array) -> Array:
    """RGBA bytes, multiplied by bytes in which UNSHADED stands for 1."""
    return cv2.multiply(colours, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGBA), scale=1 / UNSHADED)


@dataclass(frozen=True, eq=False)
class Sewing:
    """One garment's pattern. `kind` is top or bottom, and `hems` (edges, 2, 2) are in texture coordinates."""

    garment: Garment
    kind: str
    hems: Array

    @cached_property
    def painting(self) -> tuple[Array, Array]:
        """Its colours (SIZE, SIZE, 4) and its relief (RELIEF_SIZE, RELIEF_SIZE), as bytes."""
        garment, details = self.garment, table("wardrobe")["details"]
        canvas = _Canvas(garment)
        for stroke in (each for name in (self.kind, *garment.details) for each in details.get(name, ())):
            canvas.draw(stroke)
        band = 0.04 if "ribbed" in garment.details else 0.018
        hems = list(self.hems * SPAN)
        canvas.stroke(hems, "seam", 2 * band + 0.006)
        canvas.stroke(hems, "ribbing" if "ribbed" in garment.details else "level", 2 * band)
        if "piping" in garment.details:
            canvas.stroke(hems, "trim", 0.022)
        return canvas.finish()

    @property
    def relief(self) -> Array:
        """The height of its seams and pockets, in metres."""
        return (single(self.painting[1]) - _FLAT) * _METRES_A_LEVEL


class _Canvas:
    """Positions and widths are in metres of cloth."""

    def __init__(self, garment: Garment) -> None:
        self.random = np.random.default_rng(garment.texture.seed)
        self.colours = cv2.resize(pixels(garment.texture), (SIZE, SIZE))
        self.relief = np.full((SIZE, SIZE), _FLAT, np.uint8)
        own, trim, third = 255 * single(garment.texture.colours)
        if abs((trim - own) @ LUMINANCE) < 50:
            trim = single(_DYES["black" if own @ LUMINANCE > 120 else "white"])
        self.dyes = {name: single(dye) for name, dye in _DYES.items()} | {"trim": trim, "third": third}

    def draw(self, stroke: dict[str, Any]) -> None:
        """One of the wardrobe's strokes, on each of its panels."""
        points = np.reshape(stroke["at"], (-1, 2))
        for name in np.atleast_1d(stroke["panel"]):
            ways = (1, -1) if name in ("front", "back") and not stroke.get("once") else (1,)
            places = PANELS[name][: 1 if stroke.get("once") else 2]
            lines = [points * (way * mirror, 1) + (u, v) for u, v, way in places for mirror in ways]
            if "repeat" in stroke:
                lines = [line - (0, row * stroke["repeat"]) for line in lines for row in range(8)]
            if stroke["ink"] in ("print", "words", "number"):
                self._print(lines[0], stroke["ink"])
            elif stroke.get("dots"):
                self.stroke([np.array([dot, dot]) for line in lines for dot in line], stroke["ink"], stroke["dots"])
            else:
                self.stroke(lines, stroke["ink"], stroke.get("width", 0.004), stroke.get("fill", False))

    def stroke(self, lines: list[Array], ink: str, width: float, fill: bool = False) -> None:
        """Lines or filled outlines, in a dye or in relief."""
        if ink in self.dyes:
            image, value = self.colours, [*self.dyes[ink].tolist(), 255]
        else:
            image, value = (
                self.relief,
                [_FLAT + {"seam": -60, "patch": 35, "ribbing": -22, "level": 0, "slit": -125}[ink]],
            )
        corners = np.round((np.array(lines) * (1, -1) + (0, SPAN)) * SIZE / SPAN * 2**_SUBPIXEL_BITS)
        outlines = list(corners.astype(np.int32))
        if fill:
            cv2.fillPoly(image, outlines, value, cv2.LINE_AA, _SUBPIXEL_BITS)
            if ink == "patch":
                cv2.polylines(image, outlines, True, [_FLAT - 70], 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        else:
            thickness = max(int(width * SIZE / SPAN), 1)
            edges = cv2.LINE_AA if len(lines) < 40 else cv2.LINE_8  # a hem is hundreds of short lines
            cv2.polylines(image, outlines, False, value, thickness, edges, _SUBPIXEL_BITS)

    def _print(self, corners: Array, kind: str) -> None:
        (left, right), (bottom, top) = np.sort(np.round(corners * SIZE / SPAN).astype(int), 0).T
        area = self.colours[SIZE - top : SIZE - bottom, left:right]
        if kind == "print":
            image = single(area[..., :3]) / 255
            inks = np.array([self.dyes[name] for name in ("trim", "third", "third", "black")]) / 255
            scribble(self.random, image, inks, int(self.random.integers(3, 12)), 0)
            area[..., :3] = 255 * image
        lettering(self.random, area, np.r_[self.dyes["trim"], 255], kind == "number", few=kind == "print")

    def finish(self) -> tuple[Array, Array]:
        """The colours, darker in the seams, and the relief."""
        shade = cv2.LUT(self.relief, np.interp(np.arange(256), (0, _FLAT, 255), (90, UNSHADED, 215)).astype(np.uint8))
        colours = shaded(self.colours, shade)
        return colours, cv2.resize(self.relief, (RELIEF_SIZE, RELIEF_SIZE), interpolation=cv2.INTER_AREA)
