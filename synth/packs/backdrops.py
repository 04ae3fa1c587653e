"""Keeps photographs of people out of the backdrops, where they would have no label."""

from pathlib import Path

from synth.storage.files import cache_folder, file_digest, write_bytes
from synth.vision.files import frames_of


def shows_people(path: Path) -> bool:
    """Whether the detector finds anyone in a photograph. The answer is cached by the file's content.

    Raises SynthError if the detector cannot be loaded.
    """
    answer = cache_folder("backdrops") / file_digest(path)
    if not answer.exists():
        from synth.vision.detector import possible_people  # torch takes seconds to import

        write_bytes(answer, b"%d" % len(possible_people(next(frames_of(path)))))
    return answer.read_bytes() != b"0"
