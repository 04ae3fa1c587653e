# What stands in a place. An item's X runs along the wall behind it, Y points into the room and Z is up, in metres.
#
# at: wall (standing against one), hung (on one), free (anywhere) or flat (lies on the floor, and is walked on).
# hides: it may be put in front of a person on purpose.
# parts: [shape, material, centre x, y, z, size x, y, z]. A shape is box, rod (upright), bar (along X), wheel
#   (along Y), ball or clump. `x2` after a part mirrors it in X, and `x4` in X and Y.
materials:
  wood: {finish: wood, colours: ["c8a070", "8c6040", "5c4030", "e0d0b0"]}
  bark: {finish: concrete, colours: ["5c4c3c", "746858"]}
  paint: {finish: paint, colours: [any]}
  white: {finish: paint, colours: ["f0f0ee", "e0e0dc"]}
  metal: {finish: paint, colours: ["909498", "38383c", "c0c4c8"]}
  dark: {finish: paint, colours: ["262628"]}
  glass: {finish: paint, colours: ["303c48"]}
  cloth: {finish: carpet, colours: [any]}
  cushion: {finish: carpet, colours: [any]}
  card: {finish: paint, colours: ["b89468", any]}
  leaves: {finish: foliage, colours: ["4c7034", "5c7c38", "3c5c34", "7c8838"]}
  masonry: {finish: brick, colours: ["a86850", "b0a898"]}
  facade: {finish: facade, colours: ["d8ccb4", "b87860", "c0c0c0", "e8e0d0", "a8b4bc"]}
  picture: {finish: picture}
  display: {finish: picture, glow: 0.6}
  books: {finish: shelves}
  doors: {finish: cupboard, colours: ["f0f0ec", "c8a878", "8c6848", "a0a8b0"]}
  door: {finish: door, colours: ["f0f0ec", "b88c5c", "7c94b0", "7c5838"]}
  window: {finish: window, glow: 2.5}
  curtain: {finish: curtain, colours: [any]}
  light: {finish: paint, glow: 4}
items:
  chair: {at: free, hides: true, parts: [[box, paint, 0, 0, 0.45, 0.44, 0.44, 0.05], [box, paint, 0, -0.21, 0.74, 0.42, 0.04, 0.28],
    [rod, metal, 0.19, 0.19, 0.22, 0.03, 0.03, 0.44, x4], [rod, metal, 0.19, -0.21, 0.6, 0.03, 0.03, 0.34, x2]]}
  stool: {at: free, parts: [[box, wood, 0, 0, 0.43, 0.36, 0.42, 0.04], [rod, metal, 0.14, 0.17, 0.21, 0.03, 0.03, 0.42, x4]]}
  table: {at: free, hides: true, parts: [[box, wood, 0, 0, 0.72, 1.3, 0.75, 0.04], [box, wood, 0.58, 0.31, 0.35, 0.06, 0.06, 0.7, x4],
    [rod, paint, 0.3, 0.1, 0.85, 0.11, 0.11, 0.22], [box, picture, -0.25, 0, 0.76, 0.3, 0.22, 0.04]]}
  desk: {at: wall, hides: true, parts: [[box, white, 0, 0, 0.73, 1.5, 0.7, 0.04], [box, doors, 0.52, 0, 0.35, 0.42, 0.62, 0.7],
    [box, metal, -0.7, 0, 0.35, 0.04, 0.6, 0.7], [box, dark, -0.1, -0.15, 1.03, 0.58, 0.04, 0.37],
    [box, display, -0.1, -0.125, 1.03, 0.54, 0.01, 0.33], [rod, dark, -0.1, -0.17, 0.8, 0.08, 0.05, 0.12]]}
  sofa: {at: wall, hides: true, parts: [[box, cloth, 0, 0, 0.19, 1.9, 0.85, 0.26], [box, cloth, 0, -0.34, 0.55, 1.9, 0.2, 0.6],
    [box, cloth, 0.43, 0.08, 0.39, 0.82, 0.68, 0.14, x2], [bar, cloth, 0, -0.2, 0.64, 1.7, 0.22, 0.44],
    [box, cloth, 0.95, 0, 0.33, 0.2, 0.87, 0.54, x2], [ball, cushion, 0.6, -0.05, 0.62, 0.45, 0.22, 0.4, x2],
    [rod, dark, 0.9, 0.35, 0.03, 0.05, 0.05, 0.06, x4]]}
  couch: {at: wall, hides: true, parts: [[box, paint, 0, 0, 0.66, 1.9, 0.65, 0.1], [box, metal, 0.8, 0.26, 0.3, 0.05, 0.05, 0.62, x4],
    [ball, white, 0.7, 0, 0.75, 0.35, 0.5, 0.12]]}
  cupboard: {at: wall, parts: [[box, doors, 0, 0, 0.5, 1.3, 0.45, 1], [box, picture, 0.3, -0.1, 1.13, 0.3, 0.1, 0.26],
    [rod, paint, -0.4, 0, 1.14, 0.14, 0.14, 0.28]]}
  shelves: {at: wall, parts: [[box, wood, 0, 0, 0.95, 1.04, 0.34, 1.9], [box, books, 0, 0.17, 0.95, 1, 0.01, 1.86]]}
  boxes: {at: free, hides: true, parts: [[box, card, 0, 0, 0.22, 0.6, 0.45, 0.44], [box, picture, 0.05, 0, 0.6, 0.42, 0.36, 0.32]]}
  trolley: {at: wall, hides: true, parts: [[box, doors, 0, 0, 0.55, 0.7, 0.48, 0.8], [ball, dark, 0.3, 0.19, 0.07, 0.12, 0.12, 0.14, x4]]}
  plant: {at: wall, hides: true, parts: [[rod, paint, 0, 0, 0.18, 0.34, 0.34, 0.36], [rod, bark, 0, 0, 0.55, 0.03, 0.03, 0.5],
    [clump, leaves, 0, 0, 0.98, 0.6, 0.6, 0.85]]}
  lamp: {at: wall, parts: [[rod, metal, 0, 0, 0.75, 0.03, 0.03, 1.5], [rod, metal, 0, 0, 0.015, 0.3, 0.3, 0.03], [rod, light, 0, 0, 1.55, 0.32, 0.32, 0.26]]}
  tripod: {at: free, hides: true, parts: [[rod, dark, 0, 0, 0.95, 0.045, 0.045, 1.9], [box, dark, 0, 0, 0.03, 0.6, 0.05, 0.05],
    [box, dark, 0, 0, 0.03, 0.05, 0.6, 0.05], [box, paint, 0, 0, 1.97, 0.14, 0.2, 0.14]]}
  bin: {at: wall, hides: true, parts: [[rod, paint, 0, 0, 0.38, 0.42, 0.42, 0.76], [rod, dark, 0, 0, 0.78, 0.45, 0.45, 0.05]]}
  rack: {at: wall, hides: true, parts: [[box, metal, 0.55, 0.45, 1.1, 0.07, 0.07, 2.2, x4], [box, metal, 0, 0.45, 2.17, 1.1, 0.06, 0.06, x4],
    [bar, metal, 0, 0.5, 1.35, 2.1, 0.03, 0.03], [bar, paint, 0.82, 0.5, 1.35, 0.12, 0.45, 0.45, x2]]}
  weight_bench: {at: free, hides: true, parts: [[box, dark, 0, 0, 0.44, 1.25, 0.3, 0.08], [box, metal, 0.5, 0, 0.2, 0.06, 0.34, 0.4, x2]]}
  ball: {at: free, hides: true, parts: [[ball, paint, 0, 0, 0.27, 0.55, 0.55, 0.55]]}
  wall_bars: {at: wall, parts: [[box, wood, 0.45, 0, 1.2, 0.05, 0.14, 2.4, x2], [bar, wood, 0, 0, 0.3, 0.9, 0.04, 0.04],
    [bar, wood, 0, 0, 0.7, 0.9, 0.04, 0.04], [bar, wood, 0, 0, 1.1, 0.9, 0.04, 0.04], [bar, wood, 0, 0, 1.5, 0.9, 0.04, 0.04],
    [bar, wood, 0, 0, 1.9, 0.9, 0.04, 0.04], [bar, wood, 0, 0, 2.3, 0.9, 0.04, 0.04]]}
  mat: {at: flat, parts: [[box, cloth, 0, 0, 0, 1.8, 0.9, 0.004]]}
  rug: {at: flat, parts: [[box, picture, 0, 0, 0, 2.4, 1.7, 0.004]]}
  force_plate: {at: flat, parts: [[box, metal, 0, 0, 0, 0.9, 0.6, 0.004]]}
  door: {at: hung, parts: [[box, door, 0, 0, 1.05, 1.02, 0.06, 2.1]]}
  window: {at: hung, parts: [[box, white, 0, 0, 1.55, 1.5, 0.06, 1.3], [box, window, 0, 0.03, 1.55, 1.38, 0.01, 1.18],
    [box, curtain, 0.85, 0.03, 1.3, 0.36, 0.1, 1.95, x2]]}
  poster: {at: hung, parts: [[box, picture, 0, 0, 1.55, 0.65, 0.03, 0.8]]}
  screen: {at: hung, parts: [[box, dark, 0, 0, 1.45, 1.2, 0.06, 0.7], [box, display, 0, 0.03, 1.45, 1.14, 0.01, 0.64]]}
  handrail: {at: wall, parts: [[bar, wood, 0, 0, 0.9, 2, 0.07, 0.1]]}
  building: {at: wall, parts: [[box, facade, 0, 0, 5.25, 9.3, 6, 10.5], [box, masonry, 0, 0.03, 0.3, 9.4, 6.05, 0.6],
    [box, door, -1.2, 3.05, 1.1, 1.1, 0.1, 2.2], [box, picture, 1.8, 3.05, 3.1, 3, 0.12, 0.7]]}
  garden_wall: {at: wall, hides: true, parts: [[box, masonry, 0, 0, 0.4, 2.4, 0.3, 0.8]]}
  car: {at: free, parts: [[box, paint, 0, 0, 0.55, 4, 1.7, 0.5], [bar, paint, 0, 0, 0.72, 4.1, 1.72, 0.45],
    [box, glass, -0.25, 0, 1.12, 2.1, 1.5, 0.46], [box, paint, -0.25, 0, 1.37, 2.15, 1.54, 0.06],
    [box, paint, -0.25, 0, 1.12, 0.12, 1.53, 0.46], [wheel, dark, 1.3, 0.77, 0.32, 0.64, 0.22, 0.64, x4],
    [wheel, metal, 1.3, 0.8, 0.32, 0.38, 0.2, 0.38, x4]]}
  lamp_post: {at: free, hides: true, parts: [[rod, metal, 0, 0, 2.2, 0.12, 0.12, 4.4], [ball, white, 0, 0, 4.5, 0.4, 0.4, 0.4]]}
  sign: {at: free, hides: true, parts: [[rod, metal, 0, 0, 0.5, 0.06, 0.06, 1], [box, picture, 0, 0, 1.2, 0.45, 0.03, 0.5]]}
  bollard: {at: free, hides: true, parts: [[rod, metal, 0, 0, 0.45, 0.16, 0.16, 0.9], [ball, metal, 0, 0, 0.9, 0.16, 0.16, 0.16]]}
  bench: {at: free, hides: true, parts: [[box, wood, 0, 0, 0.44, 1.6, 0.42, 0.05], [box, wood, 0, -0.22, 0.62, 1.6, 0.04, 0.12],
    [box, wood, 0, -0.24, 0.8, 1.6, 0.04, 0.12], [box, dark, 0.65, 0, 0.21, 0.06, 0.42, 0.42, x2], [box, dark, 0.65, -0.27, 0.6, 0.05, 0.04, 0.5, x2]]}
  tree: {at: wall, parts: [[rod, bark, 0, 0, 1.6, 0.3, 0.3, 3.2], [clump, leaves, 0, 0, 4.1, 3.2, 3.2, 3.2]]}
  bush: {at: free, hides: true, parts: [[clump, leaves, 0, 0, 0.38, 1.2, 1.1, 0.9]]}
  fence: {at: wall, hides: true, parts: [[box, metal, 1.2, 0, 0.55, 0.06, 0.06, 1.1, x2], [box, metal, 0.4, 0, 0.55, 0.04, 0.04, 1.1, x2],
    [bar, metal, 0, 0, 1.08, 2.5, 0.05, 0.05], [bar, metal, 0, 0, 0.55, 2.5, 0.04, 0.04]]}
  hoarding: {at: wall, hides: true, parts: [[box, picture, 0, 0, 0.42, 2.2, 0.08, 0.84]]}
  hurdle: {at: free, hides: true, parts: [[box, white, 0, 0, 0.85, 1.15, 0.03, 0.09], [box, paint, 0.55, 0, 0.42, 0.04, 0.04, 0.84, x2],
    [box, paint, 0.55, 0.3, 0.02, 0.04, 0.65, 0.04, x2]]}
  treadmill: {at: flat, parts: [[box, dark, 0, 0, 0, 2.2, 0.7, 0.006], [box, metal, 0, 0.42, 0.01, 2.3, 0.14, 0.03, x4], [box, metal, 1.25, 0, 0.03, 0.3, 0.98, 0.07]]}
  ceiling_light: {at: flat, parts: [[box, light, 0, 0, 0, 1.2, 0.35, 0.06]]}
