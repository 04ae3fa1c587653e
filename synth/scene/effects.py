"""What a camera's lens, sensor and processing do to the light, and how that varies between cameras."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Effects:
    """One camera's exposure, colour and flaws. The defaults are those of a perfect camera."""

    exposure: float = 0.0
    """Stops away from automatic exposure."""
    warmth: float = 0.0
    tint: float = 0.0
    saturation: float = 1.0
    contrast: float = 1.0
    shadow_lift: float = 0.0
    """From 0 to 1: how far dark and bright regions are evened out, as a phone does."""
    glare: float = 0.0
    """The share of the light that the lens scatters widely."""
    noise: float = 0.0
    """Its standard deviation, as a share of white."""
    sharpening: float = 0.0
    motion_blur: float = 0.0
    """Pixels, centred on the labelled instant."""
    motion_angle: float = 0.0
    defocus: float = 0.0
    vignette: float = 0.0
    jpeg_quality: int = 95


def draw_effects(low_light: bool, random: np.random.Generator) -> Effects:
    """Draw a phone, which sharpens and evens out the light, or a plain camera, which is softer and noisier.

    In low light a camera raises its gain, so the image is far noisier but only a little darker.
    """

    def sometimes(chance: float, low: float, high: float) -> float:
        return round(float(random.uniform(low, high) * (random.random() < chance)), 3)

    phone = random.random() < 0.6
    return Effects(
        exposure=round(random.normal(0, 0.25) - low_light * random.uniform(0.7, 1.6), 3),
        warmth=round(random.normal(0.01, 0.04) + low_light * random.normal(0.05, 0.1), 3),
        tint=round(random.normal(0, 0.02), 3),
        saturation=sometimes(1, 0.95, 1.25) if phone else sometimes(0.93, 0.75, 1.1),
        contrast=sometimes(1, 0.98, 1.35),
        shadow_lift=sometimes(0.5 * phone, 0.1, 0.3),
        glare=sometimes(0.4, 0.01, 0.06),
        noise=sometimes(1, 0.015, 0.035) if low_light else sometimes(1, 0.002, 0.008 if phone else 0.016),
        sharpening=sometimes(1, 0.5, 1.5) if phone else sometimes(0.5, 0.2, 0.9),
        motion_blur=sometimes(0.5 if low_light else 0.1, 2, 6),
        motion_angle=sometimes(1, 0, np.pi),
        defocus=sometimes(0.06 if phone else 0.25, 0.5, 1.1),
        vignette=sometimes(0.5, 0.1, 0.4),
        jpeg_quality=int(random.integers(60, 97)),
    )
