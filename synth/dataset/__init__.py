"""Shards, COCO files, the dataset card and previews."""
