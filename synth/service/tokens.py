"""What a token may look like, for the API and the client alike."""

from synth.reporting.errors import SynthError


def clean_token(token: str, origin: str) -> str:
    """The token without spaces around it. Raises SynthError if an HTTP header cannot carry it."""
    for character in token.strip():
        if ord(character) > 0xFF or not character.isprintable():
            raise SynthError(
                f"{origin} holds the character {character!r} (U+{ord(character):04X}), which a token cannot have. "
                "A token is made of Latin letters, digits and plain punctuation; if it was pasted, copy it again."
            )
    return token.strip()
