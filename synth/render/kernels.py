"""Loops over pixels, which Numba compiles on first use and keeps on disk."""

from numba import njit

kernel = njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
"""It cannot make arrays, and in return counts no references, which would take half of its time."""
inlined = njit(fastmath=True, error_model="numpy", inline="always")
"""For a function that only kernels of its own file call: Numba's cache does not notice changes in other files."""
