"""What a person looks like, wears and carries, as plain data."""

from dataclasses import dataclass

from synth.appearance.outfits import PLAIN_OUTFIT, Outfit
from synth.surfaces.colour import Colour


@dataclass(frozen=True)
class Gear:
    """What a person has besides clothes. Each name is as the labels record it."""

    markers: tuple[int, ...] = ()
    """The vertices of the skin over which reflective markers sit."""
    glasses: str = "none"
    face_mask: bool = False
    aid: str = "none"
    prop: str = "none"
    side: str = "right"
    """The hand that holds the prop or the cane, or the leg that has the orthosis."""


@dataclass(frozen=True)
class Appearance:
    """Colours are sRGB from 0 to 1. Hair styles, beards, expressions and grips are named in `assets/looks.yaml`."""

    skin: Colour
    eyes: Colour
    hair: Colour
    hair_style: str
    outfit: Outfit
    seed: int
    """For the features of the face, and the lie of folds and hair."""
    age: float = 30
    female: bool = False
    hairline: str = "even"
    beard: str = "none"
    expression: str = "neutral"
    gaze: tuple[float, float] = (0, 0)
    """To the left and downward, in radians."""
    grips: tuple[str, str] = ("relaxed", "relaxed")
    """Of the left hand and the right."""
    gear: Gear = Gear()
    skin_file: str = ""
    worn_files: tuple[str, ...] = ()
    """MakeHuman clothes, shoes or hair, which replace the generated ones that they cover."""


PLAIN_APPEARANCE = Appearance((0.8, 0.66, 0.56), (0.3, 0.2, 0.1), (0.3, 0.25, 0.2), "cropped", PLAIN_OUTFIT, 0)
"""For diagrams."""
