places:
  - name: gym
    floors:
      - {finish: planks, colours: [d8b078, c89860]}
      - {finish: tiles, colours: [404246, 4c5460]}
    walls:
      - {finish: paint, colours: [e8e8e4, 9aa0a6, any]}
      - {finish: brick, colours: [e0ded8, a86850]}
      - {finish: concrete, colours: [b4b2ac]}
    margin: [1.8, 4.5]
    height: [3.2, 5]
    furniture:
      {rack: [1, 3], weight_bench: [1, 2], dumbbell_rack: [0, 2], dumbbell: [0, 4], running_machine: [0, 3],
       exercise_bike: [0, 2], punch_bag: [0, 1], step_box: [0, 3], ball: [1, 3], cone: [0, 4], bag: [0, 2], mat: [0, 3],
       mat_pile: [0, 1], court_lines: [0, 1], wall_bars: [0, 3], bare_window: [1, 4], poster: [1, 3], banner: [0, 2],
       door: [1, 2], lockers: [0, 1], shelving: [0, 1], screen: [0, 2], clock: [0, 1], pillar: [0, 2],
       air_conditioner: [0, 1]}
