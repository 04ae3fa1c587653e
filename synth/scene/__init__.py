"""Job, seed and index to Shot: people, place, light and camera as plain data."""
