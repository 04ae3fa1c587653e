"""What a body model has to supply. `synth.body.build` derives the rest from its geometry."""

from dataclasses import dataclass

from synth.geometry.arrays import Array


@dataclass(frozen=True)
class Rig:
    """A skinned mesh with a linear space of shapes, in the model's own axes and bind pose, in metres.

    Stacks hold the mean body first, then the change for one standard deviation of each shape coefficient.
    """

    vertices: Array
    """(1 + B, V, 3)"""
    heads: Array
    """(1 + B, bones, 3) each bone's pivot."""
    faces: Array
    weights: Array
    """(V, bones)"""
    names: list[str]
    parents: Array
    people: Array
    """(N, B) coefficients of believable people."""
    femininity: Array
    """(N,) from 0 to 1, for each of those people; 0.5 where the model does not say."""
    annotator: Array
    """(17, V) weights of the points that COCO's annotators click; no rows if the model has none."""
    uv: Array
    """(faces, 3, 2) for MakeHuman's skins; no rows for other models. Vertices outside `faces` hold its clothes."""
