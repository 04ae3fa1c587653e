"""The XML that Qualisys Track Manager (.qca.txt) and Vicon Nexus or Shogun (.xcp) write."""

from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from synth.calibration.cameras import LabCamera, with_lens
from synth.geometry.arrays import Array
from synth.geometry.camera import Camera

SUBPIXELS = 64
"""Qualisys gives lengths on the sensor in 64ths of a pixel. Its distortion coefficients have no unit."""


def read_qualisys(root: Element) -> list[LabCamera]:
    """The calibrated video cameras, named by their serial numbers. A system without any gives its other cameras."""
    found = [each for each in root.findall("cameras/camera") if each.get("active") != "0"]
    found = [each for each in found if each.get("calibrated") != "false"]
    video = [each for each in found if any(word in each.get("model", "").lower() for word in ("video", "hybrid"))]
    return [LabCamera(_qualisys_camera(each), units="mm") for each in video or found]


def _qualisys_camera(element: Element) -> Camera:
    view, lens, pose = (_child(element, tag) for tag in ("fov_video", "intrinsic", "transform"))
    left, top, right, bottom = _numbers(view, "left", "top", "right", "bottom")
    fx, fy, cx, cy = _numbers(lens, "focalLengthU", "focalLengthV", "centerPointU", "centerPointV") / SUBPIXELS
    radial, tangential = "radialDistortion", "tangentalDistortion"  # spelt as Qualisys does
    distortion = _numbers(lens, f"{radial}1", f"{radial}2", f"{tangential}1", f"{tangential}2", f"{radial}3")
    rows = _numbers(pose, *(f"r{row}{column}" for row in "123" for column in "123")).reshape(3, 3)
    turn = np.diag([1, -1, -1]) @ rows  # its cameras have Y up and look along -Z
    intrinsics = np.array([[fx, 0, cx - left], [0, fy, cy - top], [0, 0, 1]])
    size = int(right - left + 1), int(bottom - top + 1)
    return Camera(element.get("serial", ""), *size, intrinsics, turn, -turn @ _numbers(pose, *"xyz"), distortion)


def read_vicon(root: Element) -> list[LabCamera]:
    """The calibrated video cameras, named by their device ids. A system without any gives its other cameras."""
    found = [each for each in root.findall("Camera") if each.find("KeyFrames/KeyFrame") is not None]
    video = [each for each in found if "video" in each.get("TYPE", "").lower() or each.get("ISDV", "0") != "0"]
    return [LabCamera(_vicon_camera(each), units="mm") for each in video or found]


def _vicon_camera(element: Element) -> Camera:
    frame = _child(element, "KeyFrames/KeyFrame")
    (width, height), (focal, cx, cy) = (
        _numbers(element, "SENSOR_SIZE"),
        _numbers(frame, "FOCAL_LENGTH", "PRINCIPAL_POINT"),
    )
    aspect = float(element.get("PIXEL_ASPECT_RATIO", 1))
    intrinsics = np.array([[focal, 0, cx], [0, focal / aspect, cy], [0, 0, 1]])
    turn = Rotation.from_quat(_numbers(frame, "ORIENTATION")).as_matrix()
    name = element.get("DEVICEID", "")
    camera = Camera(name, int(width), int(height), intrinsics, turn, -turn @ _numbers(frame, "POSITION"))
    if "VICON_RADIAL2" in frame.attrib:
        *centre, k1, k2, k3 = map(float, frame.attrib["VICON_RADIAL2"].split()[1:])
    else:
        centre, (k1, k2), k3 = [cx, cy], _numbers(frame, "VICON_RADIAL"), 0
    # Vicon's polynomial is in pixels and runs from the picture to the pinhole, the opposite way to OpenCV's.
    pixels = camera.lattice.reshape(-1, 2)
    squared = (((pixels - centre) * (1, aspect)) ** 2).sum(1, keepdims=True)
    ideal = centre + (pixels - centre) * (1 + k1 * squared + k2 * squared**2 + k3 * squared**3)
    return with_lens(camera, (ideal - (cx, cy)) / intrinsics.diagonal()[:2], pixels)


def _child(element: Element, path: str) -> Element:
    if (child := element.find(path)) is None:
        raise ValueError(f"a camera has no <{path}>")
    return child


def _numbers(element: Element, *keys: str) -> Array:
    for key in keys:
        if not element.get(key, "").strip():
            raise ValueError(f"a <{element.tag}> has no {key}")
    return np.array([float(word) for key in keys for word in element.attrib[key].split()])
