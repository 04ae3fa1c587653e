# How Anny's rig maps to our skeleton. A bone that is not named goes with its nearest named ancestor.
licence: "Anny: Apache-2.0 code, CC0 MakeHuman data"
anatomy_verified: true
# The body's forward, left and up directions, in the model's coordinates.
axes: [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
# How far the hip centres lie ahead of the rig's, as a share of stature, by Harrington's equations on the skin.
hips_forward: 0.02
segments:
  pelvis: root
  abdomen: spine04
  thorax: spine02
  neck: neck01
  head: head
  left_clavicle: clavicle.L
  left_upper_arm: upperarm01.L
  left_forearm: lowerarm01.L
  left_radius: lowerarm02.L
  left_hand: wrist.L
  left_thigh: upperleg01.L
  left_shank: lowerleg01.L
  left_foot: foot.L
  left_toes: [toe1-1.L, toe2-1.L, toe3-1.L, toe4-1.L, toe5-1.L]
# Where the rig's own pivot, the mean of the segment's bones, is not the joint: a weighted mean of bones.
joints:
  left_mtp: {toe1-1.L: 0.44, toe5-1.L: 0.44, foot.L: 0.12}
eye: eye.L
fingers:
  - [finger2-1.L, finger2-2.L, finger2-3.L]
  - [finger3-1.L, finger3-2.L, finger3-3.L]
  - [finger4-1.L, finger4-2.L, finger4-3.L]
  - [finger5-1.L, finger5-2.L, finger5-3.L]
thumb: [finger1-1.L, finger1-2.L, finger1-3.L]
sides: [".L", ".R"]
