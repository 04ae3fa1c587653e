"""The ASCII export of Vicon's Nexus: sections under titles, of which Trajectories and Events are read."""

import re
from functools import partial
from pathlib import Path

from synth.mocap.formats import HEAD_BYTES, Format
from synth.mocap.recording import Recording
from synth.mocap.text_table import Frames, TextTable, number, open_table, starts_a_row, xyz_columns
from synth.reporting.errors import SynthError

SECTIONS = "Gait Cycle Parameters|Events|Devices|Joints|Model Outputs|Segments|Trajectories"
_END_OF_TITLE = r'[ \t,;"]*[\r\n]+[ "]*\d'


def _recognises(path: Path, head: bytes) -> bool:
    """The trajectories come last, after any amount of force and EMG data, and many exports have none."""
    if not starts_a_row(f"(?:{SECTIONS}){_END_OF_TITLE}", head) and not starts_a_row("Gait Cycle Parameters", head):
        return False
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(HEAD_BYTES) + file.readline(HEAD_BYTES), b"")
        return any(b"trajectories" in block.lower() for block in blocks)


def _read(path: Path) -> Recording:
    found: tuple[Frames, list[str], str] | None = None
    events = []
    with open_table(path, "Frame|Subject|Field #") as table:
        while table.row:
            title = table.first_cell
            if title == "trajectories" and found is None:
                found = _trajectories(table)
            elif title == "events":
                table.skip_to("subject")
                table.take()
                while table.row and not _at_title(table):
                    events.append([*table.take(), "", "", "", ""][:4])
            else:
                table.advance()
    if found is None:
        raise SynthError(f"{path} has no Trajectories section. Export it from Nexus again, with all trajectories.")
    frames, labels, units = found
    stated = [
        frames.event(1 + number(seconds) * frames.rate * frames.step, name, context, subject)
        for subject, context, name, seconds in events
    ]
    return frames.recording(path, labels, units, stated)


def _trajectories(table: TextTable) -> tuple[Frames, list[str], str]:
    """The frames, labels and units of the section whose title is the current row."""
    _, rate, names, axes = (table.take() for _ in range(4))
    units = [] if table.at_numbers else [cell for cell in table.take() if cell]
    columns = xyz_columns(axes)
    frames = table.read_frames(
        columns, len(axes), number("".join(rate[:1])), timed=False, until=partial(_at_title, table)
    )
    return frames, ["".join(names[column : column + 1]) for column in columns], "".join(units[:1])


def _at_title(table: TextTable) -> bool:
    return bool(re.fullmatch("[a-z ]+", table.first_cell)) and not "".join(table.row[1:]).strip()


FORMAT = Format("Nexus CSV", (".csv", ".txt"), _recognises, _read)
