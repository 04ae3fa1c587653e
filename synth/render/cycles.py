"""Whole frames from Cycles. Blender is loaded on the first call, so a process that makes none never pays for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from synth.geometry.arrays import Array
from synth.geometry.camera import Camera
from synth.render.threads import hold_to_one_thread
from synth.reporting.errors import SynthError
from synth.scene.shot import Place
from synth.surfaces.mesh import Mesh

if TYPE_CHECKING:
    from synth.render.blender_scene import BlenderScene


class Card(NamedTuple):
    """A graphics card, as Cycles names it."""

    backend: str
    id: str
    name: str


@dataclass(frozen=True)
class CyclesFrame:
    """All that Cycles needs for one image, in a form that can be sent to another process."""

    place: Place
    figures: tuple[Mesh, ...]
    camera: Camera
    samples: int
    seed: int
    figures_alone: bool = False


@contextmanager
def _loading_blender() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SynthError(
            f"Blender cannot be loaded: {error}. Run `make setup`, which installs its system libraries."
        ) from None


@cache
def blender_scene(card: Card | None) -> "BlenderScene":
    """This process's scene, on a card or else on one core."""
    with _loading_blender():
        if not card:
            hold_to_one_thread()
        from synth.render.blender_scene import BlenderScene
    return BlenderScene(card)


def cards(wanted: str) -> list[Card]:
    """The cards that Cycles finds for a `--device`."""
    with _loading_blender():
        from synth.render.blender_devices import find_cards
    return find_cards(wanted)


def path_trace(frame: CyclesFrame, card: Card | None = None) -> Array:
    """The frame in linear RGB or, with `figures_alone`, the figures in premultiplied RGBA."""
    scene = blender_scene(card)
    scene.show_place(frame.place)
    scene.show_people(frame.figures)
    return (scene.people if frame.figures_alone else scene.whole)(frame.camera, frame.samples, frame.seed)
