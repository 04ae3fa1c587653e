places:
  - name: track
    weight: 0.5
    floors:
      - {finish: track}
    panoramas: [sunrise, city, forest]
    margin: [4, 9]
    furniture: {fence: [3, 8], hoarding: [2, 7], hurdle: [0, 4], bench: [0, 2], tree: [0, 5], lamp_post: [0, 3]}
