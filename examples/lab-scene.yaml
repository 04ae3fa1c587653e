places:
  - clinic-corridor                 # a preset's places, by name
  - name: our-lab                   # or your own; scenes/ has more to copy
    floors: [{finish: lino, colours: ["5f7890"]}]
    walls: [{finish: paint, colours: ["eeeeea", any]}]
    furniture: {desk: [1, 2], chair: [0, 3], door: [1, 1]}   # fewest and most of each

rig:                                # placed from the direction of travel: 0 is ahead, -90 on the walker's right
  - {name: right, azimuth: -90, height: 1.0}
  - {name: behind, azimuth: 180, height: 2.2, field_of_view: 60}

calibration:                        # OpenCV's model, from the coordinates of the recordings to the camera's
  - name: wall
    size: [1280, 720]
    K: [[1100, 0, 639.5], [0, 1100, 359.5], [0, 0, 1]]
    R: [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    t: [-1500, 1000, 5000]
    units: mm
    distortion: [-0.12, 0.03, 0, 0, 0]

skirts: false
