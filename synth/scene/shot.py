"""Everything that one image shows, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from synth.anatomy.skeleton import Pose
from synth.appearance.description import Appearance
from synth.body.model import Shape
from synth.geometry.arrays import Array, Points
from synth.geometry.camera import Camera
from synth.packs.plate import Plate
from synth.scene.effects import Effects
from synth.surfaces.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Avatar:
    """A rendered person's body and looks, which stay the same through a sequence."""

    body: str
    shape: Shape
    appearance: Appearance
    description: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Person:
    """An avatar in one frame's pose. `measured` says which keypoints a marker informed."""

    avatar: Avatar
    pose: Pose
    measured: Array
    source: dict[str, Any]
    """Subject, trial and frame, and whether the pose was mirrored or varied."""
    track_id: int = 1
    events: tuple[tuple[str, str], ...] = ()
    """Gait events since the frame before, and where each came from."""
    past: Pose | None = None
    """The poses that led to this one, which swing loose cloth. See `appearance.posture.past_frames`."""


@dataclass(frozen=True, eq=False)
class Lamp:
    """A sun, a ball of light, or a disc that shines one way, such as a window. The camera does not see it.

    A sun's `position` is the direction toward it, and its `size` is its width in radians. The others' is a radius.
    """

    sun: bool
    position: Points
    size: float
    power: Array
    """Linear RGB: irradiance for a sun, and Blender's watts for the others. At a distance d, a ball gives an irradiance
    of power / (4π d²), and a disc gives power / (π d²) straight ahead."""
    facing: Points | None = None
    """The unit vector along which a disc shines."""


@dataclass(frozen=True, eq=False)
class Place:
    """The surroundings and their light. Lengths are in metres, and angles in radians."""

    name: str
    meshes: tuple[Mesh, ...]
    """The floor comes first."""
    ambient: Array
    """A small equirectangular image of the light from all around, the lamps left out."""
    lamp: Lamp
    panorama: str = ""
    """The file that shows beyond the meshes, outdoors."""
    panorama_turn: float = 0.0
    horizon: tuple[float, float] = (20.0, 50.0)
    """Between these distances from the camera, the ground fades into the panorama."""
    fill_lamps: tuple[Lamp, ...] = ()
    """Up to three more lamps."""
    plates: Mapping[str, Plate] = field(default_factory=dict)
    """Pictures of a real room, by their cameras' names. They show in place of the floor and the sky."""

    @property
    def lamps(self) -> tuple[Lamp, ...]:
        """The main lamp and the others."""
        return (self.lamp, *self.fill_lamps)


@dataclass(frozen=True, eq=False)
class Shot:
    """One image: its people, place, camera and effects. `conditions` is written to the labels as it is."""

    index: int
    split: str
    seed: int
    people: tuple[Person, ...]
    place: Place
    camera: Camera
    effects: Effects = field(default_factory=Effects)
    conditions: dict[str, Any] = field(default_factory=dict)
    sequence: dict[str, Any] = field(default_factory=dict)
    """In a sequence: its id, and this image's frame index and time."""
