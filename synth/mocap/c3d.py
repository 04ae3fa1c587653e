"""Earlier names, until their last importers have moved to `formats` and `recording`."""

from pathlib import Path

from synth.mocap.c3d_file import C3DFile
from synth.mocap.formats import MAX_BYTES, find_format
from synth.mocap.formats import read_recording as read_c3d
from synth.mocap.recording import Recording

__all__ = ["MAX_BYTES", "Recording", "check_layout", "read_c3d"]


def check_layout(path: Path) -> None:
    find_format(path)
    C3DFile(path)
