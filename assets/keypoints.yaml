# The anatomical keypoints, COCO's 17 first. Each is a joint centre of the skeleton or a landmark on the skin.
#
# sigma: for OKS. COCO's values; for the feet, COCO-WholeBody's heel and big toe.
# patch: the keypoint owns the surface of these segments within `reach` mm of it (on a body 1.7 m tall).
#   That surface never hides it. A limb joint's reach is long, since a bent limb is often seen nearly end on.
# under_hair: hair on the patch belongs to it. Otherwise hair hides the keypoint.
# parent: the keypoint to which a line is drawn.
nose: {sigma: 0.026, patch: [head], reach: 30}
left_eye: {sigma: 0.025, patch: [head], reach: 24, parent: nose}
left_ear: {sigma: 0.035, patch: [head], reach: 42, parent: left_eye}
left_shoulder: {sigma: 0.079, patch: [left_upper_arm, left_clavicle, thorax], reach: 230, parent: right_shoulder}
left_elbow: {sigma: 0.072, patch: [left_upper_arm, left_forearm, left_radius], reach: 170, parent: left_shoulder}
left_wrist: {sigma: 0.062, patch: [left_forearm, left_radius, left_hand], reach: 110, parent: left_elbow}
left_hip: {sigma: 0.107, patch: [pelvis, abdomen, left_thigh], reach: 260, parent: left_shoulder}
left_knee: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 260, parent: left_hip}
left_ankle: {sigma: 0.089, patch: [left_shank, left_foot], reach: 150, parent: left_knee}
left_mtp: {sigma: 0.068, patch: [left_foot, left_toes], reach: 80, parent: left_heel}
left_heel: {sigma: 0.066, patch: [left_foot, left_shank], reach: 55, parent: left_ankle}
left_toe_tip: {sigma: 0.068, patch: [left_foot, left_toes], reach: 60, parent: left_mtp}
left_small_toe: {sigma: 0.066, patch: [left_foot, left_toes], reach: 45}
left_metatarsal_1: {sigma: 0.068, patch: [left_foot, left_toes], reach: 42}
left_metatarsal_5: {sigma: 0.066, patch: [left_foot, left_toes], reach: 42}
# Bony landmarks have no published sigmas. Each takes that of the nearest COCO keypoint.
left_ankle_lateral: {sigma: 0.089, patch: [left_shank, left_foot], reach: 45}
left_ankle_medial: {sigma: 0.089, patch: [left_shank, left_foot], reach: 45}
left_tibial_tuberosity: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 60}
left_fibula_head: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 60}
left_knee_lateral: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 65}
left_knee_medial: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 65}
left_trochanter: {sigma: 0.107, patch: [pelvis, left_thigh], reach: 80}
left_asis: {sigma: 0.107, patch: [pelvis, abdomen, left_thigh], reach: 75}
left_psis: {sigma: 0.107, patch: [pelvis, abdomen], reach: 75}
c7: {sigma: 0.079, patch: [thorax, neck, left_clavicle, right_clavicle], reach: 60}
t10: {sigma: 0.079, patch: [thorax, abdomen], reach: 80}
jugular_notch: {sigma: 0.079, patch: [thorax, neck, left_clavicle, right_clavicle], reach: 60}
xiphoid: {sigma: 0.079, patch: [thorax, abdomen], reach: 80}
left_acromion: {sigma: 0.079, patch: [left_upper_arm, left_clavicle, thorax], reach: 65}
left_elbow_lateral: {sigma: 0.072, patch: [left_upper_arm, left_forearm], reach: 45}
left_elbow_medial: {sigma: 0.072, patch: [left_upper_arm, left_forearm], reach: 45}
left_wrist_radial: {sigma: 0.062, patch: [left_radius, left_hand], reach: 35}
left_wrist_ulnar: {sigma: 0.062, patch: [left_radius, left_hand], reach: 35}
left_knuckle_2: {sigma: 0.062, patch: [left_hand], reach: 22}
left_knuckle_5: {sigma: 0.062, patch: [left_hand], reach: 22}
head_top: {sigma: 0.08, patch: [head], reach: 130, under_hair: true}
# Centres on the midline, from which other skeletons take their pelvis, spine, neck and head.
pelvis: {sigma: 0.107, patch: [pelvis, abdomen, left_thigh, right_thigh], reach: 240}
thoracic: {sigma: 0.079, patch: [abdomen, thorax], reach: 220}
cervical: {sigma: 0.079, patch: [thorax, neck, left_clavicle, right_clavicle], reach: 125}
atlas: {sigma: 0.08, patch: [head, neck], reach: 170, under_hair: true}
