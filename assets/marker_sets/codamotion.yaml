title: Codamotion (wands and pelvic frame)
markers:
  left_pelvic_frame_front: [ASIS]
  left_pelvic_frame_back: [PSIS]
  left_trochanter: [HIP]
  left_thigh: ["(ANT|POST)FEM(ORAL)?"]
  left_knee_lateral: [KNEE]
  left_shank: ["(ANT|POST)TIB(IAL)?"]
  left_ankle_lateral: [ANKLE]
  left_foot: [HEEL]  # on the outer side of the heel, where the scanners see it
  left_metatarsal_5: [TOE]
