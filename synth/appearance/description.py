"""What a person looks like and wears, as plain data."""

from dataclasses import dataclass
from typing import Literal

from synth.surfaces.colour import Colour
from synth.surfaces.textures import Texture

HairStyle = Literal["bald", "cropped", "short", "curly", "bob", "long", "bun", "ponytail"]


@dataclass(frozen=True)
class Garment:
    """A generated top or bottom, named as in `assets/wardrobe.yaml`."""

    name: str
    length: float
    """Down the limb: 0 at shoulder or hip, 1 at elbow or knee, 2 at wrist or ankle."""
    looseness: float
    """From 0, skin-tight, to 1, baggy."""
    texture: Texture
    skirt: bool = False


@dataclass(frozen=True)
class Appearance:
    """Colours are sRGB from 0 to 1, and `beard` is its density from 0 to 1."""

    skin: Colour
    eyes: Colour
    hair_style: HairStyle
    hair: Texture
    beard: float
    top: Garment
    bottom: Garment
    shoes: Texture
    seed: int
    """For the lie of folds and hair."""
    skin_file: str = ""
    worn_files: tuple[str, ...] = ()
    """MakeHuman clothes, shoes or hair, which replace the generated ones that they cover."""
