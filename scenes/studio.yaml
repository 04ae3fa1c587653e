places:
  - name: studio
    weight: 0.4
    floors:
      - {finish: paint, colours: [e0e0e0, 909090, 484848]}
      - {finish: concrete, colours: [a8a8a4]}
    walls:
      - {finish: paint, colours: [eeeeee, a0a0a0, 404044, any]}
    margin: [2, 4]
    height: [3.5, 5]
    furniture:
      {light_stand: [0, 3], tripod: [0, 1], cable: [0, 2], ladder: [0, 1], tape_mark: [0, 2]}
