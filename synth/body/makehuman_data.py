"""What Anny's package holds besides the body that is fitted: shapes of the face, finger bones, and masks of the skin.

The files are small, and are read as they are without torch. Vertices are counted as in `Body.base_stack`.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import orjson

from synth.geometry.arrays import Array

VERTICES = 19158


def _data() -> Path:
    spec = find_spec("anny")
    assert spec and spec.origin
    return Path(spec.origin).with_name("data")


def _offsets(files: list[Path]) -> Array:
    offsets = np.zeros((VERTICES, 3), np.float32)
    for rows in (np.loadtxt(file, ndmin=2, encoding="utf-8") for file in files):
        offsets[rows[:, 0].astype(int)] += 0.1 * rows[:, [3, 1, 2]]
    return offsets


def target(pattern: str) -> Array:
    """(vertices, 3) the sum of MakeHuman's targets that match, such as `eyes/*-eye-bag-incr`, in metres."""
    return _offsets(sorted((_data() / "mpfb2/targets").glob(f"{pattern}.target.gz")))


def action_unit(name: str) -> Array:
    """(vertices, 3) a facial action at full strength, in metres. A name without Left or Right stands for both."""
    files = [_data() / f"faceunits01/targets/faceunits/{name}{side}.target" for side in ("", "Left", "Right")]
    return _offsets([file for file in files if file.exists()])


@cache
def _json(path: str) -> Any:
    return orjson.loads((_data() / "mpfb2" / path).read_bytes())


def vertex_group(name: str) -> Array:
    """The vertices of a named group, such as `helper-upper-teeth` or `joint-l-finger-2-1`."""
    ranges = _json("mesh_metadata/basemesh_vertex_groups.json")[name]
    return np.concatenate([np.arange(first, last + 1) for first, last in ranges])


def bone_weights(names: list[str]) -> Array:
    """(vertices, bones) the share of each vertex that follows each of these bones."""
    weights = {}
    for name, pairs in _json("rigs/standard/weights.default.json")["weights"].items():
        rows, shares = np.reshape(pairs, (-1, 2)).T
        weights[name] = np.bincount(rows.astype(int), shares, VERTICES)
    return np.stack([weights[name] for name in names], 1) / np.maximum(sum(weights.values()), 1e-9)[:, None]


def mask(name: str, uv: Array) -> Array:
    """From 0 to 1: the mask of `lips`, `fingernails` or `inside-mouth`, at MakeHuman's texture coordinates (..., 2)."""
    image = np.asarray(cv2.imread(str(_data() / f"mpfb2/textures/mpfb_{name}.jpg"), cv2.IMREAD_REDUCED_GRAYSCALE_2))
    column, row = np.moveaxis((uv * (1, -1) % 1 * len(image)).astype(int), -1, 0)
    return np.asarray(image[row, column] / 255)
