places:
  - name: park
    weight: 1.2
    floors:
      - {finish: grass, colours: [74904a, 64884a, 8c9450]}
      - {finish: grass, colours: [6c8c44]}
      - {finish: asphalt, colours: [b0a088, 8c8478]}
    panoramas: [forest, sunrise, city]
    margin: [3, 8]
    furniture: {tree: [3, 9], bush: [3, 8], bench: [0, 3], bin: [0, 2], fence: [0, 4], lamp_post: [0, 2], ball: [0, 1]}
