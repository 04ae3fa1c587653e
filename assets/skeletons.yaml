# Other programs' skeletons, in their own order. A point is one of our keypoints unless `points` defines it, as the
# mean of some of ours that is visible when the last of them (or `seen_as`) is.
#
# sigmas: for OKS, as in mmpose's configs/_base_/datasets. It has none for BODY_25 or Human3.6M, where each point has
# the sigma of our keypoint.
points:
  neck: {of: [left_shoulder, right_shoulder], seen_as: cervical}
  thorax: {of: [left_shoulder, right_shoulder], seen_as: cervical}
  upper_neck: {of: [atlas]}
  neck_base: {of: [nose, atlas]}
  spine: {of: [thoracic]}
  head: {of: [head_top]}
  mid_hip: {of: [pelvis]}
  hip: {of: [pelvis]}
  root: {of: [pelvis]}
  left_big_toe: {of: [left_toe_tip]}
  left_foot: {of: [left_ankle]}
skeletons:
  body25:
    convention: OpenPose BODY_25 on anatomical points
    names: [nose, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow, left_wrist, mid_hip, right_hip,
      right_knee, right_ankle, left_hip, left_knee, left_ankle, right_eye, left_eye, right_ear, left_ear, left_big_toe,
      left_small_toe, left_heel, right_big_toe, right_small_toe, right_heel]
    chains: [[nose, neck, mid_hip], [neck, left_shoulder, left_elbow, left_wrist], [nose, left_eye, left_ear],
      [mid_hip, left_hip, left_knee, left_ankle, left_big_toe, left_small_toe], [left_ankle, left_heel]]
  halpe26:
    convention: Halpe-26 on anatomical points
    names: [nose, left_eye, right_eye, left_ear, right_ear, left_shoulder, right_shoulder, left_elbow, right_elbow,
      left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle, head, neck, hip,
      left_big_toe, right_big_toe, left_small_toe, right_small_toe, left_heel, right_heel]
    chains: [[head, neck, hip], [neck, left_shoulder, left_elbow, left_wrist], [nose, left_eye, left_ear],
      [hip, left_hip, left_knee, left_ankle, left_big_toe], [left_small_toe, left_ankle, left_heel]]
    sigmas: [0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072, 0.062, 0.062, 0.107, 0.107, 0.087, 0.087,
      0.089, 0.089, 0.026, 0.026, 0.066, 0.079, 0.079, 0.079, 0.079, 0.079, 0.079]
  mpii16:
    convention: MPII-16 on anatomical points
    names: [right_ankle, right_knee, right_hip, left_hip, left_knee, left_ankle, pelvis, thorax, upper_neck, head_top,
      right_wrist, right_elbow, right_shoulder, left_shoulder, left_elbow, left_wrist]
    chains: [[pelvis, thorax, upper_neck, head_top], [thorax, left_shoulder, left_elbow, left_wrist],
      [pelvis, left_hip, left_knee, left_ankle]]
    sigmas: [0.089, 0.083, 0.107, 0.107, 0.083, 0.089, 0.026, 0.026, 0.026, 0.026, 0.062, 0.072, 0.179, 0.179, 0.072, 0.062]
  h36m17:
    convention: Human3.6M-17 on anatomical points
    names: [root, right_hip, right_knee, right_foot, left_hip, left_knee, left_foot, spine, thorax, neck_base, head,
      left_shoulder, left_elbow, left_wrist, right_shoulder, right_elbow, right_wrist]
    chains: [[root, spine, thorax, neck_base, head], [thorax, left_shoulder, left_elbow, left_wrist],
      [root, left_hip, left_knee, left_foot]]
