"""Shot to pixels. The only package that imports bpy."""
