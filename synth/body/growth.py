"""How stature, proportions and build go with age."""

import numpy as np

from synth.config.tables import table
from synth.geometry.arrays import Array

STATURE_SPREAD = 0.052
"""The standard deviation of stature at one age, both sexes together, as a share of the median."""
BMI_SPREAD = 0.14
_STATURES = np.array([0.1, 1.0, 1.15, 1.4, 1.55, 10])
_LEGS = _STATURES * (0.955, 0.955, 0.968, 0.988, 1, 1)
"""Children are short in the leg: at each stature, the stature of an adult whose legs are as long."""
Span = tuple[float, float]
Random = np.random.Generator


def usual(quantity: str, age: Array | float) -> Array:
    """The median `stature` in metres, or `bmi`, at an age in years; or its `chance` of being drawn."""
    growth = table("looks")["growth"]
    return np.asarray(np.interp(age, growth["age"], growth[quantity]))


def leg_scale(recorded: float, stature: float) -> float:
    """The factor on a recording's legs and path that brings its person from one stature to another, in metres."""
    return float(np.interp(stature, _STATURES, _LEGS) / np.interp(recorded, _STATURES, _LEGS))


def scaled_stature(recorded: float, scale: float) -> float:
    """The inverse of `leg_scale`: the stature of someone whose legs are `scale` times as long."""
    return float(np.interp(scale * np.interp(recorded, _STATURES, _LEGS), _LEGS, _STATURES))


def plausible_statures(ages: Span) -> Span:
    """The least and greatest stature, in metres, that anyone in this range of ages is drawn with."""
    medians = usual("stature", np.linspace(*ages, 20))
    return float(medians.min() * (1 - 2.5 * STATURE_SPREAD)), float(medians.max() * (1 + 2.5 * STATURE_SPREAD))


def draw_stature(ages: Span, recorded: float, random: Random) -> float:
    """A stature for an age in the range: the recorded one, if someone of that age could have it."""
    age = random.uniform(*ages)
    low, high = plausible_statures((age, age))
    spread = 0.8 * STATURE_SPREAD * np.clip(random.standard_normal(), -2, 2)
    return recorded if low <= recorded <= high else float(usual("stature", age) * (1 + spread))


def draw_age(ages: Span | None, stature: float, random: Random) -> float:
    """An age in years that suits a stature in metres: any in the range, or by default mostly a young adult's."""
    youngest, oldest = ages or (3, 90)
    choices = np.linspace(youngest, oldest, 175)
    surprise = ((stature / usual("stature", choices) - 1) / STATURE_SPREAD) ** 2 / 2
    chances = np.exp(surprise.min() - surprise) * (1 if ages else usual("chance", choices))
    return float(random.choice(choices, p=chances / chances.sum()))


def draw_bmi(limits: Span | None, age: float, random: Random) -> float:
    """A body mass index in kg/m²: any in the range, or by default one that is usual for the age."""
    if limits:
        return float(random.uniform(*limits))
    spread = BMI_SPREAD * np.interp(age, (5, 25), (0.6, 1))
    return float(usual("bmi", age) * np.exp(spread * np.clip(random.standard_normal(), -1.7, 3)))
