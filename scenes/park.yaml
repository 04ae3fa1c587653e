places:
  - name: park
    weight: 1.2
    floors:
      - {finish: grass, colours: [74884a, 64804a, 8c9050]}
      - {finish: grass, colours: [6c8c44]}
      - {finish: asphalt, colours: [b0a088, 8c8478]}
      - {finish: sand, colours: [d8c49c, b08c64, f0f2f8]}
    panoramas: [forest, sunrise, city]
    margin: [3, 8]
    furniture:
      {tree: [4, 9], conifer: [0, 4], bush: [2, 6], hedge: [0, 3], bench: [0, 3], bin: [0, 2], fence: [0, 4],
       lamp_post: [0, 2], ball: [0, 1], rock: [0, 4], bicycle: [0, 1], bag: [0, 2], parasol: [0, 1], house: [0, 1],
       goal: [0, 1], path: [0, 1]}
