"""What a person wears, as plain data, and how it is drawn from `assets/wardrobe.yaml`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synth.config.tables import table
from synth.surfaces.colour import Colour, any_colour, as_colour, colour_near
from synth.surfaces.textures import Texture

OUTFITS = {"casual": 0.36, "sport": 0.2, "lab": 0.28, "smart": 0.08, "outdoor": 0.08}
"""The styles of outfit, and their default shares."""
FOOTWEAR = ("trainers", "shoes", "boots", "sandals", "socks", "barefoot")
NEAR_SKIN = 0.3
"""A warm colour within this distance of the skin, in sRGB, could be taken for it."""
Random = np.random.Generator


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
class Outfit:
    """Everything that one person wears. `style` is one of OUTFITS."""

    style: str
    top: Garment
    bottom: Garment
    footwear: Garment
    headwear: Garment | None = None

    @property
    def description(self) -> dict[str, str]:
        """The names that the labels record."""
        names = {key: getattr(self, key) for key in ("top", "bottom", "footwear", "headwear")}
        return {"outfit": self.style} | {key: worn.name if worn else "none" for key, worn in names.items()}


_GREY = Texture("plain", colours=((0.62, 0.66, 0.72),) * 3)
PLAIN_OUTFIT = Outfit(
    "lab", Garment("t-shirt", 0.45, 0.1, _GREY), Garment("shorts", 0.6, 0.1, _GREY), Garment("trainers", 0, 0, _GREY)
)
"""For diagrams."""


def pick(rows: dict[str, Any], femininity: float, random: Random) -> Any:
    """The name of one of a table's rows, by their `chance`: one number, or one each for men and women."""
    chances = np.array([np.interp(femininity, (0.2, 0.8), np.resize(row["chance"], 2)) for row in rows.values()])
    return list(rows)[random.choice(len(rows), p=chances / chances.sum())]


def _seed(random: Random) -> int:
    return int(random.integers(2**31))


def _garment(name: str, row: dict[str, Any], baggy: bool, random: Random) -> Garment:
    colours = colour_near(random, row.get("colours", ["any"])), any_colour(random, 0.5), any_colour(random)
    texture = Texture(str(random.choice(row["fabrics"])), _seed(random), colours)
    looseness = random.uniform(1, 1.7) if baggy else random.uniform(*row["looseness"])
    return Garment(name, float(random.choice(row["lengths"])), looseness, texture, row.get("skirt", False))


def _outfit(femininity: float, skirts: bool, baggy: bool, random: Random) -> tuple[Garment, Garment]:
    def allowed(kind: str) -> dict[str, Any]:
        rows = table("wardrobe")[kind].items()
        return {
            n: row
            for n, row in rows
            if (skirts or n not in ("dress", "skirt")) and (row["looseness"][1] > 0.5 or not baggy)
        }

    tops, bottoms = allowed("tops"), allowed("bottoms")
    upper = pick(tops, femininity, random)
    lower = "skirt" if upper == "dress" else pick(bottoms, femininity, random)
    top, bottom = _garment(upper, tops[upper], baggy, random), _garment(lower, bottoms[lower], baggy, random)
    return top, replace(bottom, name="dress", texture=top.texture) if upper == "dress" else bottom


def _unlike_skin(garment: Garment, skin: Colour) -> Garment:
    """Cloth of the wearer's own colour looks like none, even in a pattern or under a jacket, so it is dyed blue."""

    def dyed(colour: Colour) -> Colour:
        like_skin = np.linalg.norm(np.subtract(colour, skin)) <= NEAR_SKIN and colour[0] >= colour[2] + 0.03
        return as_colour(np.multiply(colour[::-1], (0.6, 0.7, 0.9))) if like_skin else colour

    return replace(garment, texture=replace(garment.texture, colours=tuple(map(dyed, garment.texture.colours))))


def draw_outfit(
    random: Random,
    femininity: float,
    skin: Colour,
    outfits: Mapping[str, float] | None = None,
    footwear: Mapping[str, float] | None = None,
    skirts: bool = True,
    baggy: bool = False,
) -> Outfit:
    """Draw an outfit. `outfits` and `footwear` give shares of OUTFITS and FOOTWEAR. Without `skirts`, none is worn."""
    style = pick({name: {"chance": share} for name, share in (outfits or OUTFITS).items()}, femininity, random)
    top, bottom = (_unlike_skin(each, skin) for each in _outfit(femininity, skirts, baggy, random))
    colours = any_colour(random, 0.7), any_colour(random, 0.6), colour_near(random, ["e8e8e4", "303030"])
    return Outfit(style, top, bottom, Garment("trainers", 0, 0, Texture("shoe", _seed(random), colours)))
