"""The 3D TSV export of Qualisys Track Manager (QTM), in millimetres."""

import re
from dataclasses import replace
from pathlib import Path

from synth.mocap.formats import Format
from synth.mocap.recording import Recording
from synth.mocap.text_table import GAPS, TextTable, number, open_table, starts_a_row, xyz_columns
from synth.reporting.errors import SynthError


def _recognises(path: Path, head: bytes) -> bool:
    """QTM's analog, force, 6DOF and skeleton exports have a similar header, without marker names."""
    return bool(starts_a_row("NO_OF_FRAMES", head) and starts_a_row("MARKER_NAMES", head))


def _read(path: Path) -> Recording:
    header: dict[str, list[str]] = {}
    events = []
    with open_table(path, "NO_OF_FRAMES") as table:
        table.skip_to("no_of_frames")
        while re.fullmatch("[a-z_]+", key := table.first_cell) and key not in {"frame", *GAPS}:
            cells = table.take()[1:]
            if key == "event":
                events.append([*cells, "", ""][:2])
            header[key] = cells
        labels = header.get("marker_names", [])
        columns, width, timed = _columns(table, len(labels))
        rate, stated_frames = (number("".join(header.get(key, [])[:1])) for key in ("frequency", "no_of_frames"))
        frames = table.read_frames(columns, width, rate, numbered=timed, timed=timed, stated_frames=stated_frames)
    if events and not timed:
        note = f"{len(events)} events are left out, since the export has no frame numbers to place them by."
        frames, events = replace(frames, warnings=(*frames.warnings, note)), []
    kinds = header.get("trajectory_types", [])
    virtual = [label for label, kind in zip(labels, kinds, strict=False) if kind.lower() == "virtual"]
    stated = [frames.event(number(frame), name) for name, frame in events]
    return frames.recording(path, labels[: len(columns)], "mm", stated, virtual)


def _columns(table: TextTable, markers: int) -> tuple[list[int], int, bool]:
    """The markers' X columns, the number of columns, and whether frame and time come first. All three are options."""
    if not table.at_numbers and table.first_cell not in GAPS:
        timed = table.first_cell == "frame"
        titles = table.take()
        columns = xyz_columns([re.split("[ _]", title)[-1] for title in titles])
        if len(columns) <= markers:
            return columns, len(titles), timed
    elif (spare := len(table.row) - 3 * markers) in range(4) or not table.row:
        first = 2 if spare >= 2 else 0
        return list(range(first, first + 3 * markers, 3)), first + 3 * markers, bool(first)
    raise SynthError(
        f"{table.path} has columns that do not match its {markers} marker names. "
        "Export it from QTM again, with column headers."
    )


FORMAT = Format("Qualisys TSV", (".tsv",), _recognises, _read)
