"""Draws who a person is: age, sex, build, face, hair and clothes."""

from dataclasses import replace

import numpy as np

from synth.appearance.description import Appearance
from synth.appearance.head import HAIRLINES
from synth.appearance.outfits import draw_outfit, pick
from synth.body import growth
from synth.body.library import load_body
from synth.body.motion import Motion
from synth.body.variation import Build, body_mass_index, vary
from synth.config.tables import table
from synth.packs.library import ASSET_CHANCE, Assets
from synth.scene.people import ANYONE, People
from synth.scene.shot import Avatar
from synth.surfaces.colour import as_colour, colour_near, from_hex

GREY_HAIR = np.array([0.6, 0.59, 0.57])
Random = np.random.Generator


def _pick(kind: str, build: Build, random: Random, hat: bool = False) -> str:
    """The name of a row of `assets/looks.yaml` that suits this person."""
    rows = {}
    for name, row in table("looks")[kind].items():
        youngest, oldest = row.get("ages", (0, 99))
        if youngest <= build.age <= oldest and (row.get("hat", True) or not hat):
            rows[name] = row
    return str(pick(rows, build.female, random))


def _appearance(build: Build, tone: int, skirts: bool, baggy: bool, people: People, random: Random) -> Appearance:
    looks = table("looks")
    ruddy = 1 + random.normal(0, 0.012) * np.array([1, -1, -0.5])
    skin = as_colour(from_hex(looks["skin_tones"][tone]) * random.uniform(0.92, 1.04) * ruddy)
    outfit = draw_outfit(random, build.female, skin, people.outfits, people.footwear, skirts, baggy)
    hair = np.array(colour_near(random, looks["light_hair" if tone < 4 else "dark_hair"]))
    hair = 0.3 * hair + 0.7 * hair.mean() * np.array([1.25, 0.98, 0.77])  # natural hair is never green or blue
    greying = np.clip((build.age - random.uniform(38, 65)) / 25, 0, 1) * (not build.female or random.random() < 0.7)
    receding = 0 if build.female else np.interp(build.age, (18, 60), (0, 1.5))
    grip = _pick("grips", build, random)
    return Appearance(
        skin=skin,
        eyes=colour_near(random, looks["eyes"][: 4 if tone < 4 else 2]),
        hair=as_colour(hair + greying * (GREY_HAIR - hair)),
        hair_style=_pick("hair_styles", build, random, hat=bool(outfit.headwear)),
        outfit=outfit,
        seed=int(random.integers(2**31)),
        age=build.age,
        female=build.female,
        hairline=list(HAIRLINES)[int(random.uniform(receding, 2.5 + receding))],
        beard=_pick("beards", build, random),
        expression=_pick("expressions", build, random),
        gaze=(float(random.normal(0, 0.17)), float(np.clip(random.normal(0.03, 0.12), -0.15, 0.45))),
        grips=(grip, grip if random.random() < 0.7 else _pick("grips", build, random)),
    )


def draw_avatar(
    motion: Motion, scale: float, skirts: bool, baggy: bool, assets: Assets, random: Random, people: People = ANYONE
) -> Avatar:
    """Draw one of `people` with the motion's joint centres, scaled by `scale`. Without `skirts`, none is worn."""
    body = load_body(motion.body)
    age = growth.draw_age(people.age, growth.scaled_stature(body.stature(motion.shape), scale), random)
    female = random.random() * sum(people.sex.values()) < people.sex.get("female", 0)
    build = Build(age, bool(female), growth.draw_bmi(people.bmi, age, random))
    shape = vary(body, motion.shape, scale, build, random)
    tone = int(random.integers(len(table("looks")["skin_tones"])))
    appearance = _appearance(build, tone, skirts, baggy, people, random)
    description = {
        "age": round(age),
        "sex": "female" if female else "male",
        "bmi": round(body_mass_index(body, shape), 1),
        "skin_tone": tone + 1,
        "hair": appearance.hair_style,
        "beard": appearance.beard,
        "expression": appearance.expression if len(body.uv) else "neutral",
        **appearance.outfit.description,
        "retargeted": scale != 1,
    }
    if len(body.uv):  # MakeHuman's assets fit Anny alone
        chosen = {
            kind: str(random.choice(paths))
            for kind in ("clothes", "shoes", "hair", "skins")
            if (paths := getattr(assets, kind)) and random.random() < ASSET_CHANCE
        }
        if baggy or not skirts or people.outfits:
            chosen.pop("clothes", None)
        if appearance.outfit.headwear:
            chosen.pop("hair", None)
        if people.footwear:
            chosen.pop("shoes", None)
        replaced = {
            "clothes": ("top", "bottom"),
            "hair": ("hair",),
            "skins": ("skin_tone", "beard"),
            "shoes": ("footwear",),
        }
        description |= {key: "asset" for kind in chosen for key in replaced[kind]}
        appearance = replace(appearance, skin_file=chosen.pop("skins", ""), worn_files=tuple(chosen.values()))
    return Avatar(motion.body, shape, appearance, description)
