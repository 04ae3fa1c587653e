"""From where a camera sees a person."""

import numpy as np

from synth.body import activity
from synth.geometry.arrays import length, unit
from synth.geometry.camera import Camera
from synth.scene.shot import Person


def viewpoint(camera: Camera, person: Person) -> dict[str, float]:
    """An image's conditions `azimuth`, `elevation` and `field_of_view` in degrees, and `distance` in metres."""
    offset = camera.eye - person.pose.position[0]
    azimuth = np.degrees(activity.bearing(offset) - activity.facing(person.pose.angles[0, 0]))
    half_width = max(camera.width, camera.height) / 2 / camera.K[0, 0]
    return {
        "azimuth": round(float((azimuth + 180) % 360 - 180), 1),
        "elevation": round(float(np.degrees(np.arcsin(unit(offset)[2]))), 1),
        "distance": round(float(length(offset)), 2),
        "field_of_view": round(float(2 * np.degrees(np.arctan(half_width))), 1),
    }
