"""The yardstick: a well-tuned plain Cycles script, which renders whole frames of the same shots on one core.

It is `quality: high` with fewer samples: persistent data, two bounces, fast denoising and cached materials.
"""

import time
from dataclasses import replace

import numpy as np

from synth.render.cycles import CyclesFrame, path_trace
from synth.scene.posing import PosedPerson
from synth.scene.shot import Shot
from synth.surfaces.mesh import Mesh

BARE_SAMPLES = 6


def plain_frame(shot: Shot, people: tuple[PosedPerson, ...], samples: int) -> CyclesFrame:
    meshes = tuple(mesh for person in people for mesh in (*person.meshes, *person.objects))
    return CyclesFrame(shot.place, meshes, shot.camera.pinhole, samples, shot.seed)


def bare_frame(shot: Shot, people: tuple[PosedPerson, ...]) -> CyclesFrame:
    """One grey figure on a grey floor, under one lamp."""
    floor, *figure = (
        Mesh(mesh.vertices, mesh.faces, mesh.uv, np.full(3, 0.5), smooth=mesh.smooth)
        for mesh in (shot.place.meshes[0], *people[0].meshes)
        if not mesh.texture.cut_out
    )
    place = replace(shot.place, meshes=(floor,), fill_lamps=(), panorama="")
    return CyclesFrame(place, tuple(figure), shot.camera.pinhole, BARE_SAMPLES, shot.seed)


def cpu_seconds(frame: CyclesFrame, new_place: bool) -> float:
    """To load and render a frame. Its textures and materials are made beforehand, and posing and labels are free."""
    path_trace(replace(frame, camera=frame.camera.window(0, 0, 4, 4)))
    start = time.process_time()
    path_trace(replace(frame, place=replace(frame.place)) if new_place else frame)
    return time.process_time() - start
