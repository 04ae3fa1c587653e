# The file's label, then where the marker sits. Labels that are left out or blank are read as usual.
markers:
  Genou G: left_knee_lateral        # a landmark from assets/landmarks.yaml
  Baguette G: left_thigh_wand       # a wand in the plane of the knee's axis
  Plaque 1: left_shank              # anywhere on a segment
  Balle: ignore
