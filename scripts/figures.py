"""Draws the pictures in docs/, from simulated recordings alone."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

import synth
from synth.anatomy.keypoints import ANATOMICAL
from synth.anatomy.skeleton import JOINT, USUAL, Pose, forward_kinematics
from synth.appearance.description import PLAIN_APPEARANCE
from synth.appearance.dressing import dress
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS
from synth.config.tables import unsided
from synth.dataset import drawing
from synth.dataset.layout import Dataset, image_path
from synth.geometry.arrays import Rotations, unit
from synth.mocap.simulation import write_samples
from synth.scene.presets import load_preset
from synth.surfaces.mesh import Mesh, face_normals, joined

DOCS = Path(__file__).parent.parent / "docs"
SKIN, CLOTH = (1, 0.93, 0.86), (0.8, 0.86, 0.92)


def draw_person(axes: Axes, parts: list[SkinnedMesh], meshes: list[Mesh], turn: Rotations) -> None:
    """Flat shaded, as seen down the first of the turned axes."""
    vertices, faces = joined(meshes)
    vertices = vertices @ turn
    colours = np.repeat([SKIN if part.name == "skin" else CLOTH for part in parts], [len(m.faces) for m in meshes], 0)
    facing = unit(face_normals(vertices, faces))[:, 0]
    order = np.argsort(vertices[faces[:, 0], 0])
    order = order[facing[order] > 0]
    shades = (0.45 + 0.45 * facing[order, None]) * colours[order]
    axes.add_collection(PolyCollection(list(vertices[faces[order], 1:]), facecolors=shades, antialiased=False))


def gallery() -> None:
    """The first eight images of the default scene, every other one with its labels, and four close-ups."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, tiles = Path(scratch), []
        samples, scene = write_samples(folder), load_preset("default").model_dump()
        near = {"fill": (1.9, 2.5), "cut_off": 0, "azimuth": (-50, 50), "elevation": (0, 12), "field_of_view": (25, 40)}
        wide = {"count": 8, "scene": scene | {"cameras": scene["cameras"] | {"portrait": 0}}}
        close = {"count": 4, "scene": scene | {"cameras": near | {"portrait": 0}, "hard_cases": {}}, "poses": {}}
        for name, job in ("wide", wide), ("close", close):
            dataset = Dataset(synth.generate(samples, folder / name, seed=4, splits={"train": 1}, **job))
            for n, (image, people) in enumerate(dataset.read("train")):
                shown = people * ((n + n // 4) % 2 and name == "wide")
                tiles.append(drawing.labelled((dataset.root / image_path("train", image)).read(), shown))
    (DOCS / "gallery.jpg").write_bytes(drawing.contact_sheet(tiles))


def tutorial() -> None:
    """What the tutorial's commands draw."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        walk = next(path for path in write_samples(folder) if "walk" in path.name)
        sheet, _ = synth.preview(synth.generate(walk, folder / "ds", count=12), count=4)
        (DOCS / "tutorial.jpg").write_bytes(sheet.read_bytes())


def keypoints() -> None:
    body = load_body()
    shape, pose = body.shape(body.people[body.femininity < 0.5].mean(0)), Pose(USUAL[None].copy(), np.zeros((1, 3)))
    points = forward_kinematics(pose, body.bones(shape.joints)).to_world(
        KEYPOINT_SEGMENTS, body.local_keypoints(shape)
    )[0]
    parts, figure = dress(RestBody(body, shape), PLAIN_APPEARANCE), Figure(figsize=(12, 9), layout="constrained")
    own = [row for row in np.argsort(points[:, 2]) if not ANATOMICAL.names[row].startswith("right")]
    for axes, turn in zip(
        figure.subplots(1, 2), (np.eye(3), np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])), strict=True
    ):
        draw_person(axes, parts, [part.posed(body, shape, pose) for part in parts], turn)
        for row, height in zip(own, np.linspace(-0.88, 0.82, len(own)), strict=True):
            name, at = ANATOMICAL.names[row], (points[row] @ turn)[1:]
            colour = "tab:blue" if name in JOINT else "tab:red"
            axes.plot(*at, ".", color=colour)
            axes.annotate(
                unsided(name),
                at,
                (0.5, height),
                color=colour,
                fontsize=9,
                va="center",
                arrowprops={"arrowstyle": "-", "lw": 0.4, "relpos": (0, 0.5)},
            )
        axes.set(xlim=(-0.35, 0.85), ylim=(-0.95, 0.9), aspect=1)
        axes.set_axis_off()
    figure.savefig(DOCS / "keypoints.png", metadata={"Software": None})


if __name__ == "__main__":
    keypoints()
    gallery()
    tutorial()
