"""One person's markers through one recording."""

from dataclasses import dataclass, field
from pathlib import Path

from synth.geometry.arrays import Array, Points


@dataclass(frozen=True)
class Marker:
    """A label, and what it can mean. Penalties are −2 log probability, as a squared standard score is."""

    label: str
    """As the file spells it."""
    key: str
    """The label without prefix, case or separators, by which the same marker is found in a static trial."""
    meanings: dict[str, float] = field(default_factory=dict)
    """The landmarks, wands or segments that the label can mean, likeliest first, each with its penalty."""
    certainty: float = 0.0
    """The penalty for any other reading. It is 0 for an unknown label."""

    @property
    def place(self) -> str | None:
        return next(iter(self.meanings), None)

    def at(self, place: str | None, certainty: float = 0.0) -> "Marker":
        """The same marker, with this one meaning."""
        return Marker(self.label, self.key, {place: 0.0} if place else {}, certainty)


@dataclass(frozen=True)
class Event:
    """A heel strike or a toe-off, at a row of the recording."""

    frame: int
    side: str
    kind: str
    """heel_strike or toe_off."""
    source: str
    """file, force_plate or feet."""


@dataclass(frozen=True)
class Trial:
    """The markers of one person in one file."""

    path: Path
    person: str
    """The name that the file gives, if any. It may identify a patient."""
    marker_set: str
    markers: tuple[Marker, ...]
    positions: Points
    """(F, M, 3) in metres, cleaned, and NaN in gaps. Z is up once `up` is known. The fit finds the floor."""
    recorded: Array
    """(F, M) true where the file has a sample."""
    spikes: Array
    """(F, M) true where that sample was dropped."""
    rate: float
    units: str
    source_to_world: Array
    """(4, 4) from the file's coordinates to `positions`."""
    up: str = "undetermined"
    """The file's axis that points up, such as +Y."""
    measurements: dict[str, float] = field(default_factory=dict)
    """The file's plausible subject measurements, in metres."""
    ignored: dict[str, str] = field(default_factory=dict)
    """Why each other point was left out."""
    events: tuple[Event, ...] = ()
    warnings: tuple[str, ...] = ()
    """Sentences on markers or people in the file that could not be used."""
    notes: tuple[str, ...] = ()
    """Sentences on anything else that was left out, which does not affect the joints."""
    rotations: Array | None = None
    """(F, M, 3, 3) in the file's axes, when the points are the joints of an animated skeleton and not markers."""

    @property
    def places(self) -> set[str]:
        return {marker.place for marker in self.markers if marker.place}

    def tracks(self) -> dict[str, Points]:
        """The (F, 3) track of each place that a marker is read as. Of several, the likeliest marker's."""
        ranked = sorted(
            (
                (marker.meanings[marker.place], column, marker.place)
                for column, marker in enumerate(self.markers)
                if marker.place
            ),
            reverse=True,
        )
        return {place: self.positions[:, column] for _, column, place in ranked}
