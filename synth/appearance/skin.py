"""The skin that clothes leave bare."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from synth.appearance.complexion import complexion
from synth.appearance.description import Appearance
from synth.appearance.garments.makehuman import read_material
from synth.appearance.rest_body import RestBody
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.geometry.arrays import Array
from synth.surfaces.mesh import Mesh


def skin_parts(rest_body: RestBody, appearance: Appearance, covered: Array) -> list[SkinnedMesh]:
    """The skin and the eyes, without the faces whose vertices are all `covered`."""
    body = rest_body.body
    mesh = Mesh(
        rest_body.vertices,
        body.faces,
        np.zeros((len(body.faces), 3, 2)),
        complexion(rest_body, appearance),
        roughness=0.5,
    )
    painted = SkinnedMesh("skin", mesh, body.skinning, rest_body.vertices)
    if not appearance.skin_file:
        return [painted.without(covered)]
    texture, tint = read_material(Path(appearance.skin_file))
    photographed = replace(painted, mesh=replace(mesh, uv=body.uv, tint=tint, texture=replace(texture, cut_out=False)))
    return [photographed.without(covered | body.eyeballs), painted.without(~body.eyeballs)]
