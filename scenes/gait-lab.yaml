# A gait laboratory with the two cameras of Wade et al. (2023), placed from the direction of travel.
places:
  - name: gait-lab
    floors:
      - {finish: lino, colours: [5f7890, 8a9096, 6c8a7c, b0a890, 4a5058]}
      - {finish: carpet, colours: [4a566c, 606468]}
    walls:
      - {finish: paint, colours: [eeeeea, dfe4e8, e8e2d2]}
      - {finish: curtain, colours: [46587c, 303238, b8bcc0]}
    margin: [1.5, 4]
    height: [3, 4.2]
    furniture:
      {tripod: [2, 5], desk: [1, 2], chair: [1, 3], cupboard: [1, 3], couch: [0, 1], door: [1, 2], poster: [2, 5],
       window: [0, 2], shelves: [0, 2], force_plate: [1, 2], boxes: [0, 2]}
rig:
  - {name: sagittal, azimuth: -90, height: 1.0, field_of_view: 40}
  - {name: frontal, azimuth: 0, height: 1.0, field_of_view: 40}
skirts: false
