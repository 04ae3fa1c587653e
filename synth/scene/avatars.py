"""Draws who a person is: build, skin, hair and clothes."""

from dataclasses import replace

import numpy as np

from synth.appearance.description import Appearance
from synth.appearance.outfits import draw_outfit, pick
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.body.variation import vary
from synth.config.tables import table
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene.shot import Avatar
from synth.surfaces.colour import as_colour, colour_near
from synth.surfaces.textures import Texture

Random = np.random.Generator


def _seed(random: Random) -> int:
    return int(random.integers(2**31))


def draw_avatar(motion: Motion, scale: float, skirts: bool, baggy: bool, assets: Assets, random: Random) -> Avatar:
    """Draw someone with the motion's joint centres, scaled by `scale`. Without `skirts`, none is worn."""
    wardrobe, body = table("wardrobe"), load_body(motion.body)
    shape, femininity = vary(body, motion.shape, scale, random)
    tone = int(random.integers(len(wardrobe["skin_tones"])))
    style = pick(wardrobe["hair_styles"], femininity, random)
    hair = colour_near(random, wardrobe["light_hair" if tone < 4 else "dark_hair"])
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
        outfit=draw_outfit(random, femininity, skin, skirts=skirts, baggy=baggy),
        seed=_seed(random),
    )
    description = {
        "skin_tone": tone + 1,
        "hair": style,
        **appearance.outfit.description,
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
