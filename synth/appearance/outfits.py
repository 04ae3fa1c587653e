"""What a person wears, as plain data, and how it is drawn from `assets/wardrobe.yaml`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synth.config.tables import table
from synth.surfaces.colour import Colour, any_colour, as_colour, colour_near
from synth.surfaces.textures import Texture

OUTFITS = {"casual": 0.36, "sport": 0.2, "lab": 0.28, "smart": 0.08, "outdoor": 0.08}
"""The styles of outfit, and their default shares."""
FOOTWEAR = ("trainers", "shoes", "boots", "sandals", "socks", "barefoot")
NEAR_SKIN, NEAR_SKIN_IF_TIGHT = 0.3, 0.5
"""A warm colour within this distance of the skin, in sRGB, could be taken for it. Tight cloth has no folds to tell it
by, so it must differ more, unless it is a strong red."""
Random = np.random.Generator


@dataclass(frozen=True)
class Garment:
    """Something generated to wear, named as in `assets/wardrobe.yaml`."""

    name: str
    length: float
    """Down the limb: 0 at shoulder (sleeveless) or hip, 1 at elbow or knee, 2 at wrist or ankle."""
    looseness: float
    """From 0, skin-tight, to 1, baggy."""
    texture: Texture
    skirt: bool = False
    hem: float = 0.0
    """Of a top: metres above the hips."""
    neck: str = "crew"
    details: tuple[str, ...] = ()
    bands: tuple[tuple[float, ...], ...] = ()
    """Of socks or wraps: for each, the sign of its leg's Y or 0 for both, and where on the leg it starts and ends."""


@dataclass(frozen=True)
class Outfit:
    """Everything that one person wears. `style` is one of OUTFITS."""

    style: str
    top: Garment
    bottom: Garment
    footwear: Garment
    headwear: Garment | None = None
    jacket: Garment | None = None
    socks: Garment | None = None
    wraps: Garment | None = None

    @property
    def description(self) -> dict[str, str]:
        """The names that the labels record."""
        names = {
            "top": self.jacket or self.top,
            "bottom": self.bottom,
            "footwear": self.footwear,
            "headwear": self.headwear,
        }
        return {"outfit": self.style} | {key: worn.name if worn else "none" for key, worn in names.items()}


_GREY = Texture("plain", colours=((0.62, 0.66, 0.72),) * 3)
PLAIN_OUTFIT = Outfit(
    "lab", Garment("t-shirt", 0.45, 0.1, _GREY), Garment("shorts", 0.6, 0.1, _GREY), Garment("trainers", 0, 0, _GREY)
)
"""For diagrams."""


def _choose(weights: Mapping[str, Any], femininity: float, random: Random) -> str:
    """One of the names, by its weight: one number, or one each for men and women."""
    men, women = np.transpose([each if isinstance(each, list) else [each, each] for each in weights.values()])
    chances = men + np.interp(femininity, (0.2, 0.8), (0, 1)) * (women - men)
    return list(weights)[random.choice(len(weights), p=chances / chances.sum())]


def pick(rows: dict[str, Any], femininity: float, random: Random) -> Any:
    """The name of one of a table's rows, with their `chance` as its weight."""
    return _choose({name: row["chance"] for name, row in rows.items()}, femininity, random)


def _one_of(choices: Sequence[Any], random: Random) -> Any:
    return choices[random.integers(len(choices))]


def _unlike_skin(colour: Colour, skin: Colour, tight: bool) -> Colour:
    """Cloth of the wearer's own colour looks like none, even in a pattern or under a jacket, so it is dyed blue."""
    near = NEAR_SKIN_IF_TIGHT if tight and colour[1] > 0.4 * colour[0] else NEAR_SKIN
    like_skin = np.linalg.norm(np.subtract(colour, skin)) <= near and colour[0] >= colour[2] + 0.03
    return as_colour(np.multiply(colour[::-1], (0.6, 0.7, 0.9))) if like_skin else colour


def _garment(name: str, row: dict[str, Any], skin: Colour, random: Random, baggy: bool = False) -> Garment:
    """One garment from its row of the wardrobe."""
    fabric = _one_of(row.get("fabrics", ["plain"]), random)
    palette = (
        row.get("colours")
        or table("wardrobe")["palettes"]["denim" if fabric == "denim" else row.get("palette", "everyday")]
    )
    colours: tuple[Colour, ...] = (
        colour_near(random, palette),
        any_colour(random, 0.6),
        colour_near(random, row.get("soles", ["any"])),
    )
    length = float(_one_of(row.get("lengths", [0]), random))
    looseness = random.uniform(*((1, 1.5) if baggy else row.get("looseness", (0, 0))))
    if name not in ("trainers", "shoes", "boots", "sandals"):  # a brown shoe is not taken for a foot
        colours = tuple(_unlike_skin(colour, skin, looseness < 0.2) for colour in colours)
    return Garment(
        name,
        length,
        looseness,
        texture=Texture(fabric, int(random.integers(2**31)), colours),
        skirt=row.get("skirt", False),
        hem=_one_of(row.get("hems", [0.0]), random),
        neck=_one_of(row.get("necks", ["crew"]), random),
        details=tuple(detail for detail, chance in row.get("details", {}).items() if random.random() < chance),
    )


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
    wardrobe, style = table("wardrobe"), _choose(outfits or OUTFITS, femininity, random)

    def draw(kind: str, shares: Mapping[str, Any] | None = None) -> Garment:
        rows, loose = wardrobe[kind], baggy and kind in ("tops", "jackets", "bottoms")
        allowed = {
            name: weight
            for name, weight in (shares or wardrobe["outfits"][style][kind]).items()
            if (skirts or name not in ("dress", "skirt"))
            and (not loose or name == "none" or rows[name]["looseness"][1] > 0.5)
        }
        name = _choose(allowed, femininity, random)
        return _garment(name, rows.get(name, {}), skin, random, loose)

    top, jacket, shoes, hat = draw("tops"), draw("jackets"), draw("footwear", footwear), draw("headwear")
    bottom = draw("bottoms", {"skirt": 1} if top.name == "dress" else None)
    if top.name == "dress":
        bottom = replace(bottom, name="dress", texture=top.texture)
    elif bottom.skirt:  # a top ends where the skirt begins to swing
        top = replace(top, hem=max(top.hem, 0.03))
    if bottom.skirt:
        jacket = replace(jacket, hem=max(jacket.hem, 0.01))
    if jacket.name != "none":
        neck = "crew" if top.neck == "hood" or jacket.neck != "lapels" else top.neck
        top = replace(top, length=min(top.length, 0.5), looseness=min(top.looseness, 0.3), neck=neck)
    if hat.name == "headscarf":
        top, jacket = (replace(each, neck="crew", length=1.9) for each in (top, jacket))
        bottom = replace(bottom, length=1.97)

    socks = wraps = None
    if random.random() < wardrobe["footwear"][shoes.name]["socks"]:
        socks = _garment("socks", wardrobe["socks"], skin, random)
        socks = replace(socks, bands=((0, socks.length if style == "sport" else max(socks.length, 1.72), 2.05),))
        shoes = replace(shoes, texture=socks.texture) if shoes.name == "socks" else shoes
    if random.random() < wardrobe["outfits"][style].get("wraps", 0) and bottom.length < 1:
        bands = tuple(map(tuple, _one_of(wardrobe["wraps"]["sets"], random)))
        wraps = replace(_garment("wraps", wardrobe["wraps"], skin, random), bands=bands)
    hat_worn, jacket_worn = (None if each.name == "none" else each for each in (hat, jacket))
    return Outfit(style, top, bottom, shoes, hat_worn, jacket_worn, socks, wraps)
