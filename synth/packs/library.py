"""Packs of users' own assets, as a job draws on them."""

import json
import os
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from platformdirs import user_data_path

from synth.config.userfiles import suggest
from synth.geometry.arrays import bounds
from synth.reporting.errors import SynthError, refuse_newer
from synth.surfaces.colour import to_linear
from synth.surfaces.mesh import Mesh

FORMAT_VERSION = 1
INDEX = "pack.json"
ASSET_CHANCE = 0.5
"""That one of a pack's is drawn in place of a generated one."""
MOST_PROP_FACES = 200_000
PROP_SIZES = (0.25, 2.2)


@dataclass(frozen=True)
class Assets:
    """Paths, by what they are for."""

    panoramas: tuple[str, ...] = ()
    textures: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    props: tuple[str, ...] = ()
    clothes: tuple[str, ...] = ()
    shoes: tuple[str, ...] = ()
    hair: tuple[str, ...] = ()
    skins: tuple[str, ...] = ()

    @classmethod
    def from_packs(cls, folders: list[Path]) -> "Assets":
        listed = [
            (kind, str(folder / path)) for folder in folders for path, kind in read_index(folder)["assets"].items()
        ]
        return cls(**{field.name: tuple(path for kind, path in listed if kind == field.name) for field in fields(cls)})


def packs_folder() -> Path:
    return Path(os.environ.get("SYNTH_ASSETS") or user_data_path("mocap-synth") / "assets")


def installed_packs() -> dict[str, dict[str, Any]]:
    return {index.parent.name: read_index(index.parent) for index in sorted(packs_folder().glob(f"[!.]*/{INDEX}"))}


def pack_folder(name: str) -> Path:
    folder = packs_folder() / name
    if not (folder / INDEX).exists():
        known = installed_packs()
        raise SynthError(
            f"No asset pack is named '{name}'; {suggest(name, known) if known else 'add it with `synth assets add`.'}"
        )
    return folder


def read_index(folder: Path) -> dict[str, Any]:
    index: dict[str, Any] = json.loads((folder / INDEX).read_bytes())
    refuse_newer(folder, index["format_version"], FORMAT_VERSION)
    return index


@lru_cache(maxsize=32)
def read_prop(path: str) -> tuple[Mesh, ...]:
    """A glTF model, set on the floor at a size that furniture has. Its textures are baked to vertex colours."""
    meshes = []
    for part in trimesh.load_scene(path).dump():
        if isinstance(part, trimesh.Trimesh) and part.visual is not None:
            visual = part.visual.to_color() if isinstance(part.visual, trimesh.visual.TextureVisuals) else part.visual
            colour = np.reshape(visual.vertex_colors, (-1, 4))[:, :3] / 255
            upright = np.array(part.vertices)[:, [0, 2, 1]] * (-1, 1, 1)  # glTF is Y up
            tint = np.broadcast_to(to_linear(colour), upright.shape)
            meshes.append(Mesh(upright, np.array(part.faces), np.zeros((len(part.faces), 3, 2)), tint, smooth=False))
    if not 0 < sum(len(mesh.faces) for mesh in meshes) <= MOST_PROP_FACES:
        raise ValueError(f"a prop needs between 1 and {MOST_PROP_FACES} triangles")
    low, high = bounds(np.concatenate([mesh.vertices for mesh in meshes]))
    size = np.max(high - low)
    foot = np.r_[(low[:2] + high[:2]) / 2, low[2]]
    scale = np.clip(size, *PROP_SIZES) / size
    return tuple(Mesh((m.vertices - foot) * scale, m.faces, m.uv, m.tint, smooth=False) for m in meshes)
