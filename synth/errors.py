"""The one exception that users are meant to read."""


class SynthError(Exception):
    """A failure whose message names the file, the cause and the remedy."""
