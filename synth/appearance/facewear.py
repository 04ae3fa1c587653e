"""Glasses and face masks. Dark lenses hide the eyes, and a mask the nose, as clothing does."""

from dataclasses import replace

import numpy as np

from synth.anatomy.landmarks import LANDMARK
from synth.anatomy.skeleton import SEGMENT
from synth.appearance.description import Appearance
from synth.appearance.rest_body import RestBody
from synth.appearance.shapes import onto_hull, placed, sheets, tubes
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Points
from synth.surfaces.colour import colour_near, to_linear
from synth.surfaces.material import CLOTH, VARNISH
from synth.surfaces.mesh import Mesh, merged

FRAMES = ["141414", "141414", "3c2414", "8c8880", "9c8450", "any"]
MASKS = ["90bcd8", "90bcd8", "e8e8e8", "e8e8e8", "202022", "any"]
Random = np.random.Generator


def facewear(rest_body: RestBody, skin: SkinnedMesh, appearance: Appearance) -> list[SkinnedMesh]:
    """The person's glasses and mask, if they have any, fitted to the face of this skin."""
    gear, random, parts = appearance.gear, np.random.default_rng([appearance.seed, 4]), []
    landmarks = rest_body.body.landmarks(rest_body.shape)
    origin, size = landmarks[LANDMARK["left_eye"]] * (1, 0, 1), rest_body.head_scale
    eye, ear = (landmarks[[LANDMARK["left_eye"], LANDMARK["left_ear"]]] - origin) / size
    if gear.glasses != "none":
        frame, lenses = _glasses(eye, ear, gear.glasses == "dark", random)
        mesh = placed(merged([frame, *lenses]), size * np.eye(3), origin)
        on_lens = np.arange(len(mesh.vertices)) >= len(frame.vertices)
        parts.append(replace(rest_body.rigid("glasses", mesh, "head"), hangs=on_lens))
    if gear.face_mask:
        head = (skin.mesh.vertices[skin.weights[:, [SEGMENT["head"]]].toarray()[:, 0] > 0.6] - origin) / size
        mesh = placed(_mask(head, ear, random), size * np.eye(3), origin)
        parts.append(
            replace(rest_body.rigid("mask", mesh, "head"), hangs=mesh.vertices[:, 0] > origin[0] - 0.04 * size)
        )
    return parts


def _paired(lines: Points) -> Points:
    return np.array([lines, lines * (1, -1, 1)])


def _glasses(eye: Points, ear: Points, dark: bool, random: Random) -> tuple[Mesh, list[Mesh]]:
    """The frame and any lenses, about the point between the eyes of a head of the mean size."""
    turn, square = np.linspace(0, 2 * np.pi, 15), random.uniform(0.5, 1)
    circle = np.c_[np.cos(turn), np.sin(turn)].round(9)
    outline = np.sign(circle) * np.abs(circle) ** square * (0.0235, random.uniform(0.014, 0.02) + 0.002 * dark)
    across, up = np.moveaxis(np.array([0, 0.6, 1])[:, None, None] * outline + (eye[1] + 0.002, -0.002), -1, 0)
    lens = np.stack([0.017 - 3.6 * across**2, across, up], -1)
    hinge, colour, thickness = lens[-1, 0], to_linear(colour_near(random, FRAMES)), random.uniform(0.001, 0.0026)
    temple = [hinge, (-0.004, ear[1] - 0.005, 0.004), (-0.045, ear[1] - 0.001, 0.006), ear + (-0.01, -0.002, 0.024)]
    bridge = [(0.017, -0.009, 0.003), (0.02, 0, 0.006), (0.017, 0.009, 0.003)]
    frame = [tubes(lines, thickness, colour, 4) for lines in (_paired(lens[-1]), _paired(np.array(temple)), bridge)]
    return replace(merged(frame), material=VARNISH), [sheets(_paired(lens), 0.008, False)] * dark


def _mask(head: Points, ear: Points, random: Random) -> Mesh:
    """Pleated cloth stretched from the bridge of the nose to under the chin, and a loop around each ear."""
    centre, sideways, down = np.array([-0.06, 0, -0.03]), np.linspace(-1, 1, 13), np.linspace(0, 1, 10)[:, None]
    up = np.radians((1 - down) * (10 - 14 * np.abs(sideways)) + down * (-78 + 32 * sideways**2))
    around = np.radians(70) * sideways
    outward = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    pleats = (np.arange(len(down)) % 2)[:, None]
    cloth = onto_hull(
        head[(head[:, 0] > -0.072) & (head[:, 2] < -0.008)],
        centre,
        outward,
        0.008 - 0.005 * sideways**2 + 0.002 * pleats,
    )
    colour = to_linear(colour_near(random, MASKS))
    behind = ear + np.array([(-0.005, -0.002, 0.022), (-0.022, -0.008, 0), (0, -0.006, -0.03)])
    loops = tubes(_paired(np.array([cloth[0, -1], *behind, cloth[-1, -1]])), 0.0012, colour, 3)
    return replace(merged([sheets(cloth[None], colour * (1 - 0.1 * pleats[..., None]), False), loops]), material=CLOTH)
