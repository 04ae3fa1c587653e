"""Draws who a person is: build, skin, hair and clothes."""

from dataclasses import replace
from typing import Any

import numpy as np

from synth.appearance.description import Appearance, Garment
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.body.variation import vary
from synth.config.tables import table
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene.shot import Avatar
from synth.surfaces.colour import Colour, any_colour, as_colour, colour_near
from synth.surfaces.textures import Texture

NEAR_SKIN = 0.3
"""A warm colour within this distance of the skin, in sRGB, could be taken for it."""
Random = np.random.Generator


def _pick(rows: dict[str, Any], femininity: float, random: Random) -> Any:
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
    upper = _pick(tops, femininity, random)
    lower = "skirt" if upper == "dress" else _pick(bottoms, femininity, random)
    top, bottom = _garment(upper, tops[upper], baggy, random), _garment(lower, bottoms[lower], baggy, random)
    return top, replace(bottom, name="dress", texture=top.texture) if upper == "dress" else bottom


def _unlike_skin(garment: Garment, skin: Colour) -> Garment:
    """Cloth of the wearer's own colour looks like none, even in a pattern or under a jacket, so it is dyed blue."""

    def dyed(colour: Colour) -> Colour:
        like_skin = np.linalg.norm(np.subtract(colour, skin)) <= NEAR_SKIN and colour[0] >= colour[2] + 0.03
        return as_colour(np.multiply(colour[::-1], (0.6, 0.7, 0.9))) if like_skin else colour

    return replace(garment, texture=replace(garment.texture, colours=tuple(map(dyed, garment.texture.colours))))


def draw_avatar(motion: Motion, scale: float, skirts: bool, baggy: bool, assets: Assets, random: Random) -> Avatar:
    """Draw someone with the motion's joint centres, scaled by `scale`. Without `skirts`, none is worn."""
    wardrobe, body = table("wardrobe"), load_body(motion.body)
    shape, femininity = vary(body, motion.shape, scale, random)
    tone = int(random.integers(len(wardrobe["skin_tones"])))
    style = _pick(wardrobe["hair_styles"], femininity, random)
    hair = colour_near(random, wardrobe["light_hair" if tone < 4 else "dark_hair"])
    top, bottom = _outfit(femininity, skirts, baggy, random)
    skin = colour_near(random, [wardrobe["skin_tones"][tone]])
    appearance = Appearance(
        skin=skin,
        eyes=colour_near(random, wardrobe["eyes"][: 4 if tone < 4 else 2]),
        hair_style=style,
        hair=Texture(
            "curls" if style in ("curly", "cropped") else "hair",
            _seed(random),
            (hair, as_colour(np.array(hair) * 1.5 + 0.04)),
        ),
        beard=random.uniform(0.2, 0.9) * (femininity < 0.5 and body.stature(shape) > 1.6 and random.random() < 0.45),
        top=_unlike_skin(top, skin),
        bottom=_unlike_skin(bottom, skin),
        shoes=Texture(
            "shoe",
            _seed(random),
            (any_colour(random, 0.7), any_colour(random, 0.6), colour_near(random, ["e8e8e4", "303030"])),
        ),
        seed=_seed(random),
    )
    description = {
        "skin_tone": tone + 1,
        "hair": style,
        "top": top.name,
        "bottom": bottom.name,
        "retargeted": scale != 1,
    }
    if len(body.uv):  # MakeHuman's assets fit Anny alone
        chosen = {
            kind: str(random.choice(paths))
            for kind in ("clothes", "shoes", "hair", "skins")
            if (paths := getattr(assets, kind)) and random.random() < ASSET_CHANCE
        }
        if baggy or not skirts:
            chosen.pop("clothes", None)
        replaced = {"clothes": ("top", "bottom"), "hair": ("hair",), "skins": ("skin_tone",), "shoes": ()}
        description |= {key: "asset" for kind in chosen for key in replaced[kind]}
        appearance = replace(appearance, skin_file=chosen.pop("skins", ""), worn_files=tuple(chosen.values()))
    return Avatar(motion.body, shape, appearance, description)
