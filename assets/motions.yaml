# Simulated motions, for the demo and for tests of the fit. Each curve lists degrees at even steps through one
# cycle. They were written to look like the movement, and come from no recording.
#
# `lag` is how far through the cycle the right side is when the left begins. `flight` lifts the body, in metres.
walk:
  seconds: 1.1
  cycles: 3
  lag: 0.5
  curves:
    hip_flexion: [25, 22, 12, 1, -8, -14, -8, 10, 23, 27]
    hip_abduction: [0, -4, -4, -2, -2, -1, 3, 4, 2, 1]
    knee_flexion: [4, 16, 15, 8, 5, 10, 34, 60, 50, 16]
    ankle_flexion: [0, -4, 4, 8, 11, 9, -12, -11, -1, 1]
    shoulder_flexion: [-20, -17, -9, 1, 9, 12, 8, -1, -10, -17]
    shoulder_abduction: [9]
    elbow_flexion: [18, 18, 21, 28, 37, 42, 37, 28, 22, 19]
    pelvis_turn: [-5, 0, 5, 0]
    pelvis_roll: [0, 3, 0, -3]
    trunk_turn: [9, 0, -9, 0]
    trunk_flexion: [2]
run:
  seconds: 0.72
  cycles: 3
  lag: 0.5
  flight: 0.04
  curves:
    hip_flexion: [33, 30, 14, -6, -13, -4, 15, 36, 47, 41]
    hip_abduction: [-3, -6, -3, 1, 3, 3, 2, 1, 0, -1]
    knee_flexion: [18, 40, 36, 18, 24, 60, 92, 92, 58, 20]
    ankle_flexion: [3, 17, 20, -4, -22, -17, -8, 0, 4, 3]
    shoulder_flexion: [-42, -34, -16, 4, 16, 14, 0, -18, -34, -44]
    shoulder_abduction: [16]
    elbow_flexion: [80, 82, 90, 102, 112, 110, 100, 90, 83, 80]
    pelvis_tilt: [6]
    pelvis_turn: [-4, 0, 4, 0]
    trunk_turn: [14, 0, -14, 0]
    trunk_flexion: [5]
squat:
  seconds: 2.8
  cycles: 1
  lag: 0
  curves:
    hip_flexion: [2, 25, 75, 106, 75, 25]
    hip_abduction: [6, 7, 11, 14, 11, 7]
    knee_flexion: [3, 30, 80, 108, 80, 30]
    ankle_flexion: [1, 12, 25, 30, 25, 12]
    pelvis_tilt: [0, 7, 20, 28, 20, 7]
    trunk_flexion: [0, 4, 10, 12, 10, 4]
    head_flexion: [0, -6, -18, -24, -18, -6]
    shoulder_flexion: [5, 40, 100, 122, 100, 40]
    shoulder_abduction: [10]
    elbow_flexion: [15, 20, 20, 15, 20, 20]
reach:
  seconds: 4
  cycles: 1
  lag: 0.5
  curves:
    hip_flexion: [2, 2, 14, 3]
    hip_abduction: [5]
    knee_flexion: [4, 4, 12, 5]
    ankle_flexion: [2]
    shoulder_flexion: [5, 60, 145, 120, 20, 0, 25, 10]
    shoulder_abduction: [10, 15, 20, 45, 40, 15, 10, 10]
    elbow_flexion: [20, 75, 15, 25, 60, 25, 40, 25]
    trunk_turn: [0, -22, 0, 22]
    trunk_flexion: [2, -4, 12, 3, 2, -4, 12, 3]
    head_flexion: [0, -18, 0, -18]
