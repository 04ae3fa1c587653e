"""The program's log, and how it reports the files of a batch that cannot be used."""

import logging

from synth.reporting.errors import SynthError

log = logging.getLogger("synth")


def report_problems(problems: list[str], usable: int) -> None:
    """Log why each file is skipped or, if the number of `usable` ones is 0, raise SynthError with all the causes."""
    if not usable:
        raise SynthError("\n\n".join(problems))
    for problem in problems:
        cause, _, remedy = problem.partition("\n")
        log.warning("Skipped: %s%s", cause, " Run `synth inspect` on it for the remedy." if remedy else "")
