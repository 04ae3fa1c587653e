places:
  - name: clinic-corridor
    corridor: true
    floors:
      - {finish: lino, colours: [a8b4b0, c8c0a8, 8ca0b4, b4b4b4]}
      - {finish: tiles, colours: [d8d4cc, b8bcc0]}
    walls:
      - {finish: paint, colours: [f0eee6, d6e4dc, dce4f0, f0e6c8]}
    margin: [0.9, 1.8]
    height: [2.5, 2.9]
    furniture:
      {door: [6, 10], poster: [2, 5], painting: [1, 3], notice_board: [1, 3], handrail: [2, 5], chair: [2, 5],
       trolley: [0, 2], wheelchair: [0, 2], couch: [0, 1], lockers: [0, 1], plant: [0, 2], bare_window: [0, 3],
       bin: [0, 2], extinguisher: [0, 2], clock: [0, 1], radiator: [0, 2], banner: [0, 1], walkway: [0, 1],
       pillar: [0, 3]}
