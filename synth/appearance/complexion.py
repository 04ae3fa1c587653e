"""The colour of the skin: a texture for the head, and each vertex's shade for the whole body."""

from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np

from synth.anatomy.skeleton import JOINT, SEGMENT
from synth.appearance.body_coordinates import BodyCoordinates, body_coordinates
from synth.appearance.description import Appearance
from synth.appearance.head import SIZE, above_hairline, head_map
from synth.body import makehuman_data
from synth.body.library import load_body
from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, axes_from, dot, length, single, smoothstep
from synth.surfaces.mesh import Mesh
from synth.surfaces.painting import noise
from synth.surfaces.rays import MeshIntersector

BROWS = 6
CREASE_REACH = 0.018
"""Skin is shaded by other skin within this many metres, as in a nostril, an ear or between the fingers."""


def _face(coordinates: BodyCoordinates) -> tuple[Array, Array, Array]:
    """Each pixel's distance ahead of the eyes, to either side of the midline, and above the eyes, in metres."""
    x, y, z = np.moveaxis(head_map(coordinates).points - single(coordinates.eyes), -1, 0)
    return x, np.abs(y), z


def _grain(seed: int, across: int, down: int | None = None) -> Array:
    return noise(np.random.default_rng(seed), SIZE, across, down)


def _mouth_level(coordinates: BodyCoordinates) -> float:
    return float(np.average(_face(coordinates)[2], weights=head_map(coordinates).lips + 1e-9))


@cache
def _marks(coordinates: BodyCoordinates) -> dict[str, Array]:
    """How much of each mark, from 0 to 1, is on each pixel."""
    (x, y, z), head = _face(coordinates), head_map(coordinates)
    eye, nose = coordinates.landmark("left_eye")[1], (coordinates.landmark("nose") - coordinates.eyes)[2]
    front, mouth = smoothstep(x, -0.06, -0.035), _mouth_level(coordinates)

    def spot(across: float, up: float, width: float, height: float) -> Array:
        return front * np.exp(-(((y - across) / width) ** 2) - ((z - up) / height) ** 2)

    def line(offset: Array, width: float) -> Array:
        return np.exp(-((offset / width) ** 2))

    furrows = line(np.sin(260 * (z + 1.2 * y**2) + 0.5 * _grain(1, 12)), 0.35) * spot(0, 0.047, 0.042, 0.016)
    crows_feet = line(np.sin(5 * np.arctan2(z, y - eye - 0.008)), 0.4) * spot(eye + 0.024, -0.002, 0.008, 0.012)
    bags = line(z + 0.015 - 22 * (y - eye) ** 2, 0.0016) * spot(eye, -0.012, 0.017, 0.02)
    folds = line(y - np.interp(-z, (-nose - 0.006, -mouth, 0.02 - mouth), (0.02, 0.033, 0.034)), 0.0022)
    upper_lid = np.maximum(np.roll(head.eyes, -1, 0), np.roll(head.eyes, -2, 0))
    marks = {
        "flush": spot(0.042, -0.034, 0.022, 0.02)
        + 0.8 * spot(0, nose, 0.016, 0.014)
        + smoothstep(y, 0.074, 0.086) * (z > -0.06),
        "blotches": smoothstep(_grain(2, 26) + 0.7 * _grain(3, 70) + 0.6 * _grain(4, 200), -1.5, 3.5),
        "freckles": smoothstep(_grain(5, 130), 1.1, 1.9) * (0.25 + spot(0.02, -0.02, 0.04, 0.025)),
        "sockets": spot(eye - 0.003, 0.001, 0.02, 0.014),
        "wrinkles": 0.7 * furrows + crows_feet + bags + folds * spot(0.03, (nose + mouth) / 2 - 0.006, 0.03, 0.024),
        "lips": cv2.GaussianBlur(head.lips, (0, 0), 0.8),
        "lashes": cv2.GaussianBlur(1.25 * upper_lid + 0.3 * np.roll(head.eyes, 1, 0), (0, 0), 0.7),
    }
    return {name: single(mark.clip(0, 1) * smoothstep(z, -0.14, -0.11)) for name, mark in marks.items()}


@cache
def _brows(coordinates: BodyCoordinates, number: int) -> Array:
    """Brows from fine and arched, at 0, to thick and level."""
    (x, y, z), heavy = _face(coordinates), number / (BROWS - 1)
    along = (y - coordinates.landmark("left_eye")[1] + 0.019) / 0.046
    middle = 0.019 - 0.002 * heavy + (0.018 - 0.006 * heavy) * (0.15 - (along - 0.48) ** 2)
    half_width = (0.003 + 0.0028 * heavy) * np.interp(along, (0, 0.2, 0.6, 1), (0.9, 1, 0.9, 0.35))
    inside = smoothstep(np.abs(z - middle) / half_width + 0.2 * _grain(number, 150, 90), 1.35, 0.45)
    return single(inside * smoothstep(along, -0.08, 0.15) * smoothstep(along, 1.08, 0.85) * (x > -0.05))


@cache
def beard_cover(coordinates: BodyCoordinates, part: str) -> Array:
    """(SIZE, SIZE) how much of each pixel grows a beard on the `jaw`, the `chin` or the upper `lip`."""
    (x, y, z), mouth = _face(coordinates), _mouth_level(coordinates)
    y, z = y + 0.001 * _grain(6, 90), z + 0.0012 * _grain(7, 90)
    cheek = np.interp(y, (0, 0.016, 0.034, 0.055, 0.07), mouth + np.array([0.02, 0.019, 0.008, 0.02, 0.055]))
    cover = smoothstep(z - cheek, 0.006, -0.009) * smoothstep(x + 0.3 * np.minimum(z - mouth, 0), -0.08, -0.066)
    cover *= smoothstep(z, mouth - 0.072, mouth - 0.052)
    if part != "jaw":
        cover *= smoothstep(y, 0.034, 0.025) * (x > -0.045)
    if part == "lip":
        cover *= smoothstep(z, mouth - 0.004, mouth + 0.002)
    return single(cover * (1 - cv2.GaussianBlur(1.6 * head_map(coordinates).lips, (0, 0), 2)).clip(0, 1))


@lru_cache(maxsize=32)
def _scalp_cover(coordinates: BodyCoordinates, hairline: str, crown: bool) -> Array:
    depth = above_hairline(coordinates, head_map(coordinates).points, hairline, crown)
    return single(smoothstep(depth + 0.0016 * _grain(8, 170, 50), -0.007, 0.007))


@cache
def _stubble() -> Array:
    return single((0.9 + 0.13 * _grain(9, 220, 130)).clip(0, 1))


def paint_head(model: str, appearance: Appearance) -> Array:
    """The head's texture, in sRGB from 0 to 1, for the body model of this name."""
    coordinates, random = body_coordinates(load_body(model)), np.random.default_rng([appearance.seed, 2])
    marks, age, looks = _marks(coordinates), appearance.age, table("looks")
    skin, hair = np.array(appearance.skin), np.array(appearance.hair)
    made_up = appearance.female and age > 15 and random.random() < 0.35
    lips = skin * ((0.86, 0.45, 0.52) if made_up and random.random() < 0.6 else (0.88, 0.7, 0.74))
    brows = random.integers(4) + 2 * (age > 14 and not appearance.female)
    layers: list[tuple[Array, Array, Any]] = [
        (marks["flush"], skin * (0.98, 0.8, 0.8), random.uniform(0.25, 0.7)),
        (marks["blotches"], skin * (0.86, 0.78, 0.76), np.interp(age, (5, 25, 80), (0.12, 0.35, 0.65))),
        (marks["freckles"], skin * (0.72, 0.62, 0.52), max(random.uniform(-1.2, 0.7), (age - 50) / 70)),
        (marks["sockets"], skin * (0.68, 0.62, 0.64), random.uniform(0.25, 0.55) + 0.25 * made_up),
        (marks["wrinkles"], skin * (0.62, 0.54, 0.52), np.interp(age, (15, 40, 85), (0.03, 0.16, 0.7))),
        (marks["lips"], lips, random.uniform(0.7, 1)),
        (marks["lashes"], 0.18 * skin, 0.72 + 0.25 * made_up),
        (_brows(coordinates, brows), np.minimum(0.8 * hair, 0.5 * skin), random.uniform(0.75, 0.95)),
    ]
    if "part" in (beard := looks["beards"][appearance.beard]):
        cover = beard_cover(coordinates, beard["part"]) * _stubble()
        colour = 0.85 * hair if beard["thickness"] else np.minimum(hair, skin.mean())
        layers.append((cover, colour, beard["density"] * random.uniform(0.75, 1.05)))
    if appearance.hair_style != "bald":
        style = looks["hair_styles"][appearance.hair_style]
        cover = _scalp_cover(coordinates, appearance.hairline, style.get("crown", True)) * _stubble()
        layers.append((cover, 0.8 * hair, 1.1 if "comb" in style else random.uniform(0.7, 1.05)))

    planes = np.repeat(single(skin), SIZE * SIZE).reshape(3, SIZE, SIZE)
    for cover, colour, strength in layers:
        if strength > 0:
            planes += np.minimum(cover * single(strength), 1) * (single(colour)[:, None, None] - planes)
    return cv2.merge(list(planes))


@cache
def _shades(coordinates: BodyCoordinates) -> dict[str, Array]:
    """How much of each shade, from 0 to 1, is on each vertex."""
    body, vertices = coordinates.body, coordinates.vertices
    normals, random = coordinates.normals, np.random.default_rng(0)
    spiral = np.sqrt((np.arange(10) + 0.5) / 11) * np.exp(2.4j * np.arange(10))
    rays = axes_from(normals, np.array([0.3, 0.01, 1])) @ np.array(
        [spiral.real, spiral.imag, np.sqrt(1 - abs(spiral) ** 2)]
    )
    skin = MeshIntersector([Mesh(vertices, body.faces, np.zeros(0), np.ones(3))])
    starts = np.repeat(vertices + 0.0004 * normals, len(spiral), 0)
    blocked = np.isfinite(skin.distances(starts, rays.swapaxes(1, 2).reshape(-1, 3), CREASE_REACH))
    palms, joints = coordinates.foot * smoothstep(normals[:, 2], -0.2, -0.7), np.zeros(len(vertices))
    for side, sign in SIDES.items():
        inward = -sign * body.bind[SEGMENT[f"{side}_hand"], :, 1]
        palms += coordinates.share(f"{side}_hand") * smoothstep(dot(normals, inward), 0, 0.6)
        for name, ahead, radius in ("knee", 0.05, 0.05), ("elbow", -0.035, 0.035):
            joints += np.exp(
                -((length(vertices - coordinates.joints[JOINT[f"{side}_{name}"]] - (ahead, 0, 0)) / radius) ** 2)
            )
    shades = {
        "creases": blocked.reshape(len(vertices), -1).mean(1) ** 1.3,
        "palms": palms,
        "joints": joints + 0.5 * coordinates.share("left_hand", "right_hand", "left_toes", "right_toes") * (1 - palms),
        "tan": np.maximum(coordinates.arm * smoothstep(coordinates.along_arm, 0.3, 0.9), coordinates.share("neck")),
        "mottle": (0.5 + np.sin(vertices @ random.normal(0, 55, (3, 12)) + random.uniform(0, 7, 12)).mean(1)).clip(
            0, 1
        ),
    }
    for name in "fingernails", "inside-mouth":
        shades[name] = np.zeros(len(vertices))
        if len(body.uv):
            shades[name][body.faces] = makehuman_data.mask(name, body.uv)
    return shades


def skin_shading(coordinates: BodyCoordinates, appearance: Appearance) -> Array:
    """(vertices, 3) linear RGB that multiplies the texture: creases, palms, nails, knees and a tan."""
    random = np.random.default_rng([appearance.seed, 3])
    pale = (np.array([0.8, 0.62, 0.54]) / appearance.skin).clip(1, 1.7)
    factors = {
        "creases": (0.42, 0.24, 0.2),
        "palms": pale**1.6 * (1, 0.93, 0.93),
        "joints": (0.88, 0.76, 0.74),
        "tan": np.array([0.86, 0.78, 0.72]) ** random.uniform(0, 0.8),
        "mottle": np.array([0.9, 0.82, 0.8]) ** np.interp(appearance.age, (5, 80), (0.5, 1.3)),
        "fingernails": pale**2 * (1.05, 1.05, 1.15),
        "inside-mouth": (0.4, 0.12, 0.14),
    }
    shares = np.stack([_shades(coordinates)[name] for name in factors], 1)
    return np.exp(shares @ np.log(np.array(list(factors.values()))))
