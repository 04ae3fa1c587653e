"""Places cameras."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import KEYPOINT
from synth.body.motion import Motion
from synth.calibration.reading import METRES
from synth.geometry.arrays import Array, Points, length
from synth.geometry.camera import Camera, focal_length
from synth.reporting.errors import SynthError
from synth.scene.presets import CalibratedCamera, PlacedCamera, RoamingCameras

NEAREST = 0.7
"""No camera comes nearer to a keypoint, in metres."""
FARTHEST = 25.0
ASKEW = 0.12
"""The share of cameras that are far from level, as on a bracket or in a hurried hand."""
FRONT = 75
"""A camera within so many degrees of straight ahead is in front of the person."""
LEVEL = (-5, 10)
"""The elevations, in degrees, of a camera that someone holds or that stands on a tripod."""
BEYOND_KEYPOINTS = 0.09
"""How far fingers, hair and shoes reach beyond the keypoints, in metres."""
_LIMB_JOINTS = slice(KEYPOINT["left_shoulder"], KEYPOINT["right_ankle"] + 1)


def _toward(azimuth: float, elevation: float) -> Points:
    return np.array([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)])


def roaming_camera(
    ranges: RoamingCameras,
    size: tuple[int, int],
    people: list[Points],
    heading: float,
    lowest: float,
    extreme: bool,
    random: np.random.Generator,
) -> Camera:
    """Draw a camera aimed at the first of these people (keypoints, in metres), who faces `heading` (radians).

    It keeps clear of them all, and stays above the height `lowest`. The first person is wholly in the image, unless
    the shot is drawn as cut off or `ranges.fill` asks for a person taller than the image.
    """
    points = people[0]
    size = (size[1], size[0]) if random.random() < ranges.portrait else size
    angles, elevations = ranges.field_of_view, np.array(ranges.elevation)
    if ranges.level and random.random() < ranges.level:
        angles, elevations = (angles[0], sum(angles) / 2), np.clip(LEVEL, *elevations)
    focal = focal_length(size, random.uniform(*angles))
    elevation, fill = random.uniform(*elevations), np.exp(random.uniform(*np.log(ranges.fill)))
    cut_off = random.random() < ranges.cut_off
    whole = not cut_off and fill <= 1
    if cut_off:
        fill *= random.uniform(1.2, 1.6)
    if extreme:
        kind = random.integers(4)  # overhead, from the floor, far away, close with a wide lens
        elevation = (random.uniform(50, 86), -45, elevation, elevation)[kind]
        fill = (fill, random.uniform(0.6, 0.95), random.uniform(0.1, 0.2), random.uniform(0.9, 1.3))[kind]
        focal = focal if kind == 2 else focal_length(size, random.uniform(65, 95))
        whole &= not (kind == 3 and ranges.cut_off)
    direction = _toward(heading + np.radians(_draw_azimuth(ranges, random)), np.radians(elevation))
    off_centre, roll = random.uniform(-1, 1, 2), random.normal(0, 0.22 if random.random() < ASKEW else 0.03)
    distortion = _draw_distortion(size, focal, random) if random.random() < ranges.distortion else np.zeros(5)

    low, high = points.min(0), points.max(0)
    centre, extent = (low + high) / 2, max(np.max(high - low), 1.0)
    distance = min(focal * extent / (fill * size[1]), FARTHEST)
    while True:
        eye = centre + distance * direction
        eye[2] = max(eye[2], lowest)
        distance += max(0.05, 0.03 * distance)
        if length(np.concatenate(people) - eye).min() < NEAREST:
            continue
        centred = Camera.aimed("roaming", size, eye, centre, focal)
        pixels = centred.project(_padded(points, centred))[0] - centred.K[:2, 2]
        middle, span = (pixels.min(0) + pixels.max(0)) / 2, np.ptp(pixels, axis=0)
        room = np.maximum(size - span, 0) / 2 * 0.85 + cut_off * 0.25 * np.minimum(span, size)
        upward = (0.3 if cut_off else 0.52) * max(span[1] - size[1], 0)  # a close-up keeps the head
        shift = middle + off_centre * room - (0, upward)
        target = centre + (shift * length(centre - eye) / focal) @ centred.R[:2]
        camera = replace(Camera.aimed("roaming", size, eye, target, focal, roll), distortion=distortion)
        if not whole or camera.project(_padded(points, camera))[1].all():
            return camera
        off_centre *= 0.9  # a wide lens stretches what is near the edge, however far away it is


def _draw_azimuth(ranges: RoamingCameras, random: np.random.Generator) -> float:
    """With fronts and backs in balance, left and right joints lie alike on average, and a network confuses them."""
    if not ranges.frontal or random.random() >= ranges.frontal:
        return random.uniform(*ranges.azimuth)
    tries = random.uniform(*ranges.azimuth, 32)
    return float(tries[np.argmax(np.cos(np.radians(tries)) > np.cos(np.radians(FRONT)))])


def _padded(keypoints: Points, camera: Camera) -> Points:
    """The keypoints moved left, right, up and down in the image by as much as the body reaches beyond them."""
    return (keypoints[:, None] + BEYOND_KEYPOINTS * np.r_[camera.R[:2], -camera.R[:2]]).reshape(-1, 3)


def _draw_distortion(size: tuple[int, int], focal: float, random: np.random.Generator) -> Array:
    corner = (size[0] ** 2 + size[1] ** 2) / 4 / focal**2
    k1 = max(random.uniform(-0.09, 0.05) / corner, -0.5)
    return np.r_[k1, 0.3 * k1**2, random.normal(0, 0.001, 2), 0].round(6)


def placed_camera(settings: PlacedCamera, size: tuple[int, int], points: Points, heading: float) -> Camera:
    """A rig's camera, as near as it can be with all the `points` in view. `heading` is the bearing of travel."""
    focal, centre = focal_length(size, settings.field_of_view), (points.min(0) + points.max(0)) / 2
    outward = _toward(heading + np.radians(settings.azimuth), 0)
    distance = 2.0
    while True:
        camera = Camera.aimed(
            settings.name, size, centre * (1, 1, 0) + distance * outward + (0, 0, settings.height), centre, focal
        )
        seen = camera.to_camera(points)
        if ((np.abs(seen[:, :2]) + 0.12) * focal < 0.47 * np.array(size) * seen[:, 2:]).all():
            return camera
        distance *= 1.03


def calibrated_camera(settings: CalibratedCamera, source_to_world: Array) -> Camera:
    """A lab's camera, moved from a recording's own coordinates to the world by the motion's 4×4 matrix."""
    axes = Rotation.from_matrix(source_to_world[:3, :3] / np.cbrt(np.linalg.det(source_to_world[:3, :3]))).as_matrix()
    turn = Rotation.from_matrix(settings.R).as_matrix() @ axes.T
    shift = np.array(settings.t) * METRES[settings.units] - turn @ source_to_world[:3, 3]
    distortion = np.pad(
        settings.distortion, (0, (5 if len(settings.distortion) <= 5 else 8) - len(settings.distortion))
    )
    camera = Camera(settings.name, *settings.size, np.array(settings.K), turn, shift, distortion.astype(float))
    if not camera.is_invertible() or camera.pinhole.width * camera.pinhole.height > 6 * camera.width * camera.height:
        raise SynthError(
            f"Camera {settings.name}: its distortion folds over inside the image. "
            "Check the coefficients' order, k1 k2 p1 p2 k3."
        )
    if camera.eye[2] < 0.02:
        raise SynthError(
            f"Camera {settings.name} is under the floor. R and t must take the lab's coordinates to the camera's."
        )
    return camera


def frames_in_view(motion: Motion, cameras: Sequence[CalibratedCamera]) -> Array:
    """(frames, cameras) true where the frame is valid and at least half of the 12 limb joints are in the image.

    Raises SynthError if a camera cannot be placed in this motion's world.
    """
    joints = motion.keypoints()[motion.valid, _LIMB_JOINTS]
    seen = np.zeros((len(motion.valid), len(cameras)), bool)
    for column, settings in enumerate(cameras):
        inside = calibrated_camera(settings, motion.source_to_world).project(joints.reshape(-1, 3))[1]
        seen[motion.valid, column] = inside.reshape(joints.shape[:2]).mean(1) >= 0.5
    return seen
