"""One person's markers through one recording."""

from dataclasses import dataclass, field
from pathlib import Path

from synth.geometry.arrays import Array, Points


@dataclass(frozen=True)
class Marker:
    label: str
    """As the file spells it."""
    key: str
    """The label without prefix, case or separators, by which the same marker is found in a static trial."""
    places: tuple[str, ...]
    """The landmarks, wands or segments that its name can mean, likeliest first. Empty for an unknown name."""

    @property
    def place(self) -> str | None:
        return self.places[0] if self.places else None


@dataclass(frozen=True)
class Event:
    frame: int
    side: str
    kind: str
    """heel_strike or toe_off."""
    source: str
    """file, force_plate or feet."""


@dataclass(frozen=True)
class Trial:
    path: Path
    person: str
    """The name that the file gives, if any. It may identify a patient."""
    marker_set: str
    markers: tuple[Marker, ...]
    positions: Points
    """(F, M, 3) in metres with Z up, cleaned, and NaN in gaps. The fit finds the floor."""
    recorded: Array
    """(F, M) true where the file has a sample."""
    spikes: Array
    """(F, M) true where that sample was dropped."""
    rate: float
    units: str
    up: str
    source_to_world: Array
    measurements: dict[str, float] = field(default_factory=dict)
    """The file's plausible subject measurements, in metres."""
    ignored: dict[str, str] = field(default_factory=dict)
    """Why each other point was left out."""
    events: tuple[Event, ...] = ()

    @property
    def places(self) -> set[str]:
        return {marker.place for marker in self.markers if marker.place}
