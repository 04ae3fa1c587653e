# Places on the skin, found on any body's mesh from its joints, with no vertex numbers.
#
# segment: what carries it.
# from: a weighted mean of joints (or of the rig's eyes and knuckles); shift: then this far, in mm on a body
#   1.7 m tall, along the segment's axes (X forward, Y left, Z up).
# toward: the landmark is where a ray in this direction leaves the skin or, with `tip`, the segment's farthest point.
# slack: how far along the skin labs' markers stray from it, in mm (one standard deviation).
# lift: how far markers stand off the skin besides their radius, in mm.
# beside: where the marker sits from the landmark, in mm, when it is on the end of a bar.
# soft: fat, shoes or a wand often hold the marker at an unknown distance from the body.
# loose: how much more it strays along each of the segment's axes, in mm, when it is on an adjustable frame.
# by_name: a marker is read as this landmark only if its label can mean it, never from its position alone.

# Pelvis
left_asis: {segment: pelvis, from: {left_hip: 1}, shift: [0, 31, 72], toward: [1, 0, 0], slack: 14, soft: true}
left_psis: {segment: pelvis, from: {pelvis: 1}, shift: [0, 45, 106], toward: [-1, 0, 0], slack: 14}
sacrum: {segment: pelvis, from: {pelvis: 1}, shift: [0, 0, 104], toward: [-1, 0, 0], slack: 14}
left_iliac_crest: {segment: pelvis, from: {pelvis: 1}, shift: [-30, 0, 120], toward: [0, 1, 0], slack: 25}
left_waist_front: {segment: pelvis, from: {pelvis: 1}, shift: [0, 0, 75], toward: [0.35, 1, 0], slack: 30}
left_waist_back: {segment: pelvis, from: {pelvis: 1}, shift: [-25, 0, 95], toward: [-1, 0.9, 0], slack: 30}
left_pelvic_frame_front:
  {segment: pelvis, from: {left_hip: 1}, shift: [0, 31, 72], toward: [1, 0, 0], beside: [0, 50, 0], slack: 14, loose: [25, 45, 0], by_name: true}
left_pelvic_frame_back:
  {segment: pelvis, from: {pelvis: 1}, shift: [0, 45, 106], toward: [-1, 0, 0], beside: [0, 120, 0], slack: 14, loose: [25, 45, 0], by_name: true}
# Trunk
c7: {segment: thorax, from: {cervical: 1}, shift: [0, 0, 5], toward: [-1, 0, 0], slack: 18}
t10: {segment: thorax, from: {thoracic: 0.73, cervical: 0.27}, toward: [-1, 0, 0], slack: 45}
jugular_notch: {segment: thorax, from: {cervical: 1}, shift: [0, 0, -60], toward: [1, 0, 0], slack: 18}
xiphoid: {segment: thorax, from: {thoracic: 0.72, cervical: 0.28}, toward: [1, 0, 0], slack: 40}
sternum: {segment: thorax, from: {thoracic: 0.45, cervical: 0.55}, toward: [1, 0, 0], slack: 70}
left_acromion: {segment: left_clavicle, from: {left_shoulder: 1}, toward: [0, 0, 1], slack: 14}
left_shoulder_front: {segment: left_clavicle, from: {left_shoulder: 1}, toward: [1, -0.2, 0.45], slack: 25}
left_shoulder_back: {segment: left_clavicle, from: {left_shoulder: 1}, toward: [-1, -0.2, 0.45], slack: 25}
# Head
left_head_front: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-65, 0, 45], toward: [1, 1, 0], slack: 25, lift: 4}
left_head_back: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-65, 0, 30], toward: [-1, 0.9, 0], slack: 35, lift: 6}
left_head_side: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-65, 0, 35], toward: [0, 1, 0], slack: 30, lift: 5}
forehead: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-65, 0, 40], toward: [1, 0, 0], slack: 22}
head_back: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-65, 0, 30], toward: [-1, 0, 0], slack: 25, lift: 6}
head_top: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-70, 0, 20], toward: [0, 0, 1], slack: 30, lift: 8}
nose: {segment: head, toward: [1, 0, 0], tip: true, slack: 10, by_name: true}
left_eye: {segment: head, from: {left_eye: 1}, toward: [1, 0, 0], slack: 10, by_name: true}
left_ear: {segment: head, from: {left_eye: 0.5, right_eye: 0.5}, shift: [-76, 0, -17], toward: [0, 1, 0], slack: 15}
# Arm
left_elbow_lateral: {segment: left_upper_arm, from: {left_elbow: 1}, toward: [0, 1, 0], slack: 9}
left_elbow_medial: {segment: left_upper_arm, from: {left_elbow: 1}, toward: [0, -1, 0], slack: 9}
left_olecranon: {segment: left_forearm, from: {left_elbow: 1}, toward: [-1, 0, 0], slack: 15}
left_wrist_radial: {segment: left_radius, from: {left_wrist: 1}, toward: [1, 0, 0], slack: 8, soft: true}
left_wrist_ulnar: {segment: left_radius, from: {left_wrist: 1}, toward: [-1, 0, 0], slack: 8, soft: true}
left_wrist_bar_radial: {segment: left_radius, from: {left_wrist: 1}, toward: [0, 1, 0], beside: [65, 0, 0], slack: 16}
left_wrist_bar_ulnar: {segment: left_radius, from: {left_wrist: 1}, toward: [0, 1, 0], beside: [-65, 0, 0], slack: 16}
left_wrist_back: {segment: left_radius, from: {left_wrist: 1}, toward: [0, 1, 0], slack: 15}
left_hand_back: {segment: left_hand, from: {left_index: 0.6, left_little: 0.25, left_wrist: 0.15}, toward: [0, 1, 0], slack: 22}
left_knuckle_2: {segment: left_hand, from: {left_index: 0.9, left_wrist: 0.1}, toward: [0.2, 1, 0], slack: 16}
left_knuckle_5: {segment: left_hand, from: {left_little: 0.9, left_wrist: 0.1}, toward: [-0.3, 1, 0], slack: 16}
# Leg
left_trochanter: {segment: left_thigh, from: {left_hip: 1}, shift: [2, 0, -24], toward: [0, 1, 0], slack: 25}
left_knee_lateral: {segment: left_thigh, from: {left_knee: 1}, toward: [0, 1, 0], slack: 7}
left_knee_medial: {segment: left_thigh, from: {left_knee: 1}, toward: [0, -1, 0], slack: 9}
left_fibula_head: {segment: left_shank, from: {left_knee: 0.86, left_ankle: 0.14}, toward: [-0.3, 1, 0], slack: 15}
left_tibial_tuberosity: {segment: left_shank, from: {left_knee: 0.83, left_ankle: 0.17}, toward: [1, 0.1, 0], slack: 15}
left_ankle_lateral: {segment: left_shank, from: {left_ankle: 1}, toward: [-0.25, 1, -0.15], slack: 6}
left_ankle_medial: {segment: left_shank, from: {left_ankle: 1}, toward: [0.25, -1, 0.15], slack: 7}
# Foot. Shoes stand between these markers and the skin.
left_heel: {segment: left_foot, from: {left_ankle: 1}, shift: [0, 0, -43], toward: [-1, 0, 0], slack: 12, soft: true}
left_metatarsal_1: {segment: left_foot, from: {left_mtp: 1}, shift: [8, -18, 0], toward: [0, -1, 0.3], slack: 10}
left_metatarsal_2: {segment: left_foot, from: {left_mtp: 1}, shift: [0, -8, 0], toward: [0, 0, 1], slack: 16, soft: true}
left_metatarsal_5: {segment: left_foot, from: {left_mtp: 1}, shift: [-14, 20, -3], toward: [0, 1, 0.25], slack: 12}
left_toe_tip: {segment: left_toes, from: {left_mtp: 1}, shift: [55, -26, -13], toward: [0.2, 0, 1], slack: 20, soft: true}
left_small_toe: {segment: left_toes, from: {left_mtp: 1}, shift: [22, 34, -15], toward: [0.2, 0.3, 1], slack: 15, by_name: true}
left_heel_sole: {segment: left_foot, from: {left_ankle: 1}, shift: [-18, 0, 0], toward: [0, 0, -1], slack: 10, by_name: true}
left_ball_sole: {segment: left_foot, from: {left_mtp: 1}, toward: [0, 0, -1], slack: 10, by_name: true}
