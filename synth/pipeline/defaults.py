"""Which of a job's settings are left to the defaults, so that a dataset can go on after a release has changed those."""

from typing import Any

from pydantic import BaseModel

from synth.pipeline.job import Job
from synth.scene.pose_shares import Poses
from synth.scene.presets import Scene, load_preset, preset_names

_CONTEXT = ("sequence", "truth", "scene")
"""Other keys' defaults depend on these."""
_NESTED = ("scene", "hard_cases", "people")
"""Each of their parts has a default of its own, whereas shares such as `poses` are given or left out as a whole."""


class Defaults(BaseModel, frozen=True):
    """A job reaches the service with every key filled in, so a key counts as left out if it has the default value."""

    preset: str | None
    """The scene's name, if it is a preset."""
    keys: list[str]
    """The other settings that have their default values, such as `size` and `people.age`."""

    @classmethod
    def of(cls, job: Job) -> "Defaults":
        """By this release's defaults and presets."""
        bare = Job.model_validate({key: getattr(job, key) for key in _CONTEXT} | {"recordings": "any"})
        own, usual = _flattened(job), _flattened(bare)
        keys = [key for key in own if own[key] == usual[key] and key.partition(".")[0] not in _CONTEXT]
        return cls(preset=preset_of(job.scene), keys=keys)

    @classmethod
    def of_first_release(cls, job: Job) -> "Defaults":
        """Release 0.1.0 kept no record of them. It had only recorded poses, and its presets had today's places."""
        names = (name for name in preset_names() if _outline(_preset_for(name, job.scene)) == _outline(job.scene))
        return cls(preset=next(names, None), keys=cls.of(job).keys + ["poses"] * (job.poses == Poses()))


def changed_settings(job: Job, begun: Job, then: Defaults) -> list[str]:
    """The keys in which a job differs from the one that began a dataset, unless both left them to the defaults."""
    now, ours, theirs = Defaults.of(job), _flattened(job), _flattened(begun)
    left = set(now.keys) & set(then.keys)
    if now.preset and now.preset == then.preset:
        left |= {f"scene.{key}" for key in Scene.model_fields if key != "calibration"}
    differing = (key for key in ours if key not in left and ours[key] != theirs[key])
    return list(dict.fromkeys(key.partition(".")[0] for key in differing))


def preset_of(scene: Scene) -> str | None:
    """The name of the preset that a scene is, apart from a calibration's cameras."""
    return next((name for name in preset_names() if _preset_for(name, scene) == scene), None)


def _preset_for(name: str, scene: Scene) -> Scene:
    cameras = {"calibration": scene.calibration, "rig": []} if scene.calibration else {}
    return load_preset(name).model_copy(update=cameras)


def _outline(scene: Scene) -> list[list[str]]:
    return [[each.name for each in part] for part in (scene.places, scene.rig)]


def _flattened(job: Job) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in job.fixed_settings().items():
        flat |= {f"{key}.{name}": each for name, each in value.items()} if key in _NESTED else {key: value}
    return flat
