"""Scene presets."""
