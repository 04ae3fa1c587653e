"""TRC, as Motion Analysis's Cortex, OpenSim, OpenCap and Pose2Sim write it."""

from pathlib import Path

from synth.mocap.formats import Format
from synth.mocap.recording import Recording
from synth.mocap.text_table import number, open_table, starts_a_row


def _recognises(path: Path, head: bytes) -> bool:
    return bool(starts_a_row("DataRate", head) and starts_a_row("Frame", head))


def _read(path: Path) -> Recording:
    with open_table(path, "DataRate") as table:
        table.skip_to("datarate")
        keys, values = (_cells(table.take()) for _ in range(2))
        header = {key.lower(): value for key, value in zip(keys, values, strict=False)}
        table.skip_to("frame")
        cells = _cells(table.take())[2:]
        labels = [cell for cell in cells if cell] if any(cells[1::3] + cells[2::3]) else cells[::3]
        axes = [] if table.at_numbers else " ".join(table.take()).split()
        labels += [""] * (len(axes) // 3 - len(labels))
        width = 2 + 3 * len(labels)
        frames = table.read_frames(
            range(2, width, 3),
            width,
            number(header.get("datarate", "")),
            stated_frames=number(header.get("numframes", "")),
        )
    return frames.recording(path, labels, header.get("units", ""))


def _cells(row: list[str]) -> list[str]:
    """Some writers separate with spaces."""
    return row[0].split() if len(row) == 1 else row


FORMAT = Format("TRC", (".trc",), _recognises, _read)
