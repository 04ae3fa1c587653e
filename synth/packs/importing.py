"""Makes a pack from a user's files: finds what kind of asset each one is, tries it, and writes the pack's index."""

import re
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from synth.appearance.garments.makehuman import read_material, read_proxy, wear
from synth.appearance.rest_body import RestBody
from synth.body.library import load_body
from synth.packs import plate
from synth.packs.backdrops import shows_people
from synth.packs.downloads import download
from synth.packs.images import sort_images
from synth.packs.library import CHECKED, FORMAT_VERSION, INDEX, packs_folder
from synth.packs.props import read_prop
from synth.packs.unpacking import unpack
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.storage.files import PARTIAL, digest, file_digest, to_json
from synth.surfaces.hdr import panorama
from synth.surfaces.textures import open_image

UNSTATED = "not stated"
_FACE_PARTS = {"eyes", "eyebrows", "eyelashes", "teeth", "tongue", "proxymeshes"}


def add_assets(source: str | Path, name: str | None = None, licence: str | None = None) -> dict[str, Any]:
    """Adds a pack of clothes, hair, skins, panoramas, textures, photographs or props, for jobs to draw on.

    A photograph in which a person is found is skipped, since they would have no label.

    Args:
        source: A folder, a zip file, a single file or an HTTP(S) address.
        name: What jobs call the pack and datasets credit it as. It replaces a pack of the same name. Without it,
            datasets use a name made from the pack's checksum, and jobs can use that name or the source's.
        licence: The credit that datasets print. By default, what the pack's own files say.

    Returns:
        The pack's index: `name`, `licence`, `sha256`, the kind of each of its `assets`, and why any were `skipped`.

    Example:
        >>> synth.add_assets("props.zip", name="props", licence="CC BY 4.0")
        >>> synth.generate("recordings", "dataset", assets=["props"])
    """
    is_url = re.match(r"https?://", str(source))
    last = Path(urlsplit(str(source)).path).name if is_url else Path(source).resolve().name
    local_name = name or re.sub(r"[^\w-]+", "-", Path(last).stem)[:40]
    if not re.fullmatch(r"[\w-]{1,40}", local_name):
        raise SynthError(f"'{local_name}' cannot name a pack. Give --name up to 40 letters, digits, - and _.")
    target = packs_folder() / local_name
    packs_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL, ".", packs_folder()) as scratch:
        path = (
            download(str(source), Path(scratch) / "download" / (last or local_name))
            if is_url
            else Path(source).resolve()
        )
        index = build_pack(path, Path(scratch) / "pack", name, licence)
        if target.exists():
            target.rename(Path(scratch) / "old")
        (Path(scratch) / "pack").rename(target)
    return index


def build_pack(source: Path, folder: Path, name: str | None, licence: str | None = None) -> dict[str, Any]:
    """Unpacks a source into a new folder, tries each asset, and writes and returns the pack's index.

    The name is published, so it never defaults to the source's, which may be a patient's or a study's.
    """
    unpack(source, folder)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    images = sort_images(folder, files)
    assets, skipped = {}, {}
    for path in files:
        relative = path.relative_to(folder).as_posix()
        try:
            if path in images:
                open_image(str(path))
            if images.get(path) == "photos" and shows_people(path):
                raise ValueError("it shows a person, who would have no label in a backdrop")
            if kind := images.get(path) or _kind(path, Path(relative)):
                assets[relative] = kind
        except Exception as error:  # many parsers, each with its own ways to fail
            skipped[relative] = (str(error) or type(error).__name__).replace(f"{folder}/", "")
            log.warning("Skipped %s: %s", relative, skipped[relative])
    if not assets:
        raise SynthError(
            f"{source.name} holds no usable asset. Expected .mhclo, a skin's .mhmat, .hdr, .exr, .glb, .gltf or images."
        )
    sums = {path.relative_to(folder).as_posix(): file_digest(path) for path in files}
    index = {
        "format_version": FORMAT_VERSION,
        "name": name or f"pack-{digest(sums)[:8]}",
        "licence": licence or _licence(files),
        "sha256": digest(sums),
        "assets": assets,
        "skipped": skipped,
        CHECKED: True,
        "files": list(sums),
    }
    (folder / INDEX).write_bytes(to_json(index))
    return index


def _kind(path: Path, origin: Path) -> str | None:
    """The kind of asset in a file other than an image, checked by reading it. None if it only serves another file."""
    suffix, folders = path.suffix.lower(), {part.lower() for part in origin.parts[:-1]}
    if suffix == ".mhclo" and not folders & _FACE_PARTS:
        body = load_body("anny")
        part = wear(RestBody(body, body.shape(np.zeros(body.shape_size))), read_proxy(path))
        if not np.isfinite(part.mesh.vertices).all() or np.ptp(part.mesh.vertices, axis=0).max() > 2.5:
            raise ValueError("it does not fit the body")
        if part.name == "hair" and "clothes" in folders:
            raise ValueError("hats and glasses are not supported")
        return part.name
    if suffix == ".mhmat" and "skins" in folders:
        return "skins" if read_material(path)[0].path else None
    if suffix in (".hdr", ".exr"):
        panorama(str(path))
        return "panoramas"
    if suffix in (".glb", ".gltf"):
        read_prop(str(path))
        return "props"
    if suffix == plate.SUFFIX:
        plate.read_plate(str(path))
        return "plates"
    return None


def _licence(files: list[Path]) -> str:
    """What the pack's own licence files and MakeHuman headers say."""
    found = set()
    for path in files:
        if re.match(r"licen[cs]e|copying", path.name.lower()) or path.suffix.lower() == ".mhclo":
            text = path.read_text(encoding="utf-8-sig", errors="replace")[:3000]
            known = re.search(r"CC0|CC[- ]BY(-\w\w)*|AGPL", text)
            first_line = UNSTATED if path.suffix.lower() == ".mhclo" else text.strip().partition("\n")[0][:100]
            found.add(known[0] if known else first_line)
    return "; ".join(sorted(found)) or UNSTATED
