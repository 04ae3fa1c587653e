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
      {building: [2, 7], car: [1, 4], lamp_post: [1, 4], bench: [0, 2], bin: [0, 3], sign: [1, 4], tree: [0, 4],
       bollard: [0, 5], garden_wall: [0, 2]}
