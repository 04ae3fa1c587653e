"""MakeHuman's clothes, hair and skins, which fit Anny's mesh as they are."""

import io
import re
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
import trimesh
from scipy import sparse
from scipy.spatial import KDTree

from synth.appearance.mannequin import PRIVATE_DETAIL, detail_sites, mannequin_weights
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import CLOSE_CLOTHING, SkinnedMesh
from synth.body.makehuman_data import VERTICES
from synth.geometry.arrays import Array, Points, dot, length, smoothstep
from synth.surfaces.colour import to_linear
from synth.surfaces.material import CLOTH, HAIR, Material
from synth.surfaces.mesh import Mesh, vertex_normals
from synth.surfaces.rays import MeshIntersector
from synth.surfaces.smoothing import fairing
from synth.surfaces.textures import PLAIN, Texture, painted, pixels

SKIRT_HELPER = (18002, 18722)
LIFT = (-0.01, 0.0, 0.03), (0.003, 0.007, 0.03)
"""Heights of cloth above the mannequin, in metres, and what they become. Layers keep their order."""
COARSE = 5000
"""A garment with fewer triangles is subdivided."""
_MATERIALS = {"clothes": CLOTH, "hair": HAIR, "shoes": Material(roughness=0.5, specular=0.03)}
_AXES = [2, 0, 1]
"""MakeHuman's (x, y, z) is left, up and forward."""


@dataclass(frozen=True, eq=False)
class Proxy:
    """A mesh whose vertices are each a blend of three of the body's, plus a scaled offset."""

    sample: sparse.csr_array
    offsets: Array
    scales: Array
    """For each of our axes: two of the body's vertices, and their distance on the body that it was made for."""
    mesh: Mesh
    hidden: Array
    """The body's vertices that it replaces."""


def _rows(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [words for line in lines if (words := line.partition("#")[0].split())]


def _settings(rows: list[list[str]]) -> dict[str, list[str]]:
    return {row[0]: row[1:] for row in rows if row[0][0].isalpha()}


def _beside(path: Path, words: list[str]) -> Path:
    """A file that an asset names. Only its own folder is searched."""
    return path.with_name(PureWindowsPath(" ".join(words)).name)


def read_material(path: Path) -> tuple[Texture, Array]:
    """The diffuse texture, and the colour that multiplies it."""
    settings = _settings(_rows(path))
    tint = to_linear(np.array(settings.get("diffuseColor", [1, 1, 1]), float))
    if "diffuseTexture" not in settings:
        return PLAIN, tint
    cut_out = settings.get("transparent") == ["True"]
    texture = Texture("file", path=str(_beside(path, settings["diffuseTexture"])), cut_out=cut_out)
    pixels(texture)  # a missing or damaged image fails here, not in the middle of a job
    return texture, tint


def _normal_map(path: Path) -> Texture | None:
    """A material's normal map. Many name one that they do not come with."""
    named = _settings(_rows(path)).get("normalmapTexture")
    if not named or not _beside(path, named).is_file():
        return None
    texture = Texture("file", path=str(_beside(path, named)))
    try:
        pixels(texture)
    except OSError:  # the garment is whole without it, and packs that were stored with it must still open
        return None
    return texture


def _read_obj(path: Path) -> tuple[Array, Array]:
    """Triangles (faces, 3) in the file's own vertex numbers, and their corners' texture coordinates."""
    text = "\n".join(" ".join(row) for row in _rows(path) if row[0] in ("v", "vt", "f"))  # materials would split it
    with warnings.catch_warnings(action="ignore"):  # about vertices that no face uses
        numbered, seamed = (
            trimesh.load_mesh(io.StringIO(text), "obj", process=False, maintain_order=keep) for keep in (True, False)
        )
    return np.array(numbered.faces), np.array(getattr(seamed.visual, "uv", seamed.vertices[:, :2]))[seamed.faces]


@lru_cache(maxsize=32)
def read_proxy(path: Path) -> Proxy:
    """A `.mhclo` file, with the mesh and material that it names."""
    rows = _rows(path)
    settings = _settings(rows)
    numeric = [index for index, row in enumerate(rows) if row[0].isdigit()]
    end = next((index for index, row in enumerate(rows) if row[0] == "delete_verts"), len(rows))
    fits = np.array(
        [rows[i] if len(rows[i]) > 1 else rows[i] * 3 + [1, 0, 0, 0, 0, 0] for i in numeric if i < end], float
    )
    hidden = np.zeros(VERTICES, bool)
    for first, last in re.findall(r"(\d+)(?: - (\d+))?", " ".join(" ".join(rows[i]) for i in numeric if i > end)):
        hidden[int(first) : int(last or first) + 1] = True

    faces, uv = _read_obj(_beside(path, settings["obj_file"]))
    if faces.max() >= len(fits):
        raise ValueError("its mesh has more vertices than it fits to the body")
    mesh = Mesh(np.zeros((0, 3)), faces, uv, np.full(3, 0.3))
    if "material" in settings:
        material = _beside(path, settings["material"])
        texture, tint = read_material(material)
        mesh = replace(mesh, texture=texture, tint=tint, material=Material(normal_map=_normal_map(material)))
    return Proxy(
        sample=sparse.csr_array(
            (fits[:, 3:6].ravel(), (np.arange(len(fits)).repeat(3), fits[:, :3].ravel().astype(int))),
            (len(fits), VERTICES),
        ),
        offsets=fits[:, 6:9][:, _AXES],
        scales=np.array([settings.get(f"{axis}_scale", [0, 0, 0]) for axis in "xyz"], float)[_AXES],
        mesh=mesh,
        hidden=hidden,
    )


@lru_cache(maxsize=32)
def _subdivided(proxy: Proxy) -> Proxy:
    """With each triangle cut into four, since the corner of a large one can look like detail and cannot be smoothed."""
    faces, count = proxy.mesh.faces, len(proxy.offsets)
    edges, middles = np.unique(np.sort(np.stack([faces, np.roll(faces, -1, 1)], 2).reshape(-1, 2)), False, True, axis=0)
    ends = np.r_[np.arange(count).repeat(2), edges.ravel()]
    means = sparse.csr_array((np.full(len(ends), 0.5), (np.arange(len(ends)) // 2, ends)))
    quarters, uv = [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5], proxy.mesh.uv
    mesh = replace(
        proxy.mesh,
        faces=np.c_[faces, count + middles.reshape(-1, 3)][:, quarters].reshape(-1, 3),
        uv=np.concatenate([uv, (uv + np.roll(uv, -1, 1)) / 2], 1)[:, quarters].reshape(-1, 3, 2),
    )
    return replace(proxy, sample=means @ proxy.sample, offsets=means @ proxy.offsets, mesh=mesh)


def wear(rest_body: RestBody, proxy: Proxy) -> SkinnedMesh:
    """The proxy on this body, named for what it is by where it lies."""
    body = rest_body.body
    base = rest_body.base.copy()
    base[body.skin] = rest_body.mannequin
    ends, made_for = proxy.scales[:, :2].astype(int), proxy.scales[:, 2]
    spans = np.abs(base[ends[:, 0], range(3)] - base[ends[:, 1], range(3)])
    vertices = proxy.sample @ base + proxy.offsets * np.where(made_for > 0, spans / np.maximum(made_for, 1e-9), 0.1)
    weights = np.maximum(proxy.sample @ body.base_weights, 0)
    middle, top = np.percentile(vertices[:, 2], (50, 100)) / rest_body.scale
    name = "hair" if middle > 0.35 and top > 0.72 else "shoes" if middle < -0.65 else "clothes"
    if name == "clothes" and len(proxy.mesh.faces) < COARSE:
        return wear(rest_body, _subdivided(proxy))
    material = replace(_MATERIALS[name], normal_map=proxy.mesh.material.normal_map)
    if name == "clothes":
        vertices, weights, sites = _without_detail(rest_body, replace(proxy.mesh, vertices=vertices), weights)
        if material.normal_map:
            corners = proxy.mesh.uv[(sites[proxy.mesh.faces] > 0.3).any(1)].astype(float).tobytes()
            material = replace(material, normal_map=painted(_flattened, material.normal_map, corners, shared=False))
    mesh = replace(proxy.mesh, vertices=vertices, material=material)
    anchors = rest_body.attach(name, mesh, ~body.eyeballs).anchors
    skirt = (proxy.sample[:, slice(*SKIRT_HELPER)].sum(1) > 0.5) | (length(vertices - anchors) > CLOSE_CLOTHING)
    hangs = skirt & (vertices[:, 2] < rest_body.height(rest_body.coordinates.crotch - 0.06))
    return SkinnedMesh(name, mesh, sparse.csr_array(weights / weights.sum(1, keepdims=True)), anchors, hangs)


def _flattened(normal_map: Texture, corners: bytes) -> Array:
    """The normal map without its relief in the triangles with these texture coordinates."""
    image = pixels(normal_map).copy()
    for triangle in np.frombuffer(corners).reshape(-1, 3, 2):
        cv2.fillConvexPoly(
            image, np.round(((0, 1) + triangle * (1, -1)) * len(image)).astype(np.int32), (128, 128, 255, 255)
        )
    return image


def _without_detail(rest_body: RestBody, mesh: Mesh, weights: Array) -> tuple[Points, Array, Array]:
    """A garment's vertices and skinning weights, outside the mannequin and smoothed over its detail sites, and how
    much each vertex is on one of those.

    Its maker may have modelled anatomical detail into it, or bound it to a helper mesh that has some.
    """
    mannequin, coordinates, vertices, faces = rest_body.mannequin, rest_body.coordinates, mesh.vertices, mesh.faces
    tree, normals = KDTree(mannequin, balanced_tree=False), vertex_normals(mannequin, rest_body.body.faces)

    def heights(points: Points) -> tuple[Array, Array]:
        """Above the mannequin, and the nearest of its vertices."""
        nearest = tree.query(points)[1]
        return dot(points - mannequin[nearest], normals[nearest]), nearest

    # What is deep inside goes where the skin under it went. The nearest way out would tear the crotch open.
    beneath = KDTree(rest_body.vertices, balanced_tree=False).query(vertices, 3)[1]
    deep = smoothstep(heights(vertices)[0], 0, -0.005)
    vertices = vertices + deep[:, None] * (mannequin - rest_body.vertices)[beneath].mean(1)
    height, nearest = heights(vertices)
    lift = np.maximum(np.interp(height, *LIFT) - height, 0)
    vertices = vertices + lift[:, None] * normals[nearest]

    sites = detail_sites(coordinates)[nearest] * smoothstep(height, CLOSE_CLOTHING, CLOSE_CLOTHING / 2)
    smooth = fairing(vertices, faces, PRIVATE_DETAIL * rest_body.scale * sites)
    moves = smooth(smooth(vertices)) - vertices
    moves += np.maximum(LIFT[1][0] - heights(vertices + moves)[0], 0)[:, None] * normals[nearest]
    # An outer layer, such as a bib or a lapel, moves with the innermost, or the two would cross.
    inner = MeshIntersector([replace(mesh, vertices=vertices)]).cast(mannequin[nearest], vertices - mannequin[nearest])
    outer = np.flatnonzero(inner.distance < 0.95)
    moves[outer] = inner.blend(moves[faces], outer)
    return (
        vertices + moves,
        weights + sites[:, None] * (mannequin_weights(coordinates)[nearest].toarray() - weights),
        sites,
    )
