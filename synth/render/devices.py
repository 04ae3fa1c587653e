"""Chooses what Cycles renders on."""

import bpy

from synth.reporting.errors import SynthError

BACKENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")


def choose_device(wanted: str) -> str:
    """Enable `auto`, `cpu` or a GPU backend, and return the name of the device. One that is absent is an error."""
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built = {kind for kind, *_ in preferences.get_device_types(bpy.context)}
    for backend in BACKENDS:
        if wanted in ("auto", backend.lower()) and backend in built:
            cards = [device for device in preferences.get_devices_for_type(backend) if device.type == backend]
            if cards:
                preferences.compute_device_type = backend
                for device in preferences.devices:
                    device.use = device.type == backend
                bpy.context.scene.cycles.device = "GPU"
                return f"{cards[0].name} ({backend})"
    if wanted not in ("auto", "cpu"):
        raise SynthError(f"Cycles finds no {wanted} device. Install the card's driver, or leave out --device.")
    return "CPU"
