places:
  - name: living-room
    weight: 1.4
    floors:
      - {finish: planks, colours: [b88c5c, 8a5c3a, d0b890, 74604c]}
      - {finish: carpet, colours: [b8ac98, 8c8884, any]}
      - {finish: tiles, colours: [d4c8b4, b87c5c]}
    walls:
      - {finish: paint, colours: [f0ece2, e6dcc4, c8d4d8, d8c8b8, c4ccb4, any]}
    margin: [1, 2.8]
    height: [2.4, 2.9]
    furniture:
      {sofa: [0, 1], armchair: [0, 2], kitchen: [0, 1], shelves: [1, 2], table: [1, 2], desk: [0, 1], chair: [1, 3],
       office_chair: [0, 1], cupboard: [1, 2], screen: [0, 1], plant: [1, 3], lamp: [0, 2], radiator: [0, 1],
       painting: [2, 4], poster: [0, 2], wall_shelf: [0, 2], coats: [0, 1], clock: [0, 1], window: [1, 2], door: [1, 2],
       rug: [0, 1], boxes: [0, 1], bag: [0, 2], litter: [0, 2]}
