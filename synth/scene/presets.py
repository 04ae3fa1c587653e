"""Scenes as users write them: a place, the cameras in it, and how often the hard cases come up."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from synth.config.tables import table
from synth.config.userfiles import Strict, read_yaml, suggest, validate
from synth.reporting.errors import SynthError
from synth.surfaces.finishes import FINISHES

PANORAMAS = ("city", "courtyard", "forest", "interior", "night", "studio", "sunrise", "sunset")
"""The CC0 panoramas that come with Blender."""


def within(low: float, high: float) -> AfterValidator:
    """A validator of a range whose ends lie between these limits."""

    def check(span: tuple[float, float]) -> tuple[float, float]:
        if not low <= span[0] <= span[1] <= high:
            raise ValueError(f"give two numbers from {low} to {high}, the lower first")
        return span

    return AfterValidator(check)


def one_of(kind: str, choices: Any) -> AfterValidator:
    """A validator that takes one of the choices in any case, and suggests the nearest for another name."""

    def check(name: str) -> str:
        if name.lower() not in choices:
            raise ValueError(f"unknown {kind} '{name}'; {suggest(name, choices)}")
        return name.lower()

    return AfterValidator(check)


Rate = Annotated[float, Field(ge=0, le=1)]
Pixels = Annotated[int, Field(ge=64, le=4096)]
Name = Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]
Title = Annotated[str, Field(pattern=r"^[\w .,'()/-]{1,60}$")]
Paint = Annotated[str, Field(pattern=r"^(#?[0-9a-fA-F]{6}|any)$")]
ItemName = Annotated[str, one_of("furniture", table("furniture")["items"])]
Triple = tuple[float, float, float]
Span = tuple[float, float]
Stature = Annotated[Span, within(0.9, 2.2)]


class Surface(Strict):
    """A floor's, wall's or furniture's finish, and the colours that it may have."""

    finish: Annotated[str, one_of("finish", FINISHES)]
    colours: Annotated[list[Paint], Field(min_length=1)] = ["ffffff"]


class PlaceSettings(Strict):
    """A kind of place. With `walls` it is a room; with `panoramas` it is outdoors."""

    name: Title
    weight: Annotated[float, Field(gt=0)] = 1
    floors: Annotated[list[Surface], Field(min_length=1)]
    walls: list[Surface] = []
    panoramas: list[Annotated[str, one_of("panorama", PANORAMAS)]] = []
    margin: Annotated[Span, within(0.6, 20)] = (1.2, 4)
    """Metres from the people and cameras to each wall."""
    height: Annotated[Span, within(2.3, 12)] = (2.6, 3.2)
    corridor: bool = False
    """Long, and lined up with the camera."""
    furniture: dict[ItemName, Annotated[Span, within(0, 40)]] = {}

    @model_validator(mode="after")
    def _in_or_out(self) -> "PlaceSettings":
        if bool(self.walls) == bool(self.panoramas):
            raise ValueError("give either walls, for a room, or panoramas, for outdoors")
        return self


class RoamingCameras(Strict):
    """Ranges from which each shot's camera is drawn. Angles are in degrees."""

    field_of_view: Annotated[Span, within(8, 100)] = (25, 80)
    """Across the image's longer side."""
    azimuth: Annotated[Span, within(-360, 360)] = (-180, 180)
    """0 is ahead of the person, 90 on their left."""
    frontal: Rate = 0
    """The share of cameras that keep to the azimuths in front of the person. The others take any."""
    elevation: Annotated[Span, within(-45, 88)] = (-8, 28)
    level: Rate = 0
    """The share of cameras that keep to the elevations near level, and to the narrower half of the fields of view."""
    fill: Annotated[Span, within(0.05, 2.5)] = (0.3, 0.95)
    """The person's size as a share of the image's height."""
    portrait: Rate = 0.2
    cut_off: Rate = 0.12
    distortion: Rate = 0.2


class PlacedCamera(Strict):
    """A camera placed from the direction of travel, far enough away to see the whole path."""

    name: Title
    azimuth: float
    height: Annotated[float, Field(ge=0.05, le=10)] = 1.0
    field_of_view: Annotated[float, Field(ge=8, le=100)] = 40


class CalibratedCamera(Strict):
    """A lab's own camera, in OpenCV's model and in the coordinates of its C3D files."""

    name: Title
    size: tuple[Pixels, Pixels]
    K: tuple[Triple, Triple, Triple]
    R: tuple[Triple, Triple, Triple]
    t: Triple
    units: Literal["mm", "cm", "m"]
    """Of t."""
    distortion: Annotated[list[float], Field(min_length=4, max_length=8)] = [0, 0, 0, 0, 0]

    @model_validator(mode="after")
    def _is_a_camera(self) -> "CalibratedCamera":
        turn, (across, down, last) = np.array(self.R), self.K
        if not np.allclose(turn @ turn.T, np.eye(3), atol=5e-3) or np.linalg.det(turn) < 0:
            raise ValueError("R is not a rotation matrix")
        if last != (0, 0, 1) or across[1] or down[0] or min(across[0], down[1]) <= 0:
            raise ValueError("K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; MATLAB's is the transpose")
        return self


class HardCases(Strict):
    """The share of images that get each."""

    occluder: Rate = 0.0
    group: Rate = 0.0
    low_light: Rate = 0.0
    baggy: Rate = 0.0
    unusual_pose: Rate = 0.0
    extreme_view: Rate = 0.0


class Scene(Strict):
    """The places, cameras and hard cases of a job. `docs/scenes.md` describes the keys."""

    places: Annotated[list[PlaceSettings], Field(min_length=1)]
    cameras: RoamingCameras = RoamingCameras()
    rig: Annotated[list[PlacedCamera], Field(max_length=32)] = []
    calibration: Annotated[list[CalibratedCamera], Field(max_length=32)] = []
    hard_cases: HardCases = HardCases()
    skirts: bool = True
    sensor_effects: bool = True

    @model_validator(mode="before")
    @classmethod
    def _places_by_name(cls, value: Any) -> Any:
        """A place may be the name of a preset, which stands for that preset's places."""
        if not isinstance(value, dict) or not isinstance(value.get("places"), list):
            return value
        named = [load_preset(place).places if isinstance(place, str) else [place] for place in value["places"]]
        return value | {"places": [place for places in named for place in places]}


def preset_names() -> list[str]:
    """The names of the files in `scenes/`."""
    return sorted(
        entry.name.removesuffix(".yaml") for entry in files("synth.scenes").iterdir() if entry.name.endswith(".yaml")
    )


def _preset(name: str) -> dict[str, Any]:
    if name.lower() not in preset_names():
        raise ValueError(f"unknown scene '{name}'; {suggest(name, preset_names())}")
    return read_yaml(Path(str(files("synth.scenes") / f"{name.lower()}.yaml")))


def load_preset(name: str) -> Scene:
    """A scene of `scenes/`, by name. Raises ValueError for an unknown one."""
    return Scene.model_validate(_preset(name))


def load_scene(name_or_file: str, folder: Path = Path()) -> Scene:
    """A preset, or a YAML file relative to `folder`."""
    path = folder / name_or_file
    if path.suffix.lower() in (".yaml", ".yml"):
        return validate(Scene, read_yaml(path), path)
    try:
        return load_preset(name_or_file)
    except ValueError as error:
        raise SynthError(f"{error} A scene file's name ends in .yaml.") from None
