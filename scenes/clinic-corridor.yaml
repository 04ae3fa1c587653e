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
      {door: [6, 10], poster: [5, 9], handrail: [3, 6], chair: [2, 6], trolley: [0, 2], plant: [0, 2], window: [0, 3],
       bin: [0, 2]}
