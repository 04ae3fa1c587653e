"""Moves a recording that a job's calibrated cameras would not see to where they do."""

import zlib
from dataclasses import replace

import numpy as np

from synth.body.motion import Motion
from synth.calibration.floor import find_floor
from synth.geometry.arrays import Array, Points, length, spread, unit
from synth.geometry.camera import Camera
from synth.reporting.errors import SynthError
from synth.scene.camera_placement import NEAREST, calibrated_camera, frames_in_view
from synth.scene.clip import Clip
from synth.scene.furniture import yaw
from synth.scene.settings import RenderSettings, lab_cameras

SAME_FLOOR = 0.15
"""A recording whose floor is within this many metres of the calibration's can be of the same room."""
SEEN_WHOLE = 0.1
"""A recording that all the cameras see whole in a smaller share of its frames is moved, if that helps."""
REACH, GRID = 10.0, 0.25
"""The floor is searched so far around the cameras, in steps of this size, in metres."""
SPOTS, TURNS = 12, 12


def why_move(motion: Motion, settings: RenderSettings) -> str | None:
    """Why the calibrated cameras cannot show a motion where it was recorded, or None if they can."""
    cameras = settings.scene.calibration
    if settings.floor:
        own, rooms = motion.source_to_world[2], settings.floor.to_room()[2]
        if unit(own[:3]) @ rooms[:3] < 0.99:
            return "it has another axis up"
        if abs(own[3] - rooms[3]) > SAME_FLOOR:
            return f"its floor is {abs(own[3] - rooms[3]):.2f} m from theirs"
    try:
        seen = frames_in_view(motion, cameras).any(0)
    except SynthError:
        return "a camera would be under its floor"
    blind = [camera.name for camera, sees in zip(cameras, seen, strict=True) if not sees]
    if blind and (not settings.sequence or not seen.any()):
        return f"the person is never in view of {', '.join(blind)}"
    return None


def into_view(motion: Motion, settings: RenderSettings) -> tuple[Motion, str] | None:
    """The motion placed where the calibrated cameras see it, and why it had to be; or None if it can stay.

    Only its `source_to_world` changes. Raises SynthError if the cameras see it nowhere.
    """
    cause, points = why_move(motion, settings), motion.keypoints()[motion.valid]
    if not cause and (not settings.floor or _share_seen_whole(motion, settings) >= SEEN_WHOLE):
        return None
    random = np.random.default_rng(zlib.crc32(points.round(2).tobytes()))
    moved = replace(motion, source_to_world=place_in_view(points, settings, random))
    remaining = why_move(moved, settings)
    if cause and remaining:
        raise SynthError(f"Wherever it is put on their floor, {remaining}.")
    if not cause and (remaining or _share_seen_whole(moved, settings) < 2 * SEEN_WHOLE):
        return None  # the cameras cover different parts of the room, or only part of a person
    return moved, cause or "they hardly ever all see the whole person"


def _share_seen_whole(motion: Motion, settings: RenderSettings) -> float:
    cameras = [calibrated_camera(camera, motion.source_to_world) for camera in settings.scene.calibration]
    return float((_seen(cameras, motion.keypoints()[spread(np.flatnonzero(motion.valid), 200)]) > 0.97).mean())


def calibration_to_world(clip: Clip, scale: float, settings: RenderSettings, random: np.random.Generator) -> Array:
    """The 4×4 matrix that places the calibrated cameras for a clip whose people are scaled about the origin.

    A trial that was moved into view gets a new place and heading in each clip. Any other stays where it was recorded.
    """
    keypoints = clip.trial.keypoints[clip.frames]
    if clip.trial.changes.get("moved") and clip.trial.seen_at_once:
        return place_in_view(scale * keypoints, settings, random)
    to_world = clip.trial.motion.source_to_world.copy()
    to_world[:2, 3] += (scale - 1) * np.median(keypoints, (0, 1))[:2]
    return to_world


def place_in_view(keypoints: Points, settings: RenderSettings, random: np.random.Generator) -> Array:
    """Draw a place and heading on the calibrated cameras' floor in which they see most of `keypoints` (F, K, 3).

    Returns the 4×4 matrix from the calibration's coordinates to the keypoints' world, as a motion's `source_to_world`.
    Raises SynthError if a camera is under the floor.
    """
    cameras = settings.scene.calibration
    to_room = (settings.floor or find_floor(lab_cameras(cameras))).to_room()
    placed = [calibrated_camera(camera, to_room) for camera in cameras]
    points = keypoints[spread(np.arange(len(keypoints)), 24)]
    middle = np.median(points, (0, 1)) * (1, 1, 0)
    spots = random.permutation(_common_floor(placed, points[..., 2].max()))[:SPOTS]
    choices = [(spot, yaw(turn)) for spot in spots for turn in 2 * np.pi * (np.arange(TURNS) + random.random()) / TURNS]
    shares = _seen(placed, np.array([(points - middle) @ turn.T + spot for spot, turn in choices])) ** 4
    scores = shares.mean(1)
    spot, turn = choices[random.choice(np.flatnonzero(scores >= 0.9 * scores.max()))]
    to_world = np.eye(4)
    to_world[:3, :3], to_world[:3, 3] = turn.T, middle - turn.T @ spot
    return to_world @ to_room


def _seen(cameras: list[Camera], bodies: Points) -> Array:
    """For bodies (..., K, 3): the share of their points that the cameras see. A camera too near to one sees none."""
    shares = [
        camera.project(bodies.reshape(-1, 3))[1].reshape(bodies.shape[:-1]).mean(-1)
        * (length(bodies - camera.eye).min(-1) > NEAREST)
        for camera in cameras
    ]
    return np.mean(shares, 0)


def _common_floor(cameras: list[Camera], height: float) -> Points:
    """The nearer of the places on the floor in which the cameras see most of someone this tall."""
    eyes = np.array([camera.eye for camera in cameras])
    steps = np.arange(-REACH, REACH, GRID)
    spots = np.stack(np.meshgrid(steps, steps, [0]), -1).reshape(-1, 3) + eyes.mean(0) * (1, 1, 0)
    shares = _seen(cameras, spots[:, None] + np.outer(np.linspace(0, height + 0.1, 4), [0, 0, 1]))
    spots = spots[shares == shares.max()]
    farthest = length(spots[:, None] - eyes).max(1)
    return spots[farthest < farthest.min() + 1]
