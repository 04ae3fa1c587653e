"""Calibrations that are OpenCV's matrices under some names: Pose2Sim's, Anipose's, OpenCap's and OpenCV's own."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from synth.calibration.cameras import LabCamera, with_lens
from synth.geometry.arrays import Array
from synth.geometry.camera import Camera

SPELLINGS = {
    "K": ("k", "m", "mtx", "matrix", "cameramatrix", "intrinsicmat", "intrinsicmatrix", "intrinsics"),
    "distortion": ("d", "dist", "distortion", "distortions", "distcoeff", "distcoeffs", "distortioncoefficients"),
    "R": ("r", "rot", "rvec", "rotation", "rotationvector", "rotationmatrix"),
    "t": ("t", "tvec", "translation", "translationvector"),
    "size": ("size", "imagesize", "resolution"),
    "width": ("w", "width", "imagewidth"),
    "height": ("h", "height", "imageheight"),
    "name": ("name", "cameraname"),
    "units": ("units",),
    "fisheye": ("fisheye", "fisheyemodel", "distortionmodel"),
}
"""In lower case and without underscores."""
_FIELD = {spelling: field for field, spellings in SPELLINGS.items() for spelling in spellings}


def read_matrices(content: Mapping[str, Any], name: str) -> list[LabCamera]:
    """The cameras of a parsed file. If it is one camera that does not name itself, it gets `name`."""
    cameras = []
    for title, entry in _entries(content, name):
        fields = _fields(entry)
        try:
            cameras.append(_camera(str(fields.get("name", title)), fields))
        except (ValueError, TypeError) as error:
            raise ValueError(f"camera {fields.get('name', title)}: {error}") from None
    return cameras


def _fields(entry: Mapping[str, Any]) -> dict[str, Any]:
    keys = {re.sub("[_ -]", "", str(key).lower()): value for key, value in entry.items()}
    return {_FIELD[key]: value for key, value in keys.items() if key in _FIELD}


def _entries(content: Mapping[str, Any], name: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if "K" in _fields(content):
        yield name, content
    elif isinstance(content.get("names"), list):  # EasyMocap's K_01, R_01 and so on
        for each in content["names"]:
            suffix = f"_{each}"
            yield each, {key.removesuffix(suffix): value for key, value in content.items() if key.endswith(suffix)}
    else:
        for key, value in content.items():
            if isinstance(value, list):
                yield from ((f"cam{n}", each) for n, each in enumerate(value, 1) if isinstance(each, dict))
            elif isinstance(value, dict) and _fields(value).keys() & {"K", "R", "distortion"}:
                yield key, value
            elif isinstance(value, dict) and key == "cameras":
                yield from _entries(value, name)


def _numbers(fields: Mapping[str, Any], field: str, *sizes: int) -> Array:
    if field not in fields:
        raise ValueError(f"it has no {field}, under any of the names {', '.join(SPELLINGS[field])}")
    value = fields[field]
    numbers = np.array(value.get("data") if isinstance(value, dict) else value, float).ravel()
    if len(numbers) not in sizes or not np.isfinite(numbers).all():
        raise ValueError(f"its {field} must be {' or '.join(map(str, sizes))} finite numbers")
    return numbers


def _camera(name: str, fields: Mapping[str, Any]) -> LabCamera:
    intrinsics = _numbers(fields, "K", 9).reshape(3, 3)
    turn, shift = np.eye(3), np.zeros(3)
    if posed := "R" in fields or "t" in fields:
        turn, shift = _numbers(fields, "R", 3, 9), _numbers(fields, "t", 3)
        turn = turn.reshape(3, 3) if len(turn) == 9 else Rotation.from_rotvec(turn).as_matrix()
    distortion = _numbers(fields, "distortion", 4, 5, 8, 12, 14) if "distortion" in fields else np.zeros(5)
    if distortion[8:].any():
        raise ValueError("thin-prism and tilted-sensor distortion are not supported; calibrate without them")
    size, units = _size(fields, intrinsics), str(fields["units"]).lower() if "units" in fields else None
    if str(fields.get("fisheye")).lower() in ("true", "1", "fisheye", "equidistant"):
        camera = Camera(name, *size, intrinsics, turn, shift)
        pixels = camera.lattice.reshape(-1, 1, 2)
        rays = cv2.fisheye.undistortPoints(pixels, intrinsics, distortion[:4])
        return LabCamera(with_lens(camera, rays[:, 0], pixels[:, 0]), posed, units)
    distortion = np.pad(distortion[:8], (0, int(len(distortion) == 4)))
    return LabCamera(Camera(name, *size, intrinsics, turn, shift, distortion), posed, units)


def _size(fields: Mapping[str, Any], intrinsics: Array) -> tuple[int, int]:
    """OpenCap and NumPy give the height first, so the principal point says which side is which."""
    if "size" in fields:
        size = _numbers(fields, "size", 2)
        size = min(size, size[::-1], key=lambda each: np.abs(each / 2 - intrinsics[:2, 2]).sum())
    elif "width" in fields:
        size = np.r_[_numbers(fields, "width", 1), _numbers(fields, "height", 1)]
    else:
        raise ValueError("it gives no image size; add image_width and image_height")
    return round(size[0]), round(size[1])
