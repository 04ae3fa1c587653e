places:
  - name: street
    weight: 1.3
    floors:
      - {finish: paving, colours: [b0aca4, a89484, 8c8c90]}
      - {finish: asphalt, colours: [68686c, 808080]}
      - {finish: concrete, colours: [b0aea8]}
    panoramas: [city, sunset, sunrise]
    margin: [3, 8]
    furniture:
      {building: [2, 5], house: [0, 2], car: [1, 4], bicycle: [0, 3], lamp_post: [1, 3], bench: [0, 2], bin: [0, 3],
       sign: [0, 2], road_sign: [0, 3], tree: [1, 4], bush: [0, 2], parasol: [0, 2], bollard: [0, 5], cone: [0, 2],
       garden_wall: [0, 2], fence: [0, 2], road_lines: [0, 1], manhole: [0, 2]}
