"""The floor of a place and, indoors, its walls and ceiling."""

from dataclasses import replace

import numpy as np

from synth.geometry.arrays import Array
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene.furniture import Furniture, draw_furniture, merged_by_look, with_finish
from synth.scene.presets import PlaceSettings, Surface
from synth.scene.solids import solid, tube
from synth.surfaces.finishes import POLISH
from synth.surfaces.material import Material
from synth.surfaces.mesh import Mesh
from synth.surfaces.textures import Texture

_TRIM = Surface(finish="paint", colours=["f0f0ec", "8c7458", "70747c"])
_TILED, _PLASTERED = Surface(finish="tiles"), Surface(finish="paint")
_BARE = Surface(finish="concrete", colours=["e8e8e4", "a0a09c", "484848"])
Random = np.random.Generator


def _covering(shape: str, low: list[float], high: list[float], surface: Surface, random: Random) -> Mesh:
    return with_finish(solid(shape, np.add(low, high) / 2, np.subtract(high, low), surface.finish), surface, random)


def _choice(choices: list[Surface], random: Random) -> Surface:
    return choices[random.integers(len(choices))]


def _own_texture(assets: Assets, random: Random) -> str:
    """Now and then the path of one of the user's textures, and otherwise nothing."""
    return str(random.choice(assets.textures)) if assets.textures and random.random() < ASSET_CHANCE else ""


def floor(setting: PlaceSettings, low: Array, high: Array, assets: Assets, random: Random) -> Mesh:
    """A room's floor between these corners (x, y), which may be polished, or ground as far as can be seen."""
    surface, beyond = _choice(setting.floors, random), 1 if setting.walls else 300
    mesh = _covering("box", [*(low - beyond), -1], [*(high + beyond), 0], surface, random)
    if setting.walls and surface.finish in POLISH:
        mesh = replace(mesh, material=Material(round(random.uniform(*POLISH[surface.finish]), 2), 0.04))
    return _retextured(mesh, _own_texture(assets, random))


def _retextured(mesh: Mesh, path: str) -> Mesh:
    return replace(mesh, texture=Texture("file", path=path), tint=np.ones(3)) if path else mesh


def walls(setting: PlaceSettings, low: Array, high: Array, height: float, assets: Assets, random: Random) -> list[Mesh]:
    """Four walls with a skirting board or a dado. Some may differ from the others."""
    usual, odd = ((_choice(setting.walls, random), random.integers(2**32)) for _ in range(2))
    own = _own_texture(assets, random)
    trim, trim_top = random.integers(2**32), random.choice([0.08, 0.12, 0.12, 1.0])
    meshes = []
    for side in range(4):
        surface, seed = odd if random.random() < 0.2 else usual
        half, back = np.roll(high - low, side) / 2
        wall = _covering("sheet", [-half, -back, 0], [half, -back, height], surface, np.random.default_rng(seed))
        board = [-half, -back, 0], [half, 0.012 - back, trim_top]
        pieces = _retextured(wall, own), _covering("box", *board, _TRIM, np.random.default_rng(trim))
        meshes += Furniture("", "", pieces).moved(side * np.pi / 2, np.r_[(low + high) / 2, 0])
    return meshes


def ceiling(low: Array, high: Array, height: float, headroom: float, random: Random) -> list[Mesh]:
    """A ceiling with its lamps, which lets the ambient light through.

    With a metre of `headroom` over the people and cameras, it may be bare, with beams and ducts.
    """
    bare = height > 3.2 and headroom > 1 and random.random() < 0.6
    surface = _BARE if bare else _choice([_TILED, _PLASTERED], random)
    cover = _covering("patch", [*low, height], [*high, height], surface, random)
    meshes = [cover]
    if bare:
        for x in np.arange(low[0] + 0.3, high[0], random.uniform(1.6, 3))[:12]:
            beam = solid("box", np.array([x, low[1] / 2 + high[1] / 2, height]), np.r_[0.15, high[1] - low[1], 0.6], "")
            meshes.append(replace(beam, tint=cover.tint * 0.6))
        for y, width in random.uniform((low[1], 0.05), (high[1], 0.4), (4, 2)):
            duct = tube(np.array([[x, y, height - 0.3 - width / 2] for x in (low[0], high[0])]), width, 8)
            meshes.append(replace(duct, tint=np.full(3, random.uniform(0.1, 0.6))))
    meshes = [replace(mesh, glow=0.3) for mesh in meshes]
    kind = "strip_light" if bare else "ceiling_light" if surface is _TILED else "round_light"
    lamp = draw_furniture(kind, random)
    for x in np.arange(low[0] + 1.2, high[0] - 0.7, 2.8)[:7]:
        for y in np.arange(low[1] + 1, high[1] - 0.4, 2.8)[:7]:
            meshes += lamp.moved(0, np.array([x, y, height - 0.3 * bare]))
    return [replace(mesh, blocks_light=False) for mesh in merged_by_look(meshes)]
