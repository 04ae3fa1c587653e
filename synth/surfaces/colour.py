"""Colours. Images and tables are sRGB; light is computed in linear RGB."""

import colorsys
from typing import TypeAlias

import numpy as np

from synth.geometry.arrays import Array

Colour: TypeAlias = tuple[float, float, float]
WHITE: Colour = (1.0, 1.0, 1.0)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


def to_linear(srgb: Array | Colour) -> Array:
    """Linear values from sRGB ones, both from 0 to 1."""
    srgb = np.asarray(srgb, np.float32)
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


BYTE_TO_LINEAR = to_linear(np.arange(256) / 255)


def as_colour(values: Array) -> Colour:
    """Three values as a colour, clipped and rounded."""
    red, green, blue = (round(float(value), 3) for value in np.clip(values, 0, 1))
    return red, green, blue


def from_hex(code: str) -> Array:
    """sRGB from 0 to 1, from a code such as `#40587c`."""
    return np.frombuffer(bytes.fromhex(code.removeprefix("#")), np.uint8) / 255


def any_colour(random: np.random.Generator, neutral: float = 0.35) -> Colour:
    """A dye or paint: black, white or grey with the given chance, and otherwise most often red, brown or blue."""
    if random.random() < neutral:
        return as_colour(random.choice([0.13, 0.18, 0.35, 0.6, 0.88, 0.92]) + random.normal(0, 0.012, 3))
    hue = random.choice([0.0, 0.08, 0.6, 0.62, random.random(), random.random()]) + random.normal(0, 0.025)
    return as_colour(np.array(colorsys.hsv_to_rgb(hue % 1, 0.85 * random.beta(2, 1.8), random.uniform(0.25, 0.85))))


def colour_near(random: np.random.Generator, choices: list[str]) -> Colour:
    """About one of these colours, each a hex code or `any`."""
    choice = choices[random.integers(len(choices))]
    if choice == "any":
        return any_colour(random)
    return as_colour(from_hex(choice) * random.uniform(0.88, 1.06) + random.normal(0, 0.012, 3))
