"""The installed asset packs, and the assets that a job draws from them."""

import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from synth.config.userfiles import suggest
from synth.packs.backdrops import shows_people
from synth.reporting.errors import SynthError, refuse_newer

FORMAT_VERSION = 1
INDEX = "pack.json"
CHECKED = "checked_for_people"
"""The key of an index that says so. Release 0.1.0 did not look for people in photographs."""
ASSET_CHANCE = 0.5
"""The chance that an asset from a pack replaces a generated one."""


@dataclass(frozen=True)
class Assets:
    """The paths of the assets that a job can draw on, by kind."""

    panoramas: tuple[str, ...] = ()
    textures: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    props: tuple[str, ...] = ()
    clothes: tuple[str, ...] = ()
    shoes: tuple[str, ...] = ()
    hair: tuple[str, ...] = ()
    skins: tuple[str, ...] = ()
    plates: tuple[str, ...] = ()

    @classmethod
    def from_packs(cls, folders: list[Path]) -> "Assets":
        """All the assets of the packs in these folders, but for photographs of people."""
        listed = [
            (kind, str(folder / path))
            for folder, index in zip(folders, map(read_index, folders), strict=True)
            for path, kind in index["assets"].items()
            if kind != "photos" or index.get(CHECKED) or not shows_people(folder / path)
        ]
        return cls(**{field.name: tuple(path for kind, path in listed if kind == field.name) for field in fields(cls)})


def packs_folder() -> Path:
    """Where packs are installed, each in a folder of its own."""
    return Path(os.environ.get("SYNTH_ASSETS") or user_data_path("mocap-synth") / "assets")


def installed_packs() -> dict[str, dict[str, Any]]:
    """Each pack's index, under its local name. Only the name in the index may be published."""
    return {index.parent.name: read_index(index.parent) for index in sorted(packs_folder().glob(f"[!.]*/{INDEX}"))}


def pack_folder(name: str) -> Path:
    """The folder of the pack with this local or published name. Raises SynthError if there is none."""
    if (packs_folder() / name / INDEX).exists():
        return packs_folder() / name
    known = installed_packs()
    for local_name, index in known.items():
        if index["name"] == name:
            return packs_folder() / local_name
    raise SynthError(
        f"No asset pack is named '{name}'; {suggest(name, known) if known else 'add it with `synth assets add`.'}"
    )


def read_index(folder: Path) -> dict[str, Any]:
    """A pack's published name, licence, checksum and lists of files."""
    index: dict[str, Any] = json.loads((folder / INDEX).read_bytes())
    refuse_newer(folder, index["format_version"], FORMAT_VERSION)
    return index
