"""Builds meshes: plain solids, and the items of `assets/furniture.yaml`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import trimesh

from synth.config.tables import table
from synth.geometry.arrays import Array, Points, bounds, to_matrices
from synth.scene.presets import Surface
from synth.surfaces.colour import colour_near, to_linear
from synth.surfaces.finishes import STRETCHED, TILE_METRES, VARIANTS
from synth.surfaces.mesh import Mesh, face_normals, joined
from synth.surfaces.textures import Texture

USUAL_TILE = 2.0


@dataclass(frozen=True, eq=False)
class Furniture:
    """The meshes of a piece of furniture, which stands on Z = 0 and faces +Y. `at` is as in the catalogue."""

    name: str
    at: str
    meshes: tuple[Mesh, ...]

    @cached_property
    def bounds(self) -> Points:
        """The lowest and the highest corner, in metres."""
        return bounds(np.concatenate([mesh.vertices for mesh in self.meshes]))

    def moved(self, turn: float, position: Points) -> list[Mesh]:
        """The meshes, turned about the vertical by `turn` radians and then moved."""
        rotation = yaw(turn)
        return [replace(mesh, vertices=mesh.vertices @ rotation.T + position) for mesh in self.meshes]


def yaw(angle: float) -> Array:
    """The matrix of a rotation about the vertical, in radians."""
    return to_matrices(np.array([0.0, 0.0, angle]))


@cache
def _solid(shape: str) -> tuple[Points, Array]:
    """Vertices and faces within a unit cube."""
    if shape == "clump":  # leaves: small cards scattered through a ball, around a core
        random = np.random.default_rng(0)
        core, core_faces = _solid("ball")
        centres = random.standard_normal((260, 1, 3))
        centres *= random.uniform(0.28, 0.46, (260, 1, 1)) / np.linalg.norm(centres, axis=2, keepdims=True)
        cards = (centres + random.normal(0, 0.055, (260, 3, 3))).reshape(-1, 3)
        return np.concatenate([0.68 * core, cards]), np.concatenate(
            [core_faces, len(core) + np.arange(len(cards)).reshape(-1, 3)]
        )
    if shape in ("box", "ball"):
        solid = trimesh.creation.box() if shape == "box" else trimesh.creation.icosphere(2, 0.5)
        return np.array(solid.vertices), np.array(solid.faces)
    solid = trimesh.creation.cylinder(0.5, 1, sections=14)
    return np.roll(solid.vertices, {"rod": 0, "bar": 1, "wheel": 2}[shape], axis=1), np.array(solid.faces)


def solid(shape: str, centre: Points, size: Points, finish: str) -> Mesh:
    """One of the catalogue's shapes within a box, in metres. A face is textured from the side that it faces most."""
    corners, faces = _solid(shape)
    normals = face_normals(corners, faces)
    facing = np.abs(normals).argmax(1)
    mapped = corners + 0.5 if finish in STRETCHED else (corners * size + centre) / TILE_METRES.get(finish, USUAL_TILE)
    uv = np.take_along_axis(mapped[faces], np.array([[1, 2], [0, 2], [0, 1]])[facing, None], 2)
    would_be_mirrored = (normals[np.arange(len(faces)), facing] > 0) == (facing == 1)
    uv[would_be_mirrored, :, 0] *= -1
    return Mesh(corners * size + centre, faces, uv, np.ones(3), smooth=shape == "ball")


def with_finish(mesh: Mesh, surface: Surface, random: np.random.Generator) -> Mesh:
    """The mesh with a texture and a colour drawn from the surface's choices."""
    texture = Texture(surface.finish, int(random.integers(VARIANTS.get(surface.finish, 3))))
    return replace(mesh, texture=texture, tint=to_linear(colour_near(random, surface.colours)))


@cache
def _unpainted(name: str) -> list[tuple[Mesh, Surface]]:
    """One mesh for each of the item's materials."""
    materials, groups = table("furniture")["materials"], defaultdict(list)
    for shape, material, *numbers in table("furniture")["items"][name]["parts"]:
        copies = {"x2": 2, "x4": 4}.get(numbers[-1], 1)
        for mirror in [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1)][:copies]:
            groups[material].append(
                solid(shape, np.multiply(numbers[:3], mirror), np.array(numbers[3:6]), materials[material]["finish"])
            )
    result = []
    for material, solids in groups.items():
        vertices, faces = joined(solids)
        look = dict(materials[material])
        mesh = replace(
            solids[0],
            vertices=vertices,
            faces=faces,
            uv=np.concatenate([each.uv for each in solids]),
            smooth=all(each.smooth for each in solids),
            glow=look.pop("glow", 0),
        )
        result.append((mesh, Surface(**look)))
    return result


def draw_furniture(name: str, random: np.random.Generator) -> Furniture:
    """A piece from the catalogue, with its size and colours drawn at random."""
    stretch = random.uniform((0.85, 0.9, 0.92), (1.2, 1.1, 1.08))
    meshes = (
        with_finish(replace(mesh, vertices=mesh.vertices * stretch), surface, random)
        for mesh, surface in _unpainted(name)
    )
    return Furniture(name, table("furniture")["items"][name]["at"], tuple(meshes))


def occluder_names(preferred: list[str]) -> list[str]:
    """The pieces among `preferred` that may hide a person or, if there are none, some that suit any place."""
    able = [name for name, row in table("furniture")["items"].items() if row.get("hides")]
    return [name for name in able if name in preferred] or ["boxes", "chair", "plant", "sign", "tripod"]
