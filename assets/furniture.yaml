# What stands in a place. An item's X runs along the wall behind it, Y points into the room and Z is up, in metres.
#
# at: wall (standing against one), hung (on one), high (on one, with Z = 0 at the ceiling), free (anywhere) or flat
#   (lies on the floor, and is walked on).
# hides: it may be put in front of a person on purpose.
# parts, each one of:
#   [shape, material, centre x, y, z, size x, y, z]. A shape is box, block (bevelled), cushion, ball, sheet (upright),
#     patch (level), or one of `turned` or `outlines`.
#   [tube, material, diameter, [x, y, z], [x, y, z], ...]
#   [leaves, material, centre x, y, z, size x, y, z, number of sprays]
#   [things, one of `things`, x, y, z of the shelf's middle, its width, depth, headroom]
#   [item, another item, x, y, z]
# After a part, in order: x2 mirrors it in X, y2 in Y and x4 in both; {row: [n, dx, dy, dz]} repeats it along a line and
#   {ring: n} about the vertical; {turn: [x, y, z]} turns it about its centre by a rotation vector in degrees.

# Profiles of diameter and height, from the top. A point given twice is a hard edge. A bar lies along X; a wheel and a
# tyre turn about Y.
turned:
  rod: &rod [[0, 1], [1, 1], [1, 1], [1, 0], [1, 0], [0, 0]]
  bar: *rod
  wheel: *rod
  tyre: [[0.9, 0.9], [1, 0.5], [0.9, 0.1], [0.86, 0.5], [0.9, 0.9]]
  pot: [[0, 0.9], [0.9, 0.9], [1, 1], [1, 1], [0.68, 0]]
  cone: [[0, 1], [0.15, 1], [1, 0]]
  shade: [[0.6, 1], [1, 0]]
  dome: [[0, 1], [0.55, 0.75], [1, 0]]
  bottle: [[0, 1], [0.4, 0.98], [0.4, 0.8], [1, 0.62], [1, 0]]
  vase: [[0.6, 1], [0.4, 0.75], [1, 0.4], [0.55, 0]]
# Convex side views: x, z and half the width there.
outlines:
  car_body: [[-0.5, -0.3, 0.44], [-0.45, -0.5, 0.48], [0.45, -0.5, 0.48], [0.5, -0.3, 0.42], [0.49, 0.15, 0.42], [0.42, 0.35, 0.46],
    [0.2, 0.5, 0.48], [-0.44, 0.5, 0.47], [-0.495, 0.3, 0.44], [0.38, 0, 0.5], [-0.4, 0, 0.5]]
  cabin: [[-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], [0.2, 0.5, 0.4], [-0.34, 0.5, 0.4]]
  taper: [[-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], [0.38, 0.5, 0.38], [-0.38, 0.5, 0.38]]
  gable: [[-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], [0, 0.5, 0.5]]
# Kinds of small things: shape, the most in a run, and the usual size.
things:
  books: [[box, 9, 0.035, 0.17, 0.23], [box, 5, 0.06, 0.24, 0.29], [box, 1, 0.24, 0.2, 0.1], [vase, 1, 0.12, 0.12, 0.2]]
  stores: [[box, 2, 0.3, 0.3, 0.2], [box, 4, 0.07, 0.26, 0.3], [bottle, 2, 0.09, 0.09, 0.24], [box, 2, 0.16, 0.2, 0.12], [pot, 1, 0.24, 0.24, 0.2]]
  oddments: [[bottle, 1, 0.07, 0.07, 0.24], [pot, 1, 0.09, 0.09, 0.1], [box, 1, 0.22, 0.3, 0.04], [box, 2, 0.14, 0.12, 0.1], [vase, 1, 0.12, 0.12, 0.22]]
  balls: [[ball, 3, 0.24, 0.24, 0.24], [bar, 1, 0.4, 0.14, 0.14], [vase, 2, 0.17, 0.17, 0.24]]
  garments: [[cushion, 2, 0.36, 0.12, 0.7], [cushion, 1, 0.28, 0.14, 0.5]]
materials:
  wood: {finish: wood, colours: ["c8a070", "8c6040", "5c4030", "e0d0b0"], gloss: plastic}
  bark: {finish: bark, colours: ["6c5c4c", "847868"]}
  paint: {colours: [any], gloss: plastic}
  bright: {colours: ["e86820", "e8c830", "c83030", "2858b8"], gloss: plastic}
  enamel: {colours: [any, "c0c4c8", "e8e8e8", "202428"], gloss: glass}
  white: {colours: ["e8e8e6", "d8d8d4"], gloss: plastic}
  line: {finish: concrete, colours: ["ffffff", "ffffff", "f0d040"]}
  tape: {colours: ["e8e8e8", "e0c030", "202020", "c03838", "3060c0"]}
  metal: {colours: ["909498", "38383c", "c0c4c8"], gloss: plastic}
  steel: {colours: ["c8ccd0"], gloss: metal}
  dark: {colours: ["2a2a2c"], gloss: plastic}
  red: {colours: ["b82020"], gloss: plastic}
  glass: {colours: ["202830"], gloss: glass}
  things: {gloss: plastic}
  cloth: {finish: carpet, colours: [any]}
  cushion: {finish: pattern, colours: [any]}
  vinyl: {colours: ["28488c", "303034", "8c2830", "4c7c88", any], gloss: plastic}
  card: {finish: carton, colours: ["c8a478", "c8a478", "e8e4dc", any]}
  leaves: {finish: leaves, colours: ["6c9444", "7c9c48", "58804c", "a0a850"]}
  thicket: {finish: foliage, colours: ["3c5428", "34482c"]}
  masonry: {finish: brick, colours: ["a86850", "b0a898"]}
  stone: {finish: concrete, colours: ["b8b4ac", "908c88"]}
  plaster: {finish: paint, colours: ["e8e6e0", "b8bcc0", any]}
  facade: {finish: facade, colours: ["d8ccb4", "b87860", "c0c0c0", "e8e0d0", "a8b4bc"]}
  shop: {finish: photograph, colours: ["808890"], gloss: glass}
  picture: {finish: picture}
  photograph: {finish: photograph}
  lettering: {finish: lettering}
  notices: {finish: notices}
  whiteboard: {finish: whiteboard, gloss: plastic}
  pattern: {finish: pattern, colours: [any]}
  display: {finish: photograph, glow: 0.7, gloss: glass}
  doors: {finish: cupboard, colours: ["f0f0ec", "c8a878", "8c6848", "a0a8b0", any], gloss: plastic}
  door: {finish: door, colours: ["f0f0ec", "b88c5c", "7c94b0", "7c5838"], gloss: plastic}
  window: {finish: window, glow: 4}
  curtain: {finish: curtain, colours: [any]}
  netting: {finish: netting, colours: ["909898", "305040", "e8e8e8"]}
  light: {glow: 4.5}
items:
  # Homes and offices
  chair: {at: free, hides: true, parts: [[block, paint, 0, 0, 0.45, 0.44, 0.44, 0.04], [block, paint, 0, -0.24, 0.74, 0.42, 0.03, 0.26, {turn: [10, 0, 0]}],
    [tube, metal, 0.025, [0.21, 0.23, 0], [0.19, 0.19, 0.41], [0.19, 0.15, 0.43], [0.19, -0.2, 0.43], x2],
    [tube, metal, 0.025, [0.21, -0.28, 0], [0.19, -0.21, 0.43], [0.19, -0.28, 0.84], x2]]}
  office_chair: {at: free, hides: true, parts: [[cushion, cloth, 0, 0, 0.48, 0.48, 0.48, 0.09], [cushion, cloth, 0, -0.25, 0.83, 0.44, 0.07, 0.5, {turn: [8, 0, 0]}],
    [tube, steel, 0.05, [0, 0, 0.1], [0, 0, 0.45]], [tube, dark, 0.045, [0, 0, 0.12], [0.29, 0, 0.07], [0.3, 0, 0], {ring: 5}],
    [tube, dark, 0.035, [0.22, -0.1, 0.45], [0.28, -0.12, 0.66], [0.28, -0.06, 0.69], [0.28, 0.14, 0.69], x2]]}
  stool: {at: free, parts: [[block, wood, 0, 0, 0.43, 0.36, 0.42, 0.04], [tube, metal, 0.028, [0.16, 0.19, 0], [0.13, 0.16, 0.42], x4]]}
  table: {at: free, hides: true, parts: [[block, wood, 0, 0, 0.72, 1.3, 0.75, 0.04], [box, wood, 0, 0, 0.66, 1.14, 0.6, 0.08],
    [tube, wood, 0.055, [0.6, 0.32, 0], [0.55, 0.28, 0.7], x4], [things, oddments, 0, 0, 0.74, 1.1, 0.6, 0.3]]}
  desk: {at: wall, hides: true, parts: [[block, white, 0, 0, 0.73, 1.5, 0.7, 0.04], [box, doors, 0.52, 0, 0.35, 0.42, 0.62, 0.7],
    [tube, metal, 0.04, [-0.7, 0.3, 0], [-0.7, 0.3, 0.71], y2], [block, dark, -0.2, -0.15, 1.05, 0.58, 0.04, 0.37],
    [sheet, display, -0.2, -0.127, 1.05, 0.54, 1, 0.33], [cone, dark, -0.2, -0.2, 0.85, 0.22, 0.14, 0.2], [box, dark, -0.2, 0.15, 0.76, 0.44, 0.14, 0.02],
    [box, dark, -0.4, -0.1, 0.22, 0.2, 0.42, 0.44], [tube, dark, 0.012, [-0.2, -0.3, 0.72], [-0.1, -0.3, 0.25], [0.05, -0.2, 0.02], [-0.3, -0.3, 0.1]],
    [things, oddments, 0.43, -0.05, 0.75, 0.6, 0.5, 0.3]]}
  sofa: {at: wall, hides: true, parts: [[block, cloth, 0, 0, 0.21, 1.9, 0.82, 0.22], [cushion, cloth, 0, -0.35, 0.5, 1.95, 0.18, 0.62],
    [cushion, cloth, 0.42, 0.08, 0.39, 0.84, 0.72, 0.17, x2], [cushion, cloth, 0.42, -0.22, 0.67, 0.82, 0.2, 0.44, {turn: [12, 0, 0]}, x2],
    [cushion, cloth, 0.94, 0, 0.37, 0.22, 0.87, 0.52, x2], [cushion, cushion, 0.62, -0.04, 0.63, 0.4, 0.12, 0.38, {turn: [25, 10, 20]}, x2],
    [tube, dark, 0.05, [0.9, 0.35, 0], [0.9, 0.35, 0.12], x4]]}
  armchair: {at: free, hides: true, parts: [[cushion, cloth, 0, 0.03, 0.32, 0.62, 0.72, 0.3], [cushion, cloth, 0, -0.3, 0.62, 0.7, 0.18, 0.66, {turn: [10, 0, 0]}],
    [cushion, cloth, 0.36, 0, 0.4, 0.15, 0.72, 0.46, x2], [tube, wood, 0.04, [0.36, 0.32, 0], [0.32, 0.28, 0.2], x4]]}
  cupboard: {at: wall, parts: [[box, doors, 0, 0, 0.53, 1.3, 0.45, 0.9], [box, dark, 0, -0.02, 0.04, 1.24, 0.4, 0.08],
    [block, wood, 0, 0.01, 0.995, 1.34, 0.48, 0.03], [things, oddments, 0, 0, 1.01, 1.25, 0.4, 0.4]]}
  lockers: {at: wall, parts: [[box, doors, 0, 0, 0.95, 1.1, 0.5, 1.9], [things, stores, 0, 0, 1.9, 1, 0.45, 0.25]]}
  kitchen: {at: wall, parts: [[box, doors, 0.55, 0, 0.44, 1.1, 0.58, 0.88, x2], [block, stone, 0, 0.01, 0.9, 2.24, 0.62, 0.04],
    [box, doors, 0.55, -0.13, 1.8, 1.1, 0.32, 0.65, x2], [things, oddments, -0.3, -0.1, 0.92, 1.5, 0.3, 0.4], [block, steel, 1.45, 0.02, 0.9, 0.62, 0.62, 1.8],
    [tube, steel, 0.025, [0.75, -0.22, 0.92], [0.75, -0.22, 1.18], [0.75, -0.12, 1.24], [0.75, -0.03, 1.16]]]}
  shelves: {at: wall, parts: [[box, wood, 0.5, 0, 0.95, 0.03, 0.32, 1.9, x2], [box, wood, 0, -0.15, 0.95, 1, 0.02, 1.9],
    [box, wood, 0, 0, 0.06, 0.98, 0.31, 0.03, {row: [6, 0, 0, 0.365]}], [things, books, 0, 0.02, 0.075, 0.94, 0.26, 0.32], [things, stores, 0, 0.02, 0.44, 0.94, 0.26, 0.32],
    [things, books, 0, 0.02, 0.805, 0.94, 0.26, 0.32], [things, books, 0, 0.02, 1.17, 0.94, 0.26, 0.32], [things, books, 0, 0.02, 1.535, 0.94, 0.26, 0.32]]}
  boxes: {at: free, hides: true, parts: [[box, card, 0, 0, 0.22, 0.6, 0.45, 0.44], [box, card, 0.05, 0, 0.6, 0.42, 0.36, 0.32, {turn: [0, 0, 17]}]]}
  bag: {at: free, parts: [[cushion, cloth, 0, 0, 0.14, 0.55, 0.28, 0.28], [tube, dark, 0.025, [-0.14, 0.08, 0.24], [-0.08, 0.1, 0.38], [0.08, 0.1, 0.38], [0.14, 0.08, 0.24], y2]]}
  litter: {at: free, parts: [[things, stores, 0, 0, 0, 0.9, 0.5, 0.4]]}
  plant: {at: wall, hides: true, parts: [[pot, paint, 0, 0, 0.17, 0.36, 0.36, 0.34], [tube, bark, 0.02, [0, 0, 0.3], [0.04, 0, 0.6], [0.14, 0.04, 1], {ring: 3}],
    [leaves, leaves, 0, 0, 1, 0.75, 0.75, 1.05, 14]]}
  lamp: {at: wall, parts: [[tube, metal, 0.025, [0, 0, 0], [0, 0, 1.5]], [dome, metal, 0, 0, 0.02, 0.3, 0.3, 0.04], [shade, light, 0, 0, 1.55, 0.38, 0.38, 0.26]]}
  bin: {at: wall, hides: true, parts: [[pot, paint, 0, 0, 0.36, 0.44, 0.44, 0.72], [dome, dark, 0, 0, 0.77, 0.46, 0.46, 0.12]]}
  radiator: {at: wall, parts: [[box, white, -0.45, 0, 0.48, 0.05, 0.09, 0.58, {row: [12, 0.08, 0, 0]}], [tube, white, 0.03, [-0.5, 0, 0.22], [0.52, 0, 0.22], [0.55, 0, 0]]]}
  # Laboratories and clinics
  couch: {at: wall, hides: true, parts: [[cushion, vinyl, -0.3, 0, 0.66, 1.3, 0.65, 0.1], [cushion, vinyl, 0.64, 0, 0.77, 0.62, 0.65, 0.1, {turn: [0, -22, 0]}],
    [tube, white, 0.045, [0.75, 0.27, 0], [0.75, 0.27, 0.15], [-0.55, 0.27, 0.62], x4], [box, white, 0, 0.27, 0.15, 1.5, 0.04, 0.05, y2]]}
  trolley: {at: wall, hides: true, parts: [[box, paint, 0, 0, 0.2, 0.7, 0.46, 0.04, {row: [3, 0, 0, 0.33]}], [tube, steel, 0.025, [0.34, 0.22, 0.08], [0.34, 0.22, 0.95], x4],
    [wheel, dark, 0.34, 0.22, 0.045, 0.09, 0.03, 0.09, x4], [things, stores, 0, 0, 0.22, 0.64, 0.4, 0.28], [things, stores, 0, 0, 0.55, 0.64, 0.4, 0.28],
    [things, oddments, 0, 0, 0.88, 0.64, 0.4, 0.3]]}
  shelving: {at: wall, parts: [[box, metal, 0.7, 0.22, 1, 0.035, 0.035, 2, x4], [box, metal, 0, 0, 0.15, 1.4, 0.46, 0.035, {row: [4, 0, 0, 0.55]}],
    [things, stores, 0, 0, 0.17, 1.34, 0.42, 0.5], [things, stores, 0, 0, 0.72, 1.34, 0.42, 0.5], [things, stores, 0, 0, 1.27, 1.34, 0.42, 0.5],
    [things, stores, 0, 0, 1.82, 1.34, 0.42, 0.35]]}
  tracking_camera: {at: high, parts: [[block, dark, 0, 0.05, -0.25, 0.12, 0.14, 0.12], [wheel, paint, 0, 0.13, -0.25, 0.12, 0.03, 0.12], [tube, dark, 0.03, [0, -0.1, -0.1], [0, 0.03, -0.2]]]}
  tripod: {at: free, hides: true, parts: [[tube, dark, 0.028, [0, 0, 1.1], [0.45, 0, 0], {ring: 3}], [tube, dark, 0.014, [0, 0, 0.55], [0.24, 0, 0.5], {ring: 3}],
    [tube, metal, 0.032, [0, 0, 0.5], [0, 0, 1.5]], [item, tracking_camera, 0, 0, 1.8], [tube, dark, 0.01, [0, -0.05, 1.55], [0.06, -0.16, 1], [0.02, -0.12, 0.02], [0.3, -0.4, 0.01]]]}
  truss: {at: high, parts: [[tube, steel, 0.05, [-1.8, 0, -0.1], [1.8, 0, -0.1], {row: [2, 0, 0, -0.25]}],
    [tube, steel, 0.02, [-1.8, 0, -0.1], [-1.6, 0, -0.35], [-1.4, 0, -0.1], {row: [9, 0.4, 0, 0]}], [item, tracking_camera, 1.1, 0.1, -0.25, x2],
    [tube, dark, 0.012, [-1.1, 0.05, -0.5], [-0.6, 0.05, -0.62], [0, 0.05, -0.4], [0.5, 0.05, -0.58], [1.1, 0.05, -0.5]]]}
  light_stand: {at: free, hides: true, parts: [[tube, dark, 0.022, [0, 0, 0.4], [0.42, 0, 0], {ring: 3}], [tube, dark, 0.028, [0, 0, 0.2], [0, 0, 1.8]],
    [taper, dark, 0, 0, 1.9, 0.55, 0.55, 0.25, {turn: [90, 0, 0]}], [sheet, light, 0, 0.13, 1.9, 0.5, 1, 0.5]]}
  parallel_bars: {at: wall, hides: true, parts: [[tube, wood, 0.045, [-1.4, 0.32, 0.92], [1.4, 0.32, 0.92], y2], [tube, steel, 0.045, [1, 0.32, 0], [1, 0.32, 0.9], x4],
    [box, metal, 1, 0, 0.01, 0.14, 0.9, 0.02, x2]]}
  flip_chart: {at: free, parts: [[block, steel, 0, 0, 1.35, 1.24, 0.03, 0.94], [box, whiteboard, 0, 0, 1.35, 1.18, 0.036, 0.88],
    [tube, metal, 0.035, [0.63, 0, 0.06], [0.63, 0, 1.7], x2], [tube, metal, 0.035, [0.63, -0.28, 0], [0.63, -0.24, 0.07], [0.63, 0.24, 0.07], [0.63, 0.28, 0], x2]]}
  wheelchair: {at: free, hides: true, parts: [[tyre, dark, 0, 0.3, 0.3, 0.6, 0.04, 0.6, y2], [tyre, steel, 0, 0.34, 0.3, 0.5, 0.02, 0.5, y2], [box, vinyl, 0.15, 0, 0.5, 0.44, 0.46, 0.04],
    [box, vinyl, -0.09, 0, 0.72, 0.03, 0.46, 0.36], [wheel, dark, 0.42, 0.25, 0.08, 0.16, 0.03, 0.16, y2], [tube, steel, 0.025, [0, 0.28, 0.3], [0, 0.25, 0.48], y2],
    [tube, steel, 0.025, [-0.24, 0.24, 0.92], [-0.11, 0.24, 0.92], [-0.07, 0.24, 0.48], [0.38, 0.24, 0.48], [0.48, 0.22, 0.14], [0.62, 0.2, 0.12], y2]]}
  ladder: {at: free, hides: true, parts: [[tube, steel, 0.04, [0.22, 0.4, 0], [0.22, 0, 1.5], x4], [box, steel, 0, 0.33, 0.28, 0.44, 0.09, 0.025, {row: [5, 0, -0.073, 0.275]}]]}
  cable: {at: free, parts: [[tube, paint, 0.014, [-0.9, 0, 0.01], [-0.6, 0.15, 0.01], [-0.2, 0.05, 0.01], [0, -0.2, 0.01], [0.25, -0.2, 0.01], [0.3, 0.05, 0.01],
    [0.05, 0.15, 0.02], [-0.05, -0.05, 0.02], [0.3, -0.1, 0.02], [0.8, 0.1, 0.01]], [box, white, 0.9, 0.1, 0.02, 0.28, 0.06, 0.04]]}
  pillar: {at: wall, parts: [[block, plaster, 0, 0, 7, 0.4, 0.35, 14]]}
  handrail: {at: wall, parts: [[tube, wood, 0.05, [-1, -0.04, 0.9], [-0.95, 0.04, 0.9], [0.95, 0.04, 0.9], [1, -0.04, 0.9]]]}
  # Gyms
  rack: {at: wall, hides: true, parts: [[box, metal, 0.55, 0.45, 1.1, 0.07, 0.07, 2.2, x4], [box, metal, 0, 0.45, 2.17, 1.1, 0.06, 0.06, y2], [box, metal, 0.55, 0, 0.6, 0.05, 0.9, 0.05, x2],
    [tube, steel, 0.03, [-1.05, 0.52, 1.35], [1.05, 0.52, 1.35]], [bar, paint, 0.76, 0.52, 1.35, 0.07, 0.45, 0.45, x2], [bar, dark, 0.84, 0.52, 1.35, 0.05, 0.32, 0.32, x2]]}
  weight_bench: {at: free, hides: true, parts: [[cushion, vinyl, -0.4, 0, 0.44, 0.42, 0.3, 0.08], [cushion, vinyl, 0.18, 0, 0.62, 0.82, 0.3, 0.08, {turn: [0, -28, 0]}],
    [tube, metal, 0.06, [-0.55, 0, 0.03], [-0.42, 0, 0.37], [0.3, 0, 0.33], [0.55, 0, 0.03]], [tube, metal, 0.04, [0.25, 0, 0.33], [0.3, 0, 0.65]], [box, metal, 0.55, 0, 0.03, 0.06, 0.45, 0.06, x2]]}
  dumbbell: {at: free, parts: [[tube, steel, 0.03, [0, -0.1, 0.06], [0, 0.1, 0.06]], [wheel, dark, 0, 0.11, 0.06, 0.12, 0.08, 0.12, y2]]}
  dumbbell_rack: {at: wall, hides: true, parts: [[tube, metal, 0.05, [0.7, -0.25, 0], [0.7, -0.1, 0.74], [0.7, 0.1, 0.74], [0.7, 0.25, 0], x2],
    [box, metal, 0, 0, 0.3, 1.4, 0.26, 0.04, {row: [2, 0, 0, 0.43]}], [item, dumbbell, -0.54, 0, 0.75, {row: [6, 0.215, 0, 0]}], [things, balls, 0, 0, 0.32, 1.3, 0.3, 0.3]]}
  running_machine: {at: wall, hides: true, parts: [[block, metal, 0, 0, 0.1, 0.8, 1.8, 0.16], [patch, dark, 0, 0.1, 0.183, 0.55, 1.5, 1], [cushion, dark, 0, -0.75, 0.18, 0.8, 0.35, 0.22],
    [tube, metal, 0.06, [0.38, -0.75, 0.1], [0.38, -0.6, 1.1], [0.38, -0.5, 1.12], [0.38, -0.05, 1.02], x2], [block, dark, 0, -0.65, 1.28, 0.76, 0.08, 0.36, {turn: [30, 0, 0]}]]}
  exercise_bike: {at: free, hides: true, parts: [[wheel, paint, 0.3, 0, 0.3, 0.48, 0.1, 0.48], [tube, metal, 0.06, [-0.45, 0, 0.04], [-0.1, 0, 0.3], [-0.28, 0, 0.9]],
    [tube, metal, 0.06, [-0.1, 0, 0.3], [0.36, 0, 0.7], [0.32, 0, 1.05]], [box, dark, 0.45, 0, 0.03, 0.07, 0.5, 0.06, x2], [ball, dark, -0.28, 0, 0.93, 0.28, 0.2, 0.08],
    [tube, dark, 0.03, [0.32, 0, 1.05], [0.34, 0.22, 1.06], [0.55, 0.18, 1.16], y2]]}
  punch_bag: {at: wall, parts: [[cushion, vinyl, 0, 0.25, 1.25, 0.35, 0.35, 1.1], [tube, metal, 0.04, [0, 0.25, 1.8], [0, 0.25, 2.15], [0, -0.3, 2.2], [0, -0.3, 0]]]}
  step_box: {at: free, hides: true, parts: [[taper, wood, 0, 0, 0.23, 0.62, 0.52, 0.46], [block, dark, 0, 0, 0.47, 0.48, 0.4, 0.02]]}
  mat_pile: {at: wall, parts: [[block, vinyl, 0, 0, 0.06, 1.9, 1, 0.115, {row: [3, 0.04, 0.02, 0.12]}]]}
  ball: {at: free, hides: true, parts: [[ball, paint, 0, 0, 0.27, 0.55, 0.55, 0.55]]}
  wall_bars: {at: wall, parts: [[box, wood, 0.45, 0, 1.2, 0.05, 0.14, 2.4, x2], [tube, wood, 0.035, [-0.45, 0, 0.2], [0.45, 0, 0.2], {row: [13, 0, 0, 0.175]}]]}
  cone: {at: free, parts: [[cone, bright, 0, 0, 0.24, 0.22, 0.22, 0.44], [box, bright, 0, 0, 0.012, 0.3, 0.3, 0.024]]}
  # On the floor
  mat: {at: flat, parts: [[box, vinyl, 0, 0, 0, 1.8, 0.9, 0.004]]}
  rug: {at: flat, parts: [[box, pattern, 0, 0, 0, 2.4, 1.7, 0.004]]}
  force_plate: {at: flat, parts: [[box, dark, 0, 0, 0, 0.93, 1.25, 0.002], [box, metal, 0, 0.305, 0, 0.9, 0.6, 0.004, y2]]}
  tape_mark: {at: flat, parts: [[patch, tape, 0, 0, 0.001, 0.26, 0.045, 1], [patch, tape, 0, 0, 0.0015, 0.045, 0.26, 1]]}
  walkway: {at: flat, parts: [[patch, tape, 0, 0.55, 0.001, 8, 0.05, 1, y2], [patch, tape, -3, 0, 0.001, 0.04, 1.05, 1, {row: [4, 2, 0, 0]}]]}
  court_lines: {at: flat, parts: [[patch, line, 0, 2.2, 0.001, 18, 0.06, 1, y2], [patch, line, 0, 4.5, 0.001, 18, 0.06, 1, y2], [patch, line, -9, 0, 0.0015, 0.06, 9, 1, {row: [5, 4.5, 0, 0]}],
    [patch, tape, 1.8, 0, 0.002, 0.06, 0.24, 1, {ring: 48}]]}
  road_lines: {at: flat, parts: [[patch, line, -14, 0, 0.001, 2, 0.12, 1, {row: [8, 4, 0, 0]}], [patch, line, 0, 3.2, 0.001, 40, 0.12, 1, y2], [patch, line, 4, -2.4, 0.0015, 2.5, 0.45, 1, {row: [6, 0, 0.95, 0]}]]}
  path: {at: flat, parts: [[patch, stone, 0, 0, 0.002, 60, 2.2, 1]]}
  manhole: {at: flat, parts: [[rod, metal, 0, 0, 0, 0.65, 0.65, 0.004]]}
  treadmill: {at: flat, parts: [[box, dark, 0, 0, 0, 2.2, 0.7, 0.006], [box, metal, 0, 0.42, 0.01, 2.3, 0.14, 0.03, y2], [box, metal, 1.25, 0, 0.03, 0.3, 0.98, 0.07]]}
  # On walls and ceilings
  door: {at: hung, parts: [[box, door, 0, 0, 1.03, 0.92, 0.04, 2.06], [box, white, 0.49, 0.01, 1.05, 0.07, 0.06, 2.1, x2], [box, white, 0, 0.01, 2.1, 1.05, 0.062, 0.07],
    [tube, steel, 0.02, [-0.37, 0.02, 1.02], [-0.37, 0.07, 1.02], [-0.24, 0.07, 1.02]], [box, white, -0.68, 0, 1.15, 0.08, 0.03, 0.08]]}
  bare_window: {at: hung, parts: [[sheet, window, 0, 0, 1.55, 1.4, 1, 1.2], [box, metal, -0.7, 0, 1.55, 0.05, 0.07, 1.25, {row: [3, 0.7, 0, 0]}],
    [box, metal, 0, 0, 0.95, 1.44, 0.066, 0.05, {row: [2, 0, 0, 1.2]}], [box, white, 0, 0.03, 0.91, 1.56, 0.13, 0.03]]}
  window: {at: hung, parts: [[item, bare_window, 0, 0, 0], [tube, metal, 0.025, [-1.05, 0.08, 2.22], [1.05, 0.08, 2.22]],
    [tube, curtain, 0.09, [0.68, 0.08, 2.2], [0.72, 0.08, 0.25], {row: [5, 0.07, 0, 0]}, x2]]}
  poster: {at: hung, parts: [[box, picture, 0, 0, 1.55, 0.65, 0.01, 0.85]]}
  painting: {at: hung, parts: [[block, wood, 0, 0, 1.6, 0.8, 0.04, 0.6], [sheet, white, 0, 0.022, 1.6, 0.73, 1, 0.53], [sheet, photograph, 0, 0.025, 1.6, 0.62, 1, 0.43]]}
  banner: {at: hung, parts: [[box, lettering, 0, 0, 1.9, 1.7, 0.01, 0.5]]}
  notice_board: {at: hung, parts: [[box, metal, 0, 0, 1.5, 1.24, 0.03, 0.94], [sheet, notices, 0, 0.018, 1.5, 1.18, 1, 0.88]]}
  whiteboard: {at: hung, parts: [[box, steel, 0, 0, 1.45, 1.64, 0.03, 1.04], [sheet, whiteboard, 0, 0.018, 1.45, 1.6, 1, 1]]}
  screen: {at: hung, parts: [[block, dark, 0, 0, 1.45, 1.2, 0.06, 0.7], [sheet, display, 0, 0.033, 1.45, 1.15, 1, 0.65], [tube, dark, 0.012, [0.1, 0, 1.1], [0.16, 0, 0.6], [0.1, 0, 0.3]]]}
  wall_shelf: {at: hung, parts: [[box, wood, 0, 0, 1.3, 1.1, 0.22, 0.03, {row: [2, 0, 0, 0.4]}], [things, oddments, 0, 0, 1.315, 1.05, 0.2, 0.3], [things, books, 0, 0, 1.715, 1.05, 0.2, 0.3]]}
  coats: {at: hung, parts: [[box, wood, 0, -0.05, 1.62, 1.1, 0.03, 0.1], [things, garments, 0, 0, 0.92, 1.1, 0.14, 0.72]]}
  clock: {at: hung, parts: [[wheel, dark, 0, 0, 2, 0.32, 0.04, 0.32], [wheel, white, 0, 0.005, 2, 0.28, 0.04, 0.28], [tube, dark, 0.014, [0.06, 0.03, 2.05], [0, 0.03, 2], [-0.08, 0.03, 2.08]]]}
  extinguisher: {at: hung, parts: [[bottle, red, 0, 0, 0.85, 0.16, 0.16, 0.52], [tube, dark, 0.022, [-0.06, 0, 1.14], [0.08, 0, 1.1], [0.11, 0, 0.75]], [sheet, lettering, 0, -0.07, 1.45, 0.2, 1, 0.2]]}
  conduit: {at: hung, parts: [[box, white, 0, 0, 7.2, 0.05, 0.03, 14], [block, white, 0, 0, 0.35, 0.2, 0.05, 0.1], [block, metal, 0, 0.02, 1.5, 0.3, 0.1, 0.4]]}
  air_conditioner: {at: high, parts: [[cushion, white, 0, 0, -0.22, 0.9, 0.22, 0.3], [box, dark, 0, 0.09, -0.32, 0.7, 0.04, 0.025]]}
  ceiling_light: {at: flat, parts: [[box, white, 0, 0, 0, 1.24, 0.42, 0.05], [patch, light, 0, 0, -0.03, 1.16, 0.34, 1]]}
  strip_light: {at: flat, parts: [[box, metal, 0, 0, -0.03, 1.5, 0.16, 0.06], [tube, light, 0.04, [-0.72, 0.04, -0.08], [0.72, 0.04, -0.08], y2]]}
  round_light: {at: flat, parts: [[rod, light, 0, 0, -0.02, 0.3, 0.3, 0.05]]}
  # Outdoors
  building: {at: wall, parts: [[box, facade, 0, 0, 7, 9.33, 6, 7], [box, masonry, 0, 0, 1.75, 9.3, 5.96, 3.5], [box, stone, 0, 0, 3.5, 9.5, 6.25, 0.2, {row: [3, 0, 0, 3.5]}],
    [box, stone, 0, 3.7, 0.05, 9.8, 1.6, 0.1], [box, door, -3.3, 3, 1.2, 1.1, 0.1, 2.2], [sheet, shop, -0.7, 3, 1.55, 2.9, 1, 1.9, {row: [2, 3, 0, 0]}],
    [box, paint, -2.2, 3, 1.5, 0.1, 0.12, 2.1, {row: [5, 1.5, 0, 0]}], [box, paint, 0.8, 3, 0.55, 6.1, 0.14, 0.12], [box, lettering, 0.8, 3.03, 3.05, 4, 0.12, 0.6],
    [box, curtain, 0.8, 3.45, 2.55, 6.2, 1, 0.04, {turn: [-22, 0, 0]}], [tube, metal, 0.1, [4.4, 3.06, 0], [4.4, 3.06, 10.4]]]}
  house: {at: wall, parts: [[box, facade, 0, 0, 3.3, 7, 6, 6.6], [gable, stone, 0, 0, 7.7, 7.8, 6.5, 2.2], [box, door, 0, 3, 1.1, 1.1, 0.1, 2.2], [box, stone, 0, 3.3, 0.08, 1.6, 0.7, 0.16]]}
  garden_wall: {at: wall, hides: true, parts: [[box, masonry, 0, 0, 0.38, 2.4, 0.3, 0.76], [block, stone, 0, 0, 0.78, 2.46, 0.36, 0.05]]}
  car: {at: free, parts: [[car_body, enamel, 0, 0, 0.58, 4.2, 1.76, 0.72], [cabin, glass, -0.35, 0, 1.17, 2.7, 1.6, 0.48], [cushion, enamel, -0.54, 0, 1.41, 1.56, 1.34, 0.07],
    [tube, enamel, 0.08, [1, 0.78, 0.92], [0.19, 0.63, 1.4], [-1.27, 0.63, 1.4], [-1.7, 0.78, 0.92], y2], [tube, dark, 0.09, [-0.45, 0.78, 0.93], [-0.5, 0.62, 1.4], y2],
    [wheel, dark, 1.3, 0.77, 0.33, 0.68, 0.24, 0.68, x4], [wheel, steel, 1.3, 0.8, 0.33, 0.42, 0.2, 0.42, x4], [block, white, 2, 0.56, 0.66, 0.14, 0.34, 0.12, y2],
    [block, red, -2.03, 0.58, 0.76, 0.12, 0.34, 0.13, y2], [box, dark, 2.07, 0, 0.48, 0.06, 0.9, 0.2], [box, lettering, 2.1, 0, 0.45, 0.03, 0.5, 0.11, x2], [block, enamel, 0.75, 0.92, 1, 0.08, 0.16, 0.1, y2]]}
  bicycle: {at: free, hides: true, parts: [[tyre, dark, 0.53, 0, 0.34, 0.68, 0.04, 0.68, x2], [tube, paint, 0.035, [-0.53, 0, 0.34], [-0.1, 0, 0.3], [0.38, 0, 0.78], [-0.24, 0, 0.76], [-0.53, 0, 0.34]],
    [tube, paint, 0.035, [-0.1, 0, 0.3], [-0.28, 0, 0.92]], [tube, steel, 0.03, [0.53, 0, 0.34], [0.33, 0, 0.98]], [tube, dark, 0.03, [0.3, -0.28, 1], [0.3, 0.28, 1]], [block, dark, -0.29, 0, 0.94, 0.26, 0.14, 0.05]]}
  lamp_post: {at: free, hides: true, parts: [[tube, metal, 0.1, [0, 0, 0], [0, 0, 4.2], [0.1, 0, 4.6], [0.5, 0, 4.75]], [bottle, metal, 0, 0, 0.5, 0.2, 0.2, 1], [dome, white, 0.6, 0, 4.72, 0.55, 0.3, 0.14]]}
  sign: {at: free, hides: true, parts: [[tube, steel, 0.055, [0, 0, 0], [0, 0, 1]], [box, lettering, 0, 0, 1.2, 0.5, 0.03, 0.45]]}
  road_sign: {at: free, parts: [[tube, steel, 0.06, [0, 0, 0], [0, 0, 2.7]], [wheel, bright, 0, 0.04, 2.5, 0.55, 0.02, 0.55], [wheel, white, 0, 0.045, 2.5, 0.38, 0.02, 0.38], [box, lettering, 0, 0.04, 2.02, 0.55, 0.02, 0.3]]}
  bollard: {at: free, hides: true, parts: [[rod, metal, 0, 0, 0.43, 0.14, 0.14, 0.86], [dome, metal, 0, 0, 0.89, 0.17, 0.17, 0.07], [rod, white, 0, 0, 0.72, 0.146, 0.146, 0.06]]}
  bench: {at: free, hides: true, parts: [[box, wood, 0, -0.15, 0.44, 1.6, 0.08, 0.035, {row: [4, 0, 0.1, 0]}], [box, wood, 0, -0.23, 0.58, 1.6, 0.03, 0.08, {row: [3, 0, -0.02, 0.11]}],
    [tube, dark, 0.045, [0.7, 0.22, 0], [0.7, 0.19, 0.6], [0.7, 0.1, 0.64], [0.7, -0.26, 0.62], x2], [tube, dark, 0.045, [0.7, -0.3, 0], [0.7, -0.22, 0.42], [0.7, -0.31, 0.85], x2]]}
  parasol: {at: free, parts: [[dome, curtain, 0, 0, 2.25, 2.2, 2.2, 0.4], [tube, white, 0.04, [0, 0, 0], [0, 0, 2.3]], [rod, white, 0, 0, 0.72, 0.8, 0.8, 0.03], [item, chair, 0, -0.7, 0, {ring: 3}]]}
  tree: {at: wall, parts: [[tube, bark, 0.32, [0, 0, 0], [0.04, 0, 1.2], [-0.03, 0.05, 2.4]], [tube, bark, 0.15, [0, 0, 2], [0.45, 0.1, 2.9], [1.1, 0, 3.7], {ring: 4}],
    [leaves, leaves, 1.1, 0, 3.9, 2.8, 2.8, 2.4, 14, {ring: 3}], [leaves, leaves, 0, 0, 5.2, 3.2, 3.2, 2.8, 16], [ball, thicket, 0, 0, 4.5, 2.2, 2.2, 2]]}
  conifer: {at: wall, parts: [[tube, bark, 0.22, [0, 0, 0], [0, 0, 1.5]], [cone, thicket, 0, 0, 3.2, 1.9, 1.9, 4.6], [leaves, leaves, 0, 0, 1.7, 3.2, 3.2, 1.8, 22],
    [leaves, leaves, 0, 0, 3.1, 2.3, 2.3, 2.2, 16], [leaves, leaves, 0, 0, 4.7, 1.3, 1.3, 2.6, 12]]}
  bush: {at: free, hides: true, parts: [[ball, thicket, 0, 0, 0.3, 0.75, 0.7, 0.65], [leaves, leaves, 0, 0, 0.42, 1.3, 1.2, 1, 26]]}
  hedge: {at: wall, parts: [[cushion, thicket, 0, 0, 0.5, 3.4, 0.6, 1.2], [leaves, leaves, -1.35, 0, 0.7, 1.4, 1.2, 1.7, 20, {row: [4, 0.9, 0, 0]}]]}
  rock: {at: free, parts: [[cabin, stone, 0, 0, 0.12, 0.8, 0.6, 0.45, {turn: [14, 10, 0]}], [taper, stone, 0.35, 0.2, 0.06, 0.5, 0.45, 0.3, {turn: [-12, 15, 40]}]]}
  fence: {at: wall, hides: true, parts: [[box, metal, 1.2, 0, 0.55, 0.06, 0.06, 1.1, x2], [box, metal, -1.05, 0, 0.58, 0.02, 0.02, 0.9, {row: [15, 0.15, 0, 0]}],
    [box, metal, 0, 0, 0.14, 2.4, 0.035, 0.035, {row: [2, 0, 0, 0.9]}]]}
  wire_fence: {at: wall, parts: [[sheet, netting, 0, 0, 1.25, 6, 1, 2.5], [tube, metal, 0.06, [-3, 0, 0], [-3, 0, 2.55], {row: [3, 3, 0, 0]}], [tube, metal, 0.04, [-3, 0, 2.5], [3, 0, 2.5]]]}
  goal: {at: wall, parts: [[tube, white, 0.09, [-2.4, 0.6, 0], [-2.4, 0.6, 1.95], [-2.33, 0.6, 2], [2.33, 0.6, 2], [2.4, 0.6, 1.95], [2.4, 0.6, 0]],
    [sheet, netting, 0, 0, 1, 4.8, 1, 2.3, {turn: [-31, 0, 0]}]]}
  stand: {at: wall, parts: [[box, stone, 0, 1.6, -0.8, 7, 0.8, 2.4, {row: [5, 0, -0.8, 0.42]}], [box, bright, -3.1, 1.45, 0.58, 0.42, 0.3, 0.36, {row: [12, 0.56, 0, 0]}, {row: [5, 0, -0.8, 0.42]}],
    [tube, steel, 0.05, [3.45, 2, 0], [3.45, 2, 1.3], [3.45, -2, 3.1], [3.45, -2, 0], x2]]}
  hoarding: {at: wall, hides: true, parts: [[box, lettering, 0, 0, 0.42, 2.2, 0.08, 0.84]]}
  hurdle: {at: free, hides: true, parts: [[box, white, 0, 0, 0.85, 1.15, 0.03, 0.09], [tube, paint, 0.04, [0.55, 0, 0.84], [0.55, 0, 0.05], [0.55, 0.05, 0.02], [0.55, 0.65, 0.02], x2]]}
