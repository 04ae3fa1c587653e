"""Tables of anatomy, marker names and bodies."""
