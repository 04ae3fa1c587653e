"""Runs ezc3d, as a program of its own: on a damaged file it can crash, hang or take all memory."""

import pickle
import resource
import sys
from typing import Any

import ezc3d
import numpy as np


def decode(path: str) -> dict[str, Any]:
    """The parameters, the points (F, P, 3) and the share of each point's samples that have a camera residual."""
    file = ezc3d.ezc3d.c3d(path)  # the plain binding, which does not also copy every analog sample
    parameters = {
        group.name().upper(): {parameter.name().upper(): _value(parameter) for parameter in group.parameters()}
        for group in file.parameters().groups()
    }
    return {
        "parameters": parameters,
        "first_frame": file.header().firstFrame(),
        "rate": file.header().frameRate(),
        "points": file.get_points()[:3].transpose(2, 1, 0).astype(np.float32),
        "residuals": (file.get_point_residuals()[0] > 0).mean(1),
        "plates": _plates(file) if any(parameters.get("FORCE_PLATFORM", {}).get("USED", [])) else [],
    }


def _plates(file: Any) -> list[tuple[Any, Any]]:
    """Each force plate's corners (4, 3) and its force (F, 3) in each frame, in newtons."""
    step = file.header().nbAnalogByFrame()
    try:
        plates = ezc3d.ezc3d.ForcePlatforms(file)
        return [
            (
                np.array([c.to_array()[:, 0] for c in plate.corners()]),
                np.array([f.to_array()[:, 0] for f in plate.forces()[::step]]),
            )
            for plate in plates.forcePlatforms()
        ]
    except (
        RuntimeError,
        ValueError,
        IndexError,
    ):  # a kind of plate that ezc3d does not know; the markers are still good
        return []


def _value(parameter: Any) -> list[Any]:
    readers = {ezc3d.ezc3d.CHAR: "valuesAsString", ezc3d.ezc3d.BYTE: "valuesAsByte", ezc3d.ezc3d.INT: "valuesAsInt"}
    readers[ezc3d.ezc3d.FLOAT] = "valuesAsDouble"
    values = list(getattr(parameter, readers[parameter.type()])()) if parameter.type() in readers else []
    return [v.encode(errors="surrogateescape").decode(errors="replace") if isinstance(v, str) else v for v in values]


if __name__ == "__main__":
    memory = int(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        pickle.dump(decode(sys.argv[1]), sys.stdout.buffer, protocol=5)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
