# The segments that a fit moves, parents first. All rotations are zero in the neutral pose: standing, arms
# hanging, palms inward. Each segment's axes are then X forward, Y left and Z up.
#
# joint: the centre about which the segment turns.
# x, y, z: [lowest, usual, highest, spread] of that component of the rotation vector, in degrees. The range and
#   the spread about the usual value are soft priors. An axis that is left out is locked.
pelvis: {joint: pelvis}
abdomen: {parent: pelvis, joint: lumbar, x: [-30, 0, 30, 10], y: [-30, 0, 55, 10], z: [-25, 0, 25, 7]}
thorax: {parent: abdomen, joint: thoracic, x: [-30, 0, 30, 10], y: [-30, 0, 45, 10], z: [-45, 0, 45, 12]}
neck: {parent: thorax, joint: cervical, x: [-35, 0, 35, 12], y: [-40, 0, 45, 14], z: [-45, 0, 45, 15]}
head: {parent: neck, joint: atlas, x: [-25, 0, 25, 12], y: [-45, 0, 35, 16], z: [-50, 0, 50, 18]}
left_clavicle:
  {parent: thorax, joint: left_sternoclavicular, x: [-15, 0, 50, 14], y: [-40, 0, 20, 8], z: [-35, 0, 35, 14]}
left_upper_arm:
  {parent: left_clavicle, joint: left_shoulder, x: [-90, 8, 180, 60], y: [-180, 0, 80, 60], z: [-110, -10, 120, 40]}
left_forearm: {parent: left_upper_arm, joint: left_elbow, x: [-15, 0, 15, 5], y: [-150, -20, 10, 60]}
left_radius: {parent: left_forearm, joint: left_radioulnar, z: [-110, -10, 90, 45]}
left_hand: {parent: left_radius, joint: left_wrist, x: [-60, 0, 90, 22], y: [-40, 0, 40, 12]}
left_thigh: {parent: pelvis, joint: left_hip, x: [-30, 0, 45, 40], y: [-140, -10, 15, 60], z: [-50, 0, 50, 20]}
left_shank: {parent: left_thigh, joint: left_knee, x: [-15, 0, 15, 4], y: [-10, 10, 150, 60], z: [-20, 0, 20, 7]}
left_foot: {parent: left_shank, joint: left_ankle, x: [-35, 0, 35, 10], y: [-30, 0, 50, 30], z: [-30, 3, 30, 10]}
left_toes: {parent: left_foot, joint: left_mtp, y: [-70, 0, 25, 15]}
