# What people look like. `chance` is a relative weight: one number, or one each for men and women. A row with `ages`
# is drawn only between those ages, in years. Lengths are in metres on a body 1.7 m tall.

# Rounded medians of stature (m) and body mass index at each age, and how common the age is in the images.
growth:
  age: [3, 6, 9, 12, 14, 16, 20, 35, 60, 95]
  stature: [0.95, 1.15, 1.33, 1.5, 1.62, 1.68, 1.7, 1.7, 1.69, 1.62]
  bmi: [15.8, 15.4, 16.3, 18, 19.3, 20.5, 22.3, 24, 25, 23.5]
  chance: [0.3, 0.3, 0.3, 0.3, 0.3, 0.6, 2.4, 1.4, 0.35, 0.05]

# From tone 1, the lightest, to tone 10. All are equally likely.
skin_tones: ["e6c2ae", "dfb6a0", "d6aa90", "cb9e80", "bc8e6e", "a8795a", "916448", "7a503a", "624030", "4c3228"]
dark_hair: ["1c1816", "241c18", "34261c", "1c1816", "241c18", "2c221c", "40281c"]
light_hair: ["241c18", "3c2a1e", "5c4028", "86643e", "b09466", "74401f", "34261c", "4c3422", "68503a"]
eyes: ["4a2c18", "30200f", "587084", "586440"]

# comb: `parted` falls from a parting, `whorl` spreads from the crown, `back` is combed to the nape or to a tie, and
#   `out` stands away from the scalp. With no comb, the hair is only painted on the scalp.
# volume: how far the hair stands off the scalp. locks, width: how many there are, and how wide each is.
# length: of a lock; or ends: the height above the eyes at which they are cut. fringe: the share who have one.
# wave: how far a lock strays from its line. curly: it takes the texture of curls. round: locks are cords.
# tie: a `bun`, a `tail` or two `tails`. crown: false if the top of the head is bald. hat: false if none fits over it.
hair_styles:
  bald: {chance: [0.6, 0], ages: [25, 99]}
  balding: {chance: [2, 0], ages: [42, 99], comb: whorl, volume: 0.005, locks: 300, width: 0.005, length: 0.028, crown: false}
  cropped: {chance: [2.2, 0.15]}
  short: {chance: [4, 0.5], comb: whorl, volume: 0.011, locks: 640, width: 0.008, length: 0.048, wave: 0.002}
  side-parted: {chance: [2.5, 0.5], comb: parted, volume: 0.013, locks: 560, width: 0.009, length: 0.065, wave: 0.002}
  swept-back: {chance: [1.5, 0.2], ages: [14, 99], comb: back, volume: 0.016, locks: 560, width: 0.009, length: 0.07, wave: 0.002}
  curly: {chance: [1.2, 0.5], comb: out, volume: 0.017, locks: 900, width: 0.007, length: 0.013, wave: 0.005, curly: true}
  afro: {chance: [0.3, 0.4], comb: out, volume: 0.05, locks: 900, width: 0.006, length: 0.013, wave: 0.005, curly: true, hat: false}
  bob: {chance: [0.2, 1.5], comb: parted, volume: 0.014, locks: 250, width: 0.015, ends: -0.11, wave: 0.002, fringe: 0.5}
  long: {chance: [0.15, 2], comb: parted, volume: 0.011, locks: 210, width: 0.018, ends: -0.3, wave: 0.002, fringe: 0.3}
  wavy: {chance: [0.15, 1.3], comb: parted, volume: 0.02, locks: 220, width: 0.017, ends: -0.21, wave: 0.009}
  braids: {chance: [0.25, 0.5], comb: parted, volume: 0.012, locks: 80, width: 0.011, ends: -0.23, wave: 0.001, curly: true, round: true}
  bun: {chance: [0.1, 1.5], comb: back, volume: 0.007, locks: 230, width: 0.014, length: 0.15, tie: bun, hat: false}
  ponytail: {chance: [0.1, 2.8], comb: back, volume: 0.007, locks: 230, width: 0.014, length: 0.15, tie: tail}
  pigtails: {chance: [0, 3], ages: [0, 12], comb: back, volume: 0.006, locks: 200, width: 0.014, length: 0.12, tie: tails}

# density: how much of the skin it covers. thickness: how far it stands off. part: where it grows.
beards:
  none: {chance: [4, 1]}
  stubble: {chance: [3, 0], ages: [18, 99], part: jaw, density: 0.4, thickness: 0}
  full: {chance: [1.6, 0], ages: [20, 99], part: jaw, density: 0.95, thickness: 0.007}
  goatee: {chance: [0.6, 0], ages: [20, 99], part: chin, density: 0.85, thickness: 0.003}
  moustache: {chance: [0.5, 0], ages: [24, 99], part: lip, density: 0.95, thickness: 0.003}

# The strongest that each of Anny's facial action units gets. A name without Left or Right stands for both.
expressions:
  neutral: {chance: 4, units: {mouthSmile: 0.2, eyeWide: 0.15}}
  smiling: {chance: 2, units: {mouthSmile: 0.75, cheekSquint: 0.3, mouthUpperUp: 0.3, mouthDimple: 0.2}}
  laughing: {chance: 1.3, units: {mouthSmile: 0.95, cheekSquint: 0.6, eyeSquint: 0.2, jawOpen: 0.2, mouthUpperUp: 0.8, mouthLowerDown: 0.4}}
  talking: {chance: 1.5, units: {jawOpen: 0.25, mouthFunnel: 0.25, browInnerUp: 0.4, mouthUpperUp: 0.2}}
  frowning: {chance: 1, units: {browDown: 0.8, mouthFrown: 0.4, mouthPress: 0.5, eyeSquint: 0.3}}
  straining: {chance: 0.8, units: {browDown: 0.7, eyeSquint: 0.7, mouthStretch: 0.6, mouthUpperUp: 0.5, jawOpen: 0.12, noseSneer: 0.3}}
  surprised: {chance: 0.3, units: {browInnerUp: 0.8, browOuterUp: 0.8, eyeWide: 0.6, jawOpen: 0.35}}
  blinking: {chance: 0.3, units: {eyeBlink: 1}}

# MakeHuman's targets that tell one face from another: the two ends of each, and its standard deviation.
# A name that begins with `*` stands for the left and the right.
features:
  - [nose/nose-scale-horiz, decr, incr, 0.35]
  - [nose/nose-hump, decr, incr, 0.4]
  - [nose/nose-volume, decr, incr, 0.4]
  - [nose/nose-point-width, decr, incr, 0.4]
  - [mouth/mouth-scale-horiz, decr, incr, 0.3]
  - [mouth/mouth-upperlip-volume, decr, incr, 0.4]
  - [mouth/mouth-lowerlip-volume, decr, incr, 0.4]
  - [chin/chin-width, decr, incr, 0.4]
  - [chin/chin-bones, decr, incr, 0.4]
  - [chin/chin-prominent, decr, incr, 0.3]
  - [cheek/*-cheek-bones, decr, incr, 0.45]
  - [cheek/*-cheek-volume, decr, incr, 0.4]
  - [eyes/*-eye-height2, decr, incr, 0.25]
  - [eyes/*-eye-bag, decr, incr, 0.4]
  - [eyebrows/eyebrows-angle, down, up, 0.4]
  - [eyebrows/eyebrows-trans, down, up, 0.35]
  - [ears/*-ear-wing, decr, incr, 0.35]

# How far the three joints of the index and of the little finger bend beyond the relaxed hand, in degrees, and where
# the thumb's three bones point: toward the index side, toward the palm, and along the hand.
# `others` bends the middle finger unlike the index. Those with no chance are for holding things.
grips:
  relaxed: {chance: 4, index: [4, 4, 4], little: [14, 14, 8], thumb: [[0.5, 0.5, 0.7], [0.2, 0.3, 1], [0, 0.25, 1]]}
  loose: {chance: 3, index: [22, 26, 14], little: [38, 38, 18], thumb: [[0.5, 0.55, 0.7], [0.15, 0.45, 1], [-0.1, 0.45, 1]]}
  fist: {chance: 1.6, index: [66, 72, 45], little: [62, 72, 45], thumb: [[0.35, 0.75, 0.65], [-0.05, 0.65, 0.8], [-0.8, 0.4, 0.5]]}
  open: {chance: 1.2, index: [-12, -20, -8], little: [-22, -20, -8], thumb: [[0.75, 0.25, 0.6], [0.7, 0.1, 0.7], [0.8, 0, 0.6]]}
  pointing: {chance: 0.3, index: [-5, -20, -8], others: [62, 72, 45], little: [62, 72, 45], thumb: [[0.35, 0.75, 0.65], [-0.05, 0.65, 0.8], [-0.6, 0.4, 0.6]]}
  handle: {chance: 0, index: [38, 50, 32], little: [40, 48, 32], thumb: [[0.35, 0.8, 0.5], [0, 0.8, 0.7], [-0.3, 0.2, 1]]}

# What is held with each style of outfit. A name that is given twice is twice as likely.
props:
  any: [phone, phone, bag, bag, bottle, ball]
  sport: [racket, racket, ball, ball, bottle, phone]

# The landmarks that carry markers when the recording had none.
standard_markers: [
  head_front, head_back, c7, t10, jugular_notch, xiphoid, acromion, elbow_lateral, wrist_radial, wrist_ulnar, hand_back,
  asis, psis, trochanter, knee_lateral, tibial_tuberosity, ankle_lateral, heel, metatarsal_2, metatarsal_5,
]
