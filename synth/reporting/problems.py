"""What becomes of the bad files in a batch."""

import logging

from synth.reporting.errors import SynthError

log = logging.getLogger("synth")


def report_problems(problems: list[str], usable: int) -> None:
    """They are logged, and the rest go on. With nothing left to go on with, they are the error."""
    if not usable:
        raise SynthError("\n\n".join(problems))
    for problem in problems:
        cause, _, remedy = problem.partition("\n")
        log.warning("Skipped: %s%s", cause, " Run `synth inspect` on it for the remedy." if remedy else "")
