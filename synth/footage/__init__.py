"""Labels real video from the markers that were recorded with it."""
