# MediaPipe's pose landmark networks (BlazePose GHUM), the default starting model of `synth train`.
package: "@mediapipe/pose@0.5.1675469404"
address: https://storage.googleapis.com/mediapipe-assets/
licence: Apache-2.0 (the MediaPipe pose landmark models by Google, full and heavy)
# `tensors` are numbers in each file's graph.
networks:
  locator:
    file: pose_landmark_full.tflite
    generation: 1661875894245786
    sha256: e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f
    tensors: {landmarks: 336}
  landmarker:
    file: pose_landmark_heavy.tflite
    generation: 1661875897944151
    sha256: 59e42d71bcd44cbdbabc419f0ff76686595fd265419566bd4009ef703ea8e1fe
    tensors: {landmarks: 695, world: 697, presence: 699, heat_maps: 641, early: 430, shallow: 448, decoder: 545}
# The 33 landmarks, in the networks' order.
landmarks: [nose, left_eye_inner, left_eye, left_eye_outer, right_eye_inner, right_eye, right_eye_outer, left_ear, right_ear,
  left_mouth, right_mouth, left_shoulder, right_shoulder, left_elbow, right_elbow, left_wrist, right_wrist, left_pinky,
  right_pinky, left_index, right_index, left_thumb, right_thumb, left_hip, right_hip, left_knee, right_knee, left_ankle,
  right_ankle, left_heel, right_heel, left_toe_tip, right_toe_tip]
# Before training, each of our keypoints is this weighted sum of landmarks. One that is not listed starts at the landmark
# whose name it begins with, such as left_knee for left_knee_lateral, or else at the mean of all.
anchors:
  left_mtp: {left_toe_tip: 0.7, left_heel: 0.3}
  left_small_toe: {left_toe_tip: 0.85, left_heel: 0.15}
  left_metatarsal_1: {left_toe_tip: 0.7, left_heel: 0.3}
  left_metatarsal_5: {left_toe_tip: 0.6, left_heel: 0.4}
  left_tibial_tuberosity: {left_knee: 0.85, left_ankle: 0.15}
  left_fibula_head: {left_knee: 0.85, left_ankle: 0.15}
  left_trochanter: {left_hip: 1.3, right_hip: -0.3}
  left_asis: {left_hip: 0.85, left_shoulder: 0.15}
  left_psis: {left_hip: 0.6, right_hip: 0.2, left_shoulder: 0.1, right_shoulder: 0.1}
  left_acromion: {left_shoulder: 1.08, left_hip: -0.08}
  left_knuckle_2: {left_index: 1}
  left_knuckle_5: {left_pinky: 1}
  c7: {left_shoulder: 0.35, right_shoulder: 0.35, left_ear: 0.15, right_ear: 0.15}
  cervical: {left_shoulder: 0.35, right_shoulder: 0.35, left_ear: 0.15, right_ear: 0.15}
  atlas: {left_shoulder: 0.05, right_shoulder: 0.05, left_ear: 0.45, right_ear: 0.45}
  head_top: {left_shoulder: -0.3, right_shoulder: -0.3, left_ear: 0.8, right_ear: 0.8}
  jugular_notch: {left_shoulder: 0.5, right_shoulder: 0.5}
  t10: {left_shoulder: 0.3, right_shoulder: 0.3, left_hip: 0.2, right_hip: 0.2}
  xiphoid: {left_shoulder: 0.3, right_shoulder: 0.3, left_hip: 0.2, right_hip: 0.2}
  thoracic: {left_shoulder: 0.25, right_shoulder: 0.25, left_hip: 0.25, right_hip: 0.25}
  pelvis: {left_hip: 0.5, right_hip: 0.5}
