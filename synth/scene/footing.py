"""Moved to `synth.body.activity` and `synth.scene.supports`."""

import numpy as np

from synth.body.activity import bearing, facing, travel
from synth.body.motion import Motion
from synth.geometry.arrays import Points
from synth.scene import supports as moved
from synth.surfaces.mesh import Mesh

__all__ = ["bearing", "facing", "supports", "travel"]


def supports(motion: Motion, keypoints: Points, scale: float, random: np.random.Generator) -> list[Mesh]:
    return moved.supports(motion, keypoints, np.flatnonzero(motion.valid), scale, random)
