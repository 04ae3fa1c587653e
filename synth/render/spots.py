"""The evenly spread points from which rays take their directions."""

from functools import lru_cache

import numpy as np

from synth.geometry.arrays import Array, single
from synth.surfaces.kernels import inlined

SPOTS = 4096


@lru_cache(maxsize=1)
def disc_spots(seed: int) -> Array:
    """(SPOTS, 3) points on the unit half sphere, of which any run covers the disc beneath evenly (Roberts' R2)."""
    area, turn = (np.outer(np.arange(SPOTS), (0.75487767, 0.56984029)) + np.random.default_rng(seed).random(2)).T % 1
    spots = np.sqrt(area) * np.exp(2j * np.pi * turn)
    return single(np.c_[spots.real, spots.imag, np.sqrt(1 - area)])


@inlined
def first_spot(column: int, row: int, rays: int) -> int:
    """Neighbouring probes take neighbouring runs of spots, so that together they cover all directions evenly."""
    z_order = column & 1 | (row & 1) << 1 | (column & 2) << 1 | (row & 2) << 2 | (column & 4) << 2 | (row & 4) << 3
    return z_order * rays % (SPOTS - rays - 1)
