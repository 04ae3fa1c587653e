"""The one exception that users are meant to read."""


class SynthError(Exception):
    """A failure whose message names the file, the cause and the remedy."""


def refuse_newer(what: object, found: int, known: int) -> None:
    """Raise SynthError if a stored file's format version, `found`, is later than the `known` one."""
    if found > known:
        raise SynthError(f"{what} was written by a newer mocap-synth. Upgrade to open it.")
