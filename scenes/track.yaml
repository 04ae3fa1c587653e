places:
  - name: track
    weight: 0.9
    floors:
      - {finish: track}
      - {finish: grass, colours: [648844, 74904c]}
      - {finish: asphalt, colours: [4c6c98, 588068, b87050]}
    panoramas: [sunrise, city, forest]
    margin: [4, 9]
    furniture:
      {fence: [1, 5], wire_fence: [0, 3], hoarding: [2, 7], stand: [0, 2], goal: [0, 1], hurdle: [0, 3], cone: [0, 5],
       bag: [0, 3], bench: [0, 2], tree: [1, 6], lamp_post: [0, 3], court_lines: [0, 1]}
