"""What a person looks like and wears, as plain data."""

from dataclasses import dataclass
from typing import Literal

from synth.appearance.outfits import PLAIN_OUTFIT, Outfit
from synth.surfaces.colour import Colour
from synth.surfaces.textures import Texture

HairStyle = Literal["bald", "cropped", "short", "curly", "bob", "long", "bun", "ponytail"]


@dataclass(frozen=True)
class Appearance:
    """Colours are sRGB from 0 to 1, and `beard` is its density from 0 to 1."""

    skin: Colour
    eyes: Colour
    hair_style: HairStyle
    hair: Texture
    beard: float
    outfit: Outfit
    seed: int
    """For the lie of folds and hair."""
    skin_file: str = ""
    worn_files: tuple[str, ...] = ()
    """MakeHuman clothes, shoes or hair, which replace the generated ones that they cover."""


PLAIN_APPEARANCE = Appearance(
    (0.8, 0.66, 0.56), (0.3, 0.2, 0.1), "cropped", Texture("hair", colours=((0.3, 0.25, 0.2),) * 3), 0, PLAIN_OUTFIT, 0
)
"""For diagrams."""
