"""Opens a calibration file or folder, whatever its format."""

import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from synth.calibration.cameras import LabCamera
from synth.calibration.matrices import read_matrices
from synth.calibration.mocap_systems import read_qualisys, read_vicon
from synth.calibration.pickles import read_arrays
from synth.config.userfiles import parse_yaml
from synth.geometry.arrays import length
from synth.geometry.camera import Camera
from synth.reporting.errors import SynthError
from synth.reporting.problems import log

MAX_BYTES = 1_000_000
MAX_CAMERAS = 32
SUFFIXES = (".toml", ".qca.txt", ".xcp", ".yml", ".yaml", ".json", ".pickle", ".pkl")
OPENCAP_FILE = "cameraIntrinsicsExtrinsics.pickle"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_EASYMOCAP = ("intri.yml", "extri.yml")


def read_calibration(path: str | Path) -> list[LabCamera]:
    """The cameras of a calibration file, or of a folder with a file for each, with their positions in metres.

    It reads Pose2Sim's and Anipose's TOML, Qualisys's .qca.txt, Vicon's .xcp, OpenCap's pickles, and OpenCV's
    matrices as YAML or JSON. Raises SynthError with the file and the cause.
    """
    path, cameras = Path(path), list[LabCamera]()
    for file in _files(path):
        try:
            found = _read(file)
            cameras += [replace(each, camera=_checked(each.camera)) for each in found]
        except OSError as error:
            raise SynthError(f"{error.filename} cannot be read: {error.strerror}.") from None
        except (ValueError, ElementTree.ParseError, ArithmeticError, RecursionError) as error:
            raise SynthError(f"{file} cannot be read as a calibration: {error}.") from None
        if not found:
            raise SynthError(f"{file} holds no calibrated camera.")
    names = [each.camera.name for each in cameras]
    if len(names) > MAX_CAMERAS:
        raise SynthError(f"{path} has {len(names)} cameras, and the limit is {MAX_CAMERAS}.")
    for name in {name for name in names if names.count(name) > 1}:
        raise SynthError(f"{path} has more than one camera named {name}.")
    return _in_metres(cameras, path)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    sessions = [file for depth in ("*", "Videos/*") for file in path.glob(f"{depth}/{OPENCAP_FILE}")]
    files = sessions or [file for file in path.iterdir() if file.name.lower().endswith(SUFFIXES)]
    files = sorted(file for file in files if file.name != _EASYMOCAP[1] and not file.name.startswith("."))
    if not files:
        raise SynthError(f"{path} holds no calibration file. Their names end in {', '.join(SUFFIXES)}.")
    if len(files) > 1 and any(file.name.lower().endswith(SUFFIXES[:3]) for file in files):
        raise SynthError(f"{path} holds several calibrations. Name one of {', '.join(file.name for file in files)}.")
    return files


def _bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
    return data


def _text(file: Path) -> str:
    data = _bytes(file)
    return "\n".join(data.decode(json.detect_encoding(data)).splitlines()).strip()


def _read(file: Path) -> list[LabCamera]:
    suffix = file.suffix.lower()
    if suffix in (".pickle", ".pkl"):
        name = file.absolute().parent.name if file.name == OPENCAP_FILE else file.stem
        return read_matrices(read_arrays(_bytes(file)) | {"units": "mm"}, name)
    if suffix == ".toml":
        return read_matrices(tomllib.loads(_text(file)), file.stem)
    if suffix == ".json":
        content = json.loads(_text(file))
        return read_matrices(content if isinstance(content, dict) else {"cameras": content}, file.stem)
    if suffix in (".yml", ".yaml"):
        parts = [file.with_name(name) for name in _EASYMOCAP] if file.name in _EASYMOCAP else [file]
        return read_matrices({key: value for part in parts for key, value in _opencv_yaml(part).items()}, file.stem)
    if suffix not in (".txt", ".qca", ".xcp", ".xml"):
        raise ValueError(f"its name should end in one of {', '.join(SUFFIXES)}")
    root = ElementTree.fromstring(_text(file))
    return read_vicon(root) if root.tag == "Cameras" else read_qualisys(root)


def _opencv_yaml(file: Path) -> dict[str, Any]:
    """OpenCV's first line and its tag for matrices are not standard YAML."""
    return parse_yaml(re.sub(r"(?m)^%YAML.*|!!opencv-matrix", "", _text(file)).encode(), file)


def _checked(camera: Camera) -> Camera:
    (fx, skew, cx), (zero, fy, cy), last = camera.K
    if not all(np.isfinite(each).all() for each in (camera.K, camera.R, camera.t, camera.distortion)):
        raise ValueError(f"camera {camera.name} has a value that is not a number")
    if skew or zero or tuple(last) != (0, 0, 1) or min(fx, fy) <= 0:
        raise ValueError(
            f"the matrix of {camera.name} must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; MATLAB's is the transpose"
        )
    if not (0 < cx < camera.width and 0 < cy < camera.height):
        raise ValueError(f"the principal point of {camera.name} is outside its {camera.width}×{camera.height} image")
    if not np.allclose(camera.R @ camera.R.T, np.eye(3), atol=5e-3) or np.linalg.det(camera.R) < 0:
        raise ValueError(f"the rotation of {camera.name} is not a rotation matrix")
    return replace(camera, R=Rotation.from_matrix(camera.R).as_matrix())


def _in_metres(cameras: list[LabCamera], path: Path) -> list[LabCamera]:
    """Where no unit is stated, the farthest camera is taken to be between 0.4 and 40 m from the origin."""
    farthest = max((float(length(each.camera.t)) for each in cameras if not each.units), default=0)
    guess = "m" if farthest < 40 else "cm" if farthest < 1000 else "mm"
    if guess != "m":
        log.warning(
            "Note on %s: it states no unit, and is read in %s, which puts the farthest camera %.1f m from the origin. "
            "If that is wrong, give each camera `units`.",
            *(path, guess, farthest * METRES[guess]),
        )
    for units in {each.units for each in cameras} - {None, *METRES}:
        raise SynthError(f"{path}: units must be one of {', '.join(METRES)}, not '{units}'.")
    return [
        LabCamera(replace(each.camera, t=each.camera.t * METRES[each.units or guess]), each.posed, "m")
        for each in cameras
    ]
