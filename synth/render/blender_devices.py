"""The graphics cards that Cycles can render on."""

from typing import Any

import bpy

from synth.render.cycles import Card

BACKENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")


def find_cards(wanted: str) -> list[Card]:
    """The cards of a backend or, for `auto`, of the first backend that has any."""
    built = {kind for kind, *_ in _preferences().get_device_types(bpy.context)}
    for backend in BACKENDS:
        if wanted in ("auto", backend.lower()) and backend in built:
            devices = _preferences().get_devices_for_type(backend)
            if cards := [Card(backend, device.id, device.name) for device in devices if device.type == backend]:
                return cards
    return []


def use_card(card: Card) -> None:
    """Make the scene render on this card and no other, since Cycles reserves memory on each that it may use."""
    preferences = _preferences()
    preferences.compute_device_type = card.backend
    preferences.get_devices_for_type(card.backend)
    for device in preferences.devices:
        device.use = device.id == card.id
    bpy.context.scene.cycles.device = "GPU"


def _preferences() -> Any:
    return bpy.context.preferences.addons["cycles"].preferences
