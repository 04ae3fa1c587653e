"""Tells by their names which of a pack's images are textures, which are photographs, and which are neither."""

import json
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from synth.reporting.problems import log

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_COLOUR = re.compile(r"diff|.*(colou?r|albedo|diffuse)")
_ALWAYS_MAPS = {"roughness", "metalness", "displacement", "ambientocclusion", "normalgl", "normaldx", "opacity"}
_MAPS = {"nor", "nrm", "normal", "disp", "ao", "occlusion", "spec", "specular", "preview", "thumb"}
_PLAIN_WORDS = {"rough", "metal", "metallic", "arm", "height", "bump", "gloss"}
"""These name a map only beside a colour image of the same material: `rusty_metal.jpg` alone is a picture."""
_QUALIFIERS = {"k", "bit", "gl", "dx", "map", "base", "jpg", "png", "ambient"}


def sort_images(folder: Path, files: list[Path]) -> dict[Path, str]:
    """`textures` or `photos` for each image, apart from those of a model and a material's maps other than colour."""
    makehuman = {path.parent for path in files if path.suffix.lower().startswith(".mh")}
    of_props = {image for path in files if path.suffix.lower() == ".gltf" for image in _images_of(path)}
    words = {
        path: _words(path)
        for path in files
        if path.suffix.lower() in SUFFIXES and path.parent not in makehuman and path.resolve() not in of_props
    }
    materials = {(path.parent, *(word for word in own if not _COLOUR.fullmatch(word))) for path, own in words.items()}
    kinds, maps = {}, []
    for path, own in words.items():
        *material, last = own or [""]
        if _ALWAYS_MAPS & set(own) or last in _MAPS or (last in _PLAIN_WORDS and (path.parent, *material) in materials):
            maps.append(path.name)
        elif "textures" in map(str.lower, path.relative_to(folder).parts[:-1]) or any(map(_COLOUR.fullmatch, own)):
            kinds[path] = "textures"
        else:
            kinds[path] = "photos"
    if maps:
        log.warning(
            "Passed over %d images named as normal, roughness or other maps: %s", len(maps), ", ".join(maps[:20])
        )
    return kinds


def _words(path: Path) -> list[str]:
    """The words of a name such as `Wood049_2K-JPG_NormalGL`, without its numbers, resolution and format."""
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path.stem).lower())
    return [word for word in words if word not in _QUALIFIERS]


def _images_of(gltf: Path) -> list[Path]:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):  # a broken model is reported when it is read
        addresses = [image.get("uri", "data:") for image in json.loads(gltf.read_bytes()).get("images", [])]
        return [(gltf.parent / unquote(uri)).resolve() for uri in addresses if not uri.startswith("data:")]
    return []
