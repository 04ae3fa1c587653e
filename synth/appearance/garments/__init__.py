"""One file for each kind of garment. `dressing.py` puts them on, and `assets/wardrobe.yaml` lists their styles."""
