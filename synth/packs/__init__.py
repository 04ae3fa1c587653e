"""Asset packs: users' own clothes, panoramas, textures and props."""
