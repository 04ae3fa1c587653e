# Every place, cameras of every kind, and some of each hard case.
places: [gait-lab, clinic-corridor, gym, living-room, street, park, track, studio]
cameras: {fill: [0.4, 1], frontal: 0.5, level: 0.6}
hard_cases:
  occluder: 0.15
  group: 0.12
  low_light: 0.08
  baggy: 0.15
  unusual_pose: 0.05
  extreme_view: 0.04
