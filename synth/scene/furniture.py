"""Builds the items of `assets/furniture.yaml`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from synth.config.tables import table
from synth.geometry.arrays import Array, Points, bounds, to_matrices
from synth.scene.presets import Surface
from synth.scene.solids import cards, solid, tube
from synth.surfaces.colour import any_colour, colour_near, to_linear
from synth.surfaces.finishes import CUT_OUT, VARIANTS
from synth.surfaces.material import MATT, METAL, PLASTIC, Material
from synth.surfaces.mesh import Mesh, merged
from synth.surfaces.textures import PLAIN, Texture

LAYOUTS = 3
"""How many versions of an item are built, each with other things on its shelves and other leaves."""
GLOSSES = {"": MATT, "plastic": PLASTIC, "metal": replace(METAL, metallic=0.7), "glass": Material(0.08, 0.06)}
_MIRRORS = {"x2": [(1, 1, 1), (-1, 1, 1)], "y2": [(1, 1, 1), (1, -1, 1)]}
_MIRRORS["x4"] = [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1)]
Random = np.random.Generator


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
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def with_finish(mesh: Mesh, surface: Surface, random: Random) -> Mesh:
    """The mesh with a texture and a colour drawn from the surface's choices."""
    tint = mesh.tint * to_linear(colour_near(random, surface.colours))
    return replace(mesh, texture=_texture(surface.finish, random), tint=tint)


def _texture(finish: str, random: Random) -> Texture:
    return Texture(finish, int(random.integers(VARIANTS.get(finish, 3))), cut_out=finish in CUT_OUT)


def merged_by_look(meshes: Iterable[Mesh]) -> list[Mesh]:
    """As few meshes as their textures and materials allow."""
    groups = defaultdict(list)
    for mesh in meshes:
        groups[mesh.texture, mesh.material, mesh.smooth, mesh.glow, mesh.blocks_light].append(mesh)
    return [merged(group) for group in groups.values()]


def _parts(name: str, random: Random) -> Iterator[tuple[str, Mesh]]:
    """Each solid of an item, with the name of its material."""
    catalogue = table("furniture")
    for shape, material, *rest in catalogue["items"][name]["parts"]:
        changes = [each for each in rest if isinstance(each, str | dict)]
        numbers = rest[: len(rest) - len(changes)]
        if shape == "item":
            made = [(own, _moved(mesh, np.eye(3), numbers)) for own, mesh in _parts(material, random)]
        elif shape == "tube":
            made = [(material, tube(np.array(numbers[1:], float), numbers[0]))]
        elif shape == "things":
            made = [("things", mesh) for mesh in _things(catalogue["things"][material], numbers, random)]
        elif shape == "leaves":
            made = [(material, cards(np.array(numbers[:3]), np.array(numbers[3:6]), numbers[6], random))]
        else:
            finish = catalogue["materials"][material].get("finish", "")
            made = [(material, solid(shape, np.array(numbers[:3]), np.array(numbers[3:]), finish))]
        for change in changes:
            made = [(own, copy) for own, mesh in made for copy in _changed(mesh, change, numbers[:3])]
        yield from made


def _changed(mesh: Mesh, change: Any, centre: Sequence[float]) -> list[Mesh]:
    if isinstance(change, str):
        return [_moved(mesh, np.diag(mirror), (0, 0, 0)) for mirror in _MIRRORS[change]]
    if "ring" in change:
        return [_moved(mesh, yaw(2 * np.pi * n / change["ring"]), (0, 0, 0)) for n in range(change["ring"])]
    if "row" in change:
        return [_moved(mesh, np.eye(3), n * np.array(change["row"][1:])) for n in range(change["row"][0])]
    rotation = to_matrices(np.radians(change["turn"]))
    return [_moved(mesh, rotation, centre - rotation @ centre)]


def _moved(mesh: Mesh, matrix: Array, shift: Array | Sequence[float]) -> Mesh:
    order = -1 if np.linalg.det(matrix) < 0 else 1
    return replace(
        mesh, vertices=mesh.vertices @ matrix.T + shift, faces=mesh.faces[:, ::order], uv=mesh.uv[:, ::order]
    )


def _things(kinds: list[list[Any]], shelf: Sequence[float], random: Random) -> Iterator[Mesh]:
    """Small things of any colour, in runs of one kind along a shelf: its middle, width, depth and headroom."""
    x, y, z, width, depth, headroom = shelf
    left = x - width / 2 + random.uniform(0, 0.08)
    while True:
        shape, most, *usual = kinds[random.integers(len(kinds))]
        for _ in range(random.integers(1, most + 1)):
            size = np.minimum(usual * random.uniform(0.75, 1.25, 3), (width, depth, headroom))
            if left + size[0] > x + width / 2:
                return
            centre = left + size[0] / 2, y + random.uniform(-0.3, 0.3) * (depth - size[1]), z + size[2] / 2
            yield replace(solid(shape, np.array(centre), size, ""), tint=to_linear(any_colour(random, 0.45)))
            left += size[0] + 0.003
        left += random.exponential(0.07)


@cache
def _unpainted(name: str, layout: int) -> list[tuple[Mesh, dict[str, Any]]]:
    """One mesh for each of the item's materials, with that material's row."""
    groups = defaultdict(list)
    for material, mesh in _parts(name, np.random.default_rng([layout, *name.encode()])):
        groups[material].append(mesh)
    rows = ((merged(solids), table("furniture")["materials"][material]) for material, solids in groups.items())
    return [(replace(mesh, glow=row.get("glow", 0), material=GLOSSES[row.get("gloss", "")]), row) for mesh, row in rows]


def draw_furniture(name: str, random: Random) -> Furniture:
    """A piece from the catalogue, with its size and colours drawn at random."""
    stretch = random.uniform((0.85, 0.9, 0.92), (1.2, 1.1, 1.08))
    meshes = (
        replace(
            mesh,
            vertices=mesh.vertices * stretch,
            texture=_texture(row["finish"], random) if "finish" in row else PLAIN,
            tint=mesh.tint * _shades(tuple(row["colours"]))[random.integers(128)] if "colours" in row else mesh.tint,
        )
        for mesh, row in _unpainted(name, int(random.integers(LAYOUTS)))
    )
    return Furniture(name, table("furniture")["items"][name]["at"], tuple(meshes))


@cache
def _shades(colours: tuple[str, ...]) -> Array:
    """Drawn beforehand, since a place has hundreds of painted parts."""
    random = np.random.default_rng(0)
    return to_linear(np.array([colour_near(random, list(colours)) for _ in range(128)]))


def occluder_names(preferred: list[str]) -> list[str]:
    """The pieces among `preferred` that may hide a person or, if there are none, some that suit any place."""
    able = [name for name, row in table("furniture")["items"].items() if row.get("hides")]
    return [name for name in able if name in preferred] or ["boxes", "chair", "plant", "sign", "tripod"]
