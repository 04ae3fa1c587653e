"""Trainers, shoes, boots, sandals and the feet of socks."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from synth.anatomy.skeleton import JOINT
from synth.appearance.body_coordinates import BodyCoordinates
from synth.appearance.cross_sections import ANGLES, RING_POINTS, CrossSections
from synth.appearance.garments.lasts import Last
from synth.appearance.outfits import Garment
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import sheets
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.config.tables import table
from synth.geometry.arrays import UP, Array, Points, single, smoothstep
from synth.surfaces.colour import Colour, to_linear
from synth.surfaces.material import CLOTH, Material
from synth.surfaces.mesh import Mesh, merged
from synth.surfaces.textures import painted

UNDERFOOT = 0.005
"""How far a sole reaches below the skin, in metres. Fits put the skin on the floor, so the rest of it rises around."""
_SIZE = 256
_SHORTER = np.array([0.4, 1, 1])
"""A foot is squeezed by this to be about round, so that rings sample its toe and heel as well as its sides."""


def _style(name: str) -> dict[str, float]:
    return dict(table("wardrobe")["footwear"][name]["shape"])


def _left_foot(coordinates: BodyCoordinates) -> Points:
    vertices = coordinates.vertices
    return vertices[(coordinates.leg > 0.5) & coordinates.left & (coordinates.along_leg > 1.4)]


@cache
def _rings(coordinates: BodyCoordinates, name: str) -> Points:
    """(rings, RING_POINTS, 3) the left shoe, in level rings from inside its collar down to the middle of its sole."""
    style, foot = _style(name), _left_foot(coordinates)
    ground, ankle = foot[:, 2].min(), coordinates.joints[JOINT["left_ankle"]]
    forefoot = foot[foot[:, 0] > ankle[0] + 0.08]
    foot = np.r_[foot, forefoot + style["toe_box"] * np.array([0.5, 0, 1]), forefoot + (style["toe_box"], 0, 0)]
    levels = np.linspace(ankle[2] + 0.12, ground, 40)
    hull = CrossSections.upright(foot * _SHORTER, levels, 0.25).rings() / _SHORTER
    sole = ground + style["sole"]
    heights = np.r_[np.linspace(ankle[2] + style["collar"], sole + 0.002, 14 if style["collar"] > 0.04 else 9), sole]
    collar = np.linspace(1, -2, len(heights)).clip(0)[:, None]
    heights = heights[:, None] + collar * 0.011 * np.cos(
        2 * ANGLES
    )  # up at the tongue and heel, down at the ankle bones
    rows = np.interp(-heights, -levels, np.arange(len(levels)))
    at = np.broadcast_arrays(rows[..., None], np.arange(RING_POINTS)[:, None], np.arange(3))
    outward = np.c_[np.cos(ANGLES), np.sin(ANGLES), np.zeros(RING_POINTS)]
    padding = style["ease"] * (1 + smoothstep(heights, ankle[2] - 0.05, ankle[2] - 0.025))
    rings = ndimage.map_coordinates(hull, at, order=1) + padding[..., None] * outward
    rings[-1] += style["welt"] * outward
    tread = np.c_[rings[-1, :, :2], np.full(RING_POINTS, ground - UNDERFOOT)]
    inside = rings[0] - 0.02 * outward - 0.004 * UP
    rings = np.concatenate(
        [[inside], rings, [tread + 0.004 * UP, tread - 0.004 * outward, [tread.mean(0)] * RING_POINTS]]
    )
    rings[..., 2] += 0.6 * style["toe_box"] * smoothstep(rings[..., 0], ankle[0] + 0.12, ankle[0] + 0.24)
    return rings


def _tube(rings: Points, shade: float = 1) -> Mesh:
    mesh = sheets(rings[None], shade, closed=True)
    return replace(mesh, uv=(0, 0.99) + mesh.uv * (1, -0.98))


def _sandal(coordinates: BodyCoordinates) -> list[Mesh]:
    """A sole, two straps over the foot and one around the ankle."""
    foot, ankle = _left_foot(coordinates), coordinates.joints[JOINT["left_ankle"]]
    ground, outline = foot[:, 2].min(), _rings(coordinates, "sandals")[-3] * (1, 1, 0)
    middle = np.tile(outline.mean(0), (RING_POINTS, 1))
    heights = np.array([0.005, 0.006, 0.004, -UNDERFOOT, -UNDERFOOT])[:, None, None]
    meshes = [_tube(np.array([middle, outline, outline, outline, middle]) + (ground + heights) * UP, 0.45)]
    lengthwise = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
    for axes, start in (lengthwise, ankle[0] + 0.135), (lengthwise, ankle[0] + 0.085), (np.eye(3), ankle[2] + 0.02):
        near = foot[foot[:, 2] < ankle[2] + 0.04]
        strap = CrossSections.around(near, np.zeros(3), axes, np.linspace(start, start - 0.022, 4), 1)
        meshes.append(_tube(strap.rings(np.array([[0.001], [0.006], [0.006], [0.001]]))))
    return meshes


@cache
def _last(coordinates: BodyCoordinates, name: str) -> Last:
    left = merged(_sandal(coordinates)) if name == "sandals" else _tube(_rings(coordinates, name))
    right = replace(left, vertices=left.vertices * (1, -1, 1), faces=left.faces[:, ::-1], uv=left.uv[:, ::-1])
    return Last.on(coordinates, merged([left, right]), coordinates.leg > 0.5)


@cache
def _panels(coordinates: BodyCoordinates, name: str, design: int) -> Array:
    """(_SIZE, _SIZE, 3) how much of the upper's, the trim's and the sole's colour each texel has."""
    style, rings, ankle = _style(name), _rings(coordinates, name), coordinates.joints[JOINT["left_ankle"]]
    column, row = np.meshgrid(*[single(np.arange(_SIZE) + 0.5) / _SIZE] * 2)
    row = np.clip((row - 0.01) / 0.98, 0, 1) * (len(rings) - 1)
    closed = single(np.concatenate([rings, rings[:, :1]], 1) - ankle)
    x, y, z = cv2.split(cv2.remap(closed, column * RING_POINTS, row, cv2.INTER_LINEAR))
    across = np.abs(y - np.interp(row, np.arange(len(rings)), closed[:, 0, 1]))
    up_the_front = z - x

    def within(values: Array, half: float) -> Array:
        return smoothstep(np.abs(values), half + 0.0007, half - 0.0007)

    def lines(values: Array, period: float, half: float) -> Array:
        return within(values % period - period / 2, half)

    throat = (x > 0.02) * smoothstep(x, 0.138, 0.135) * (row > 1.3)
    sides = (across > 0.024) * (row > 2.5)
    flash = [
        sides * within(x + 0.9 * z - 0.02, 0.028) * lines(x + 0.9 * z + 0.008, 0.028, 0.008),
        sides * within(z + 0.04 - 3.5 * (x - 0.06) ** 2, 0.007 - 0.04 * np.abs(x - 0.05)) * (np.abs(x - 0.03) < 0.08),
        np.maximum(smoothstep(x + 0.4 * z, -0.035, -0.038), smoothstep(x, 0.16, 0.163)),
    ][design] * (name == "trainers")
    laces = throat * within(across, 0.017) * lines(up_the_front + 0.35 * across, 0.019, 0.0036)
    sole = smoothstep(row, len(rings) - 4.6, len(rings) - 4.4)
    shade = 1 - 0.5 * throat * within(across, 0.012) - 0.3 * throat * within(across - 0.023, 0.001)
    shade -= 0.3 * within(x + 0.4 * z + 0.036, 0.001) + 0.25 * within(x - 0.16, 0.001) + 0.6 * smoothstep(row, 1, 0.5)
    shade -= 0.35 * smoothstep(np.abs(row - len(rings) + 4.8), 0.3, 0)
    tread = 1 - smoothstep(row, len(rings) - 3.1, len(rings) - 2.9) * (0.45 + 0.25 * lines(x, 0.016, 0.003))
    shares = np.dstack([(1 - flash) * shade, flash * shade, 0 * x])
    shares += laces[..., None] * (np.array([0, 0, 1] if style["sole"] > 0.014 else [0.75, 0, 0]) - shares)
    return single(shares + sole[..., None] * (np.dstack([0 * x, 0 * x, tread]) - shares))


def _paint(coordinates: BodyCoordinates, name: str, design: int, colours: tuple[Colour, ...]) -> Array:
    return cv2.transform(_panels(coordinates, name, design), single(colours).T)


def shoes(rest_body: RestBody, garment: Garment) -> tuple[list[SkinnedMesh], Array]:
    """The pair, unless the feet are bare, and which of the skin's vertices it covers."""
    coordinates, name, colours = rest_body.coordinates, garment.name, garment.texture.colours
    if name == "barefoot":
        return [], np.zeros(len(coordinates.leg), bool)
    last, style = _last(coordinates, name), _style(name)
    material = Material(roughness=style["roughness"], specular=0.03) if "roughness" in style else CLOTH
    mesh = replace(last.mesh, material=material)
    if name in ("sandals", "socks"):
        mesh = replace(mesh, tint=mesh.tint * to_linear(colours[0]))
    else:
        mesh = replace(
            mesh, texture=painted(_paint, coordinates, name, garment.texture.seed % 3, colours, shared=False)
        )
    hidden_below = coordinates.joints[JOINT["left_ankle"], 2] + style["collar"] - 0.02
    covered = (coordinates.vertices[:, 2] < hidden_below) & (name != "sandals")
    return [last.worn(rest_body, "shoes", mesh)], covered
