# The anatomical keypoints, COCO's 17 first. Each is a joint centre of the skeleton or a landmark on the skin.
#
# sigma: for OKS. COCO's values; for the feet, COCO-WholeBody's heel and big toe.
# patch: the keypoint owns the surface of these segments within `reach` mm of it (on a body 1.7 m tall).
# parent: the keypoint to which a line is drawn.
nose: {sigma: 0.026, patch: [head], reach: 30}
left_eye: {sigma: 0.025, patch: [head], reach: 24, parent: nose}
left_ear: {sigma: 0.035, patch: [head], reach: 42, parent: left_eye}
left_shoulder: {sigma: 0.079, patch: [left_upper_arm, left_clavicle, thorax], reach: 135, parent: right_shoulder}
left_elbow: {sigma: 0.072, patch: [left_upper_arm, left_forearm], reach: 100, parent: left_shoulder}
left_wrist: {sigma: 0.062, patch: [left_forearm, left_radius, left_hand], reach: 75, parent: left_elbow}
left_hip: {sigma: 0.107, patch: [pelvis, abdomen, left_thigh], reach: 210, parent: left_shoulder}
left_knee: {sigma: 0.087, patch: [left_thigh, left_shank], reach: 135, parent: left_hip}
left_ankle: {sigma: 0.089, patch: [left_shank, left_foot], reach: 105, parent: left_knee}
left_mtp: {sigma: 0.068, patch: [left_foot, left_toes], reach: 80, parent: left_heel}
left_heel: {sigma: 0.066, patch: [left_foot, left_shank], reach: 55, parent: left_ankle}
