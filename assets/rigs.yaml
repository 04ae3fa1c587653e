# How the joints of an animated skeleton are recognised. A joint is named after the segment that it moves.
#
# Names are compared in lower case, with their words separated by spaces. A foot or a hand is the first joint with a
# side and one of its words. The limb's other joints are its nearest ancestors with one of theirs, in this order.
limbs:
  - {foot: foot|ankle, shank: knee|shin|calf|tibia|leg, thigh: leg|thigh|femur|hip}
  - {hand: hand|wrist, forearm: fore ?arm|low(er)? ?arm|elbow|radius, upper_arm: arm|humerus|shldr|shoulder}
# A hand that follows a joint called wrist takes its place.
hand: hand( [lr])?$
toes: toe|ball|foot
head: head
# Joints that only spread a bone's twist or bend over the skin.
helpers: twist|roll|share|mesh|\b(0+[2-9]|001)\b

# The joints that SMPL, SMPL-H and SMPL-X share, in their order, on an adult of average build. Offsets from the parent
# are in metres, with X to the left, Y up and Z forward.
smpl:
  pelvis: {offset: [0, 0, 0]}
  left_hip: {parent: pelvis, offset: [0.07, -0.09, -0.005]}
  right_hip: {parent: pelvis, offset: [-0.07, -0.09, -0.005]}
  spine1: {parent: pelvis, offset: [0, 0.11, -0.025]}
  left_knee: {parent: left_hip, offset: [0.035, -0.38, -0.005]}
  right_knee: {parent: right_hip, offset: [-0.035, -0.38, -0.005]}
  spine2: {parent: spine1, offset: [0, 0.135, 0]}
  left_ankle: {parent: left_knee, offset: [-0.015, -0.4, -0.04]}
  right_ankle: {parent: right_knee, offset: [0.015, -0.4, -0.04]}
  spine3: {parent: spine2, offset: [0, 0.055, 0.025]}
  left_foot: {parent: left_ankle, offset: [0.025, -0.055, 0.12]}
  right_foot: {parent: right_ankle, offset: [-0.025, -0.055, 0.12]}
  neck: {parent: spine3, offset: [0, 0.215, -0.04]}
  left_collar: {parent: spine3, offset: [0.08, 0.12, -0.035]}
  right_collar: {parent: spine3, offset: [-0.08, 0.12, -0.035]}
  head: {parent: neck, offset: [0, 0.065, 0.05]}
  left_shoulder: {parent: left_collar, offset: [0.09, 0.03, -0.01]}
  right_shoulder: {parent: right_collar, offset: [-0.09, 0.03, -0.01]}
  left_elbow: {parent: left_shoulder, offset: [0.26, -0.015, -0.025]}
  right_elbow: {parent: right_shoulder, offset: [-0.26, -0.015, -0.025]}
  left_wrist: {parent: left_elbow, offset: [0.25, 0.01, 0]}
  right_wrist: {parent: right_elbow, offset: [-0.25, 0.01, 0]}
