# How SMPL-X's joints, under the smplx package's names, map to our skeleton. See anny.yaml for the keys.
licence: "SMPL-X: non-commercial scientific research only, under the Max Planck Society's licence"
anatomy_verified: false
axes: [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
segments:
  pelvis: pelvis
  abdomen: spine1
  thorax: spine2
  neck: neck
  head: head
  left_clavicle: left_collar
  left_upper_arm: left_shoulder
  left_forearm: left_elbow
  left_radius: []  # the rig has no bone that twists the forearm, so one is made
  left_hand: left_wrist
  left_thigh: left_hip
  left_shank: left_knee
  left_foot: left_ankle
  left_toes: left_foot
joints:
  left_radioulnar: {left_elbow: 0.5, left_wrist: 0.5}
eye: left_eye_smplhf
fingers:
  - [left_index1, left_index2, left_index3]
  - [left_middle1, left_middle2, left_middle3]
  - [left_ring1, left_ring2, left_ring3]
  - [left_pinky1, left_pinky2, left_pinky3]
thumb: [left_thumb1, left_thumb2, left_thumb3]
sides: [left_, right_]
