"""Makes an asset pack of plates from a folder with a picture or video of the room from each camera."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field, RootModel

from synth.config.userfiles import Strict, read_yaml, validate
from synth.geometry.arrays import UP
from synth.geometry.camera import Camera, focal_length
from synth.packs.importing import add_assets
from synth.packs.library import INDEX, Assets, packs_folder
from synth.packs.plate import FORMAT_VERSION, LONGEST_SIDE, SUFFIX, Plate, read_plate
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.storage.files import digest, file_digest
from synth.vision import empty_room
from synth.vision.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_of_cameras, frames_of, to_camera_size

STATED_CAMERAS = "cameras.yaml"
MOST_CROWDED = 0.5
MOST_SHAKE = 0.005
"""As a share of the picture's longer side."""
TALL_PERSON = 1.9


class StatedCamera(Strict):
    """A camera that has no calibration. Lengths are in metres, and angles in degrees."""

    height: Annotated[float, Field(ge=0.1, le=20)]
    tilt: Annotated[float, Field(ge=-30, le=85)]
    """Downward from level."""
    field_of_view: Annotated[float, Field(ge=8, le=120)] = 65
    """Across the picture's longer side."""


def add_plates(folder: Path, cameras: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """Installs the plates of these calibrated cameras, unless they are installed already.

    Returns the pack's name and the cameras. If none is given, they are those that the folder's `cameras.yaml` states.
    """
    if not folder.is_dir():
        raise SynthError(f"{folder} is not a folder. Plates are a folder with a picture or video from each camera.")
    known = IMAGE_SUFFIXES + VIDEO_SUFFIXES
    pictures = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in known and file.name[0] != "."]
    cameras = cameras or _stated_cameras(folder / STATED_CAMERAS, pictures)
    sizes = {camera["name"]: [int(side) for side in camera["size"]] for camera in cameras}
    files = files_of_cameras(pictures, list(sizes))
    name = "plates-" + digest(FORMAT_VERSION, sizes, [file_digest(file) for file in files.values()])[:12]
    if not (packs_folder() / name / INDEX).exists():
        with tempfile.TemporaryDirectory() as scratch, progress.task("Plates", len(files), "cameras") as advance:
            made = Path(scratch, "plates")
            made.mkdir()
            for number, (camera, file) in enumerate(files.items(), 1):
                with (made / f"{number}{SUFFIX}").open("wb") as target:
                    make_plate(file, camera, sizes[camera]).save(target)
                advance(1)
            add_assets(made, name, "pictures of a real room, on the terms of the lab that took them")
    for plate in map(read_plate, Assets.from_packs([packs_folder() / name]).plates):
        if len(plate.crowds):
            log.warning(
                "%s shows people who never leave %d region(s), which are painted over and labelled as crowd regions. "
                "A picture of the empty room gives a better plate.",
                files[plate.camera].name,
                len(plate.crowds),
            )
    return name, cameras


def make_plate(file: Path, camera: str, size: list[int]) -> Plate:
    """The plate of a picture or video, at the camera's width and height, with every person that is found removed."""
    from synth.vision.detector import detect_people, possible_people  # torch takes seconds to import

    frames = [to_camera_size(frame, size, file) for frame in empty_room.evenly_spaced(frames_of(file))]
    if max(empty_room.camera_shift(frames[0], frame) for frame in frames) > MOST_SHAKE * max(size):
        raise SynthError(f"The camera moves in {file}. Give a video from a fixed camera, or one picture.")
    people = [empty_room.covered(frame.shape, possible_people(frame)) for frame in frames]
    room, hole = empty_room.median_outside(frames, people)
    if hole.mean() <= MOST_CROWDED and (hole.any() or len(frames) > 1):
        hole |= empty_room.covered(hole.shape, detect_people(empty_room.painted_over(room, hole)))
    if hole.mean() > MOST_CROWDED:
        raise SynthError(f"People hide most of the room in {file}. Give a picture or video of the empty room.")
    room = empty_room.painted_over(room, hole)
    regions = cv2.connectedComponentsWithStats(hole.view(np.uint8))[2][1:, :4]
    return Plate(
        camera,
        cv2.cvtColor(room, cv2.COLOR_BGR2RGB),
        np.c_[regions[:, :2], regions[:, :2] + regions[:, 2:]],
        noise=empty_room.noise_level(room),
        lost_noise=empty_room.flicker(frames[len(frames) // 2], room),
        blur=empty_room.blur_width(room),
    )


def _stated_cameras(path: Path, pictures: list[Path]) -> list[dict[str, Any]]:
    """Calibrations that put the cameras in a ring around the origin, each with a tall person there in full view."""
    if not path.is_file():
        example = pictures[0].stem if pictures else "front"
        raise SynthError(
            f"Plates need their cameras. Give --calibration, or write {path} with each camera's height in metres and "
            f"its downward tilt in degrees, such as `{example}: {{height: 1.2, tilt: 10}}`."
        )
    content = {str(name): row for name, row in read_yaml(path).items()}
    stated = validate(RootModel[Annotated[dict[str, StatedCamera], Field(min_length=1, max_length=32)]], content, path)
    cameras = []
    for number, (name, file) in enumerate(files_of_cameras(pictures, list(stated.root)).items()):
        size = np.array(next(frames_of(file)).shape[1::-1])
        size = (size * min(1, LONGEST_SIDE / size.max())).round().astype(int).tolist()
        camera = _aimed_at_origin(name, stated.root[name], size, 2 * np.pi * number / len(stated.root))
        matrices = {"K": camera.K.tolist(), "R": camera.R.tolist(), "t": camera.t.tolist()}
        cameras.append({"name": name, "size": size, **matrices, "units": "m"})
    return cameras


def _aimed_at_origin(name: str, stated: StatedCamera, size: list[int], bearing: float) -> Camera:
    focal, tilt = focal_length(size, stated.field_of_view), np.radians(stated.tilt)
    ahead = np.array([-np.sin(bearing), np.cos(bearing), 0])
    for height in TALL_PERSON, 1.0, 0.0:  # from high above, the head may be cut off
        for distance in np.geomspace(0.3, 40, 100):
            eye = stated.height * UP - distance * ahead
            camera = Camera.aimed(name, (size[0], size[1]), eye, eye + np.cos(tilt) * ahead - np.sin(tilt) * UP, focal)
            if camera.project(np.array([-0.6 * ahead, height * UP]))[1].all():
                return camera
    raise SynthError(f"At that height and tilt, the camera '{name}' sees nobody who stands on the floor. Check both.")
