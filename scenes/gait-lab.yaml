# A gait laboratory with the two cameras of Wade et al. (2023), placed from the direction of travel.
places:
  - name: gait-lab
    floors:
      - {finish: lino, colours: [5f7890, 8a9096, 6c8a7c, b0a890, 4a5058]}
      - {finish: carpet, colours: [4a566c, 606468]}
      - {finish: tiles, colours: [404246, 989ca0, c8c4bc]}
      - {finish: planks, colours: [d0b080]}
    walls:
      - {finish: paint, colours: [eeeeea, dfe4e8, e8e2d2]}
      - {finish: paint, colours: [eeeeea, 8c9096, any]}
      - {finish: curtain, colours: [46587c, 303238, b8bcc0]}
    margin: [1.3, 3.6]
    height: [3, 4.2]
    furniture:
      {tripod: [1, 4], truss: [1, 3], tracking_camera: [0, 3], desk: [1, 2], office_chair: [1, 2], chair: [0, 2],
       cupboard: [0, 1], lockers: [0, 1], shelving: [1, 2], trolley: [0, 2], couch: [0, 1], parallel_bars: [0, 1],
       flip_chart: [0, 1], running_machine: [0, 1], exercise_bike: [0, 1], mat_pile: [0, 1], step_box: [0, 2],
       ladder: [0, 1], boxes: [0, 2], bag: [0, 2], litter: [0, 2], cable: [1, 3], cone: [0, 2], pillar: [0, 1],
       door: [1, 2], poster: [1, 3], whiteboard: [0, 1], notice_board: [0, 1], screen: [0, 1], conduit: [0, 2],
       extinguisher: [0, 1], bare_window: [0, 2], force_plate: [0, 2], walkway: [0, 1], tape_mark: [0, 5], mat: [0, 1]}
rig:
  - {name: sagittal, azimuth: -90, height: 1.0, field_of_view: 40}
  - {name: frontal, azimuth: 0, height: 1.0, field_of_view: 40}
skirts: false
