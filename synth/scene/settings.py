"""The part of a job that decides what the images show. It names no file."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from synth.calibration.floor import Floor, find_floor
from synth.calibration.reading import MAX_CAMERAS, METRES
from synth.config.choices import QualityName
from synth.config.userfiles import Strict
from synth.geometry.camera import Camera
from synth.scene.people import People
from synth.scene.pose_shares import USUAL_POSES, Poses
from synth.scene.presets import CalibratedCamera, HardCases, Name, Pixels, Rate, Scene, Stature, load_preset

MAX_IMAGES = 10_000_000
DEFAULT_COUNT = 1000
Truth = Literal["depth", "parts", "surface", "amodal", "body", "forces", "emg", "strain"]


def _scene(value: Any) -> Any:
    return load_preset(value) if isinstance(value, str) else value


def lab_cameras(cameras: Sequence[CalibratedCamera]) -> list[Camera]:
    """The cameras in the calibration's own coordinates, in metres, without their distortion."""
    return [
        Camera(each.name, *each.size, np.array(each.K), np.array(each.R), np.array(each.t) * METRES[each.units])
        for each in cameras
    ]


class Splits(Strict):
    """The share of the subjects, and of the images, that each split gets."""

    train: Rate = 0.0
    """The share to train on."""
    val: Rate = 0.0
    """The share to choose a model by."""
    test: Rate = 0.0
    """The share that is kept for the final score."""

    @model_validator(mode="after")
    def _whole(self) -> "Splits":
        if abs(self.train + self.val + self.test - 1) > 0.011:
            raise ValueError("the shares of train, val and test must add up to 1")
        return self

    @property
    def shares(self) -> dict[str, float]:
        """Of the splits that get anything."""
        return {split: share for split, share in self.model_dump().items() if share}


class RenderSettings(Strict):
    """How many images to make, and how they look."""

    count: Annotated[int, Field(ge=1, le=MAX_IMAGES)] | None = None
    """Images. By default 1,000 or, for sequences, every valid frame from every camera."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Chooses the frames, people, places and cameras. It has no effect on the splits."""
    scene: Annotated[Scene, BeforeValidator(_scene, json_schema_input_type=Scene | str)] = Field(
        default_factory=lambda: load_preset("default")
    )
    """A preset's name, a scene file, or a scene written in place."""
    calibration: Annotated[list[CalibratedCamera], Field(max_length=MAX_CAMERAS)] | str | None = Field(
        None, exclude=True
    )
    """A lab's calibration file, or its cameras written in place. They replace the scene's cameras."""
    floor: Floor | None = None
    """Where the floor is in the calibration's coordinates. By default it is found from the cameras."""
    size: tuple[Pixels, Pixels] = (640, 480)
    """Width and height in pixels. Calibrated cameras keep their own size."""
    quality: QualityName = "standard"
    """How carefully the images are rendered. `high` takes far longer."""
    sequence: bool = False
    """Render consecutive frames from fixed cameras, in place of stills."""
    frame_rate: Annotated[float, Field(ge=1, le=1000)] | None = None
    """Of sequences: the nearest whole fraction of the recording's rate. By default every frame is rendered."""
    video: bool = False
    """Also write each sequence as MP4."""
    hard_cases: HardCases = HardCases()
    """Rates that replace the scene's own."""
    people: People = People()
    """Who the images show: age, sex, build, outfits, markers and aids."""
    poses: Poses = USUAL_POSES
    """Mirrored and varied poses, for stills. Sequences, fixed cameras, forces and EMG keep to the recorded ones."""
    group_size: tuple[Annotated[int, Field(ge=2, le=8)], Annotated[int, Field(ge=2, le=8)]] = (2, 3)
    """The fewest and most people in a group."""
    stature: Stature | None = None
    """Retarget each motion to a height in this range, in metres. By default the recorded skeleton is kept."""
    splits: Splits = Splits(train=0.8, val=0.1, test=0.1)
    """Shares of the subjects and of the images. A split that is left out gets nothing."""
    truth: list[Truth] = []
    """Further ground truth to write beside the keypoints."""
    assets: list[Name] = []
    """Names of the asset packs to draw on."""

    @property
    def views(self) -> int:
        """How many cameras show each moment."""
        return max(1, len(self.scene.rig) + len(self.scene.calibration))

    @model_validator(mode="before")
    @classmethod
    def _merge_rates(cls, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("hard_cases", {}), dict):
            scene = _scene(value.get("scene", "default"))
            rates = (
                scene.hard_cases.model_dump()
                if isinstance(scene, Scene)
                else isinstance(scene, dict) and scene.get("hard_cases")
            )
            return value | {
                "scene": scene,
                "hard_cases": (rates if isinstance(rates, dict) else {}) | value.get("hard_cases", {}),
            }
        return value

    @model_validator(mode="after")
    def _cameras_into_scene(self) -> "RenderSettings":
        """From here on `scene.calibration` holds the cameras, however they were given."""
        if isinstance(self.calibration, str):
            raise ValueError("calibration must list its cameras here, since no file can be read")
        if self.calibration:
            self.__dict__.update(  # the model is frozen
                scene=self.scene.model_copy(update={"calibration": self.calibration, "rig": []}),
                floor=self.floor or find_floor(lab_cameras(self.calibration)),
                calibration=None,
            )
        return self

    @model_validator(mode="after")
    def _consistent(self) -> "RenderSettings":
        as_recorded = self.sequence or self.scene.rig or self.scene.calibration or {"forces", "emg"} & {*self.truth}
        if as_recorded and self.poses == USUAL_POSES:
            self.__dict__.update(poses=Poses())
        if self.floor and not self.scene.calibration:
            raise ValueError("floor needs a calibration")
        if (self.video or self.frame_rate) and not self.sequence:
            raise ValueError("video and frame_rate need 'sequence: true'")
        if self.sequence and self.poses != Poses():
            raise ValueError("poses is for stills, since sequences stay as recorded; leave out poses or sequence")
        if self.poses.beyond_recordings and (self.scene.rig or self.scene.calibration):
            raise ValueError(
                "a scene with fixed cameras, such as gait-lab, shows poses as recorded; "
                "leave out poses, or choose another scene"
            )
        if self.stature:
            self.people.statures(self.stature)
        if self.stature and self.scene.calibration:
            raise ValueError("stature would move people out of a calibrated camera's view; leave one of them out")
        return self
