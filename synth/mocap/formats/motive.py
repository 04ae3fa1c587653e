"""The CSV export of OptiTrack's Motive."""

from itertools import pairwise
from pathlib import Path

from synth.mocap.formats import Format
from synth.mocap.recording import Recording
from synth.mocap.text_table import number, open_table, starts_a_row, xyz_columns
from synth.reporting.errors import SynthError


def _recognises(path: Path, head: bytes) -> bool:
    """The exports of force plates and other devices start alike, but have no row of types."""
    return bool(
        starts_a_row("Format Version", head) and starts_a_row('(?:Type|Marker|Bone|Rigid Body)[ "]*[\t,;]', head)
    )


def _read(path: Path) -> Recording:
    with open_table(path, "Format Version") as table:
        table.skip_to("format version")
        header = {key.lower(): value for key, value in pairwise(table.take())}
        types, names = (dict(enumerate(table.take())) for _ in range(2))
        table.skip_to("frame")
        axes = table.take()
        # Bone Markers and Rigid Body Markers are where Motive's model expects a marker, not where cameras saw one.
        markers = [column for column in xyz_columns(axes) if types.get(column, "").lower() == "marker"]
        columns = [column for column in markers if not names.get(column, "").lower().startswith("unlabeled")]
        if not columns:
            raise SynthError(f"{path} has no labelled markers. Label them in Motive, and export with Markers enabled.")
        frames = table.read_frames(
            columns,
            max(len(axes), len(types)),
            number(header.get("export frame rate", "")),
            stated_frames=number(header.get("total exported frames", "")),
        )
    return frames.recording(path, [names.get(column, "") for column in columns], header.get("length units", ""))


FORMAT = Format("Motive CSV", (".csv",), _recognises, _read)
