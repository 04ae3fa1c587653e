"""The part of a job that decides what the images show. It names no file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from synth.config.choices import QualityName
from synth.config.userfiles import Strict
from synth.scene.presets import HardCases, Name, Pixels, Rate, Scene, Stature, load_preset

MAX_IMAGES = 10_000_000
DEFAULT_COUNT = 1000
Truth = Literal["depth", "parts", "surface", "amodal", "body"]


def _scene(value: Any) -> Any:
    return load_preset(value) if isinstance(value, str) else value


class Splits(Strict):
    """The share of the subjects, and of the images, that each split gets."""

    train: Rate = 0.0
    val: Rate = 0.0
    test: Rate = 0.0

    @model_validator(mode="after")
    def _whole(self) -> "Splits":
        if abs(self.train + self.val + self.test - 1) > 0.011:
            raise ValueError("the shares of train, val and test must add up to 1")
        return self

    @property
    def shares(self) -> dict[str, float]:
        """Of the splits that get anything."""
        return {split: share for split, share in self.model_dump().items() if share}


class Poses(Strict):
    """The share of stills that are mirrored, and that get each kind of pose in place of the recorded one."""

    mirror: Rate = 0.0
    upper_body: Rate = 0.0
    sitting: Rate = 0.0
    lying: Rate = 0.0
    crouching: Rate = 0.0
    upside_down: Rate = 0.0
    even: bool = False
    """Draw recorded frames by the rarity of their pose alone, however few recordings then get most of the images."""

    @model_validator(mode="after")
    def _at_most_all(self) -> "Poses":
        if sum(self.kinds.values()) > 1.011:
            raise ValueError(f"the shares of {', '.join(self.kinds)} must add up to 1 or less")
        return self

    @property
    def kinds(self) -> dict[str, float]:
        """The share of each kind of varied pose."""
        return self.model_dump(exclude={"mirror", "even"})

    @property
    def beyond_recordings(self) -> bool:
        """Whether any still is mirrored or varied."""
        return bool(self.mirror or any(self.kinds.values()))


class RenderSettings(Strict):
    """How many images to make, and how they look."""

    count: Annotated[int, Field(ge=1, le=MAX_IMAGES)] | None = None
    """Images. By default 1,000 or, for sequences, every valid frame from every camera."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    scene: Annotated[Scene, BeforeValidator(_scene, json_schema_input_type=Scene | str)] = Field(
        default_factory=lambda: load_preset("default")
    )
    size: tuple[Pixels, Pixels] = (640, 480)
    quality: QualityName = "standard"
    sequence: bool = False
    frame_rate: Annotated[float, Field(ge=1, le=1000)] | None = None
    """Of sequences: the nearest whole fraction of the recording's rate. By default every frame is rendered."""
    video: bool = False
    """Also write each sequence as MP4."""
    hard_cases: HardCases = HardCases()
    """Rates that replace the scene's own."""
    poses: Poses = Poses()
    """Mirrored and varied poses, for stills."""
    group_size: tuple[Annotated[int, Field(ge=2, le=8)], Annotated[int, Field(ge=2, le=8)]] = (2, 3)
    stature: Stature | None = None
    """Retarget each motion to a height in this range, in metres. By default the recorded skeleton is kept."""
    splits: Splits = Splits(train=0.8, val=0.1, test=0.1)
    truth: list[Truth] = []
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
    def _consistent(self) -> "RenderSettings":
        if (self.video or self.frame_rate) and not self.sequence:
            raise ValueError("video and frame_rate need 'sequence: true'")
        if self.sequence and self.poses != Poses():
            raise ValueError("poses is for stills, since sequences stay as recorded; leave out poses or sequence")
        if self.poses.beyond_recordings and (self.scene.rig or self.scene.calibration):
            raise ValueError(
                "a scene with fixed cameras, such as gait-lab, shows poses as recorded; "
                "leave out poses, or choose another scene"
            )
        if self.stature and self.scene.calibration:
            raise ValueError("stature would move people out of a calibrated camera's view; leave one of them out")
        return self
