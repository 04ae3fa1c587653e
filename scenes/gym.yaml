places:
  - name: gym
    floors:
      - {finish: planks, colours: [d8b078, c89860]}
      - {finish: tiles, colours: [404246, 4c5460]}
    walls:
      - {finish: paint, colours: [e8e8e4, 9aa0a6, any]}
      - {finish: brick, colours: [e0ded8, a86850]}
      - {finish: concrete, colours: [b4b2ac]}
    margin: [2, 5]
    height: [3.2, 5]
    furniture:
      {rack: [1, 4], weight_bench: [1, 3], ball: [2, 5], mat: [1, 4], wall_bars: [1, 3], window: [2, 6], poster: [2, 5],
       door: [1, 2], boxes: [1, 3], cupboard: [0, 2], screen: [0, 2]}
