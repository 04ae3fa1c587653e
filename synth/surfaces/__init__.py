"""Triangle meshes and the textures on them, for bodies and places alike."""
