"""Earlier names, until their last importers have moved to `formats` and `recording`."""

from synth.mocap.formats import MAX_BYTES
from synth.mocap.formats import check_recording as check_layout
from synth.mocap.formats import read_recording as read_c3d
from synth.mocap.recording import Recording

__all__ = ["MAX_BYTES", "Recording", "check_layout", "read_c3d"]
