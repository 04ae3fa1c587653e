"""The occlusion study: identical networks that differ only in which labels they learn from."""
