# What people wear. docs/clothes.md explains how to add to it.
# A weight is relative: one number, or one each for men and women. One value is drawn from each list.

# Each style's weights for the garments below. `wraps` is the chance of wraps on the legs.
outfits:
  casual:
    tops: {t-shirt: 6, long-sleeve: 1.5, polo: [1.5, 0.4], shirt: 1.5, sweater: 1, hoodie: 1.5, vest: [0.4, 1.5], dress: [0, 2.5]}
    jackets: {none: 12, overshirt: 1, denim-jacket: 0.7, track-jacket: 0.7}
    bottoms: {jeans: 5, trousers: 2, shorts: 3, joggers: 1, leggings: [0, 1.5], skirt: [0, 2.5]}
    footwear: {trainers: 6, shoes: 1.5, boots: 1, sandals: 1.5, socks: 0.4, barefoot: 0.6}
    headwear: {none: 20, cap: 2, beanie: 0.7, sun-hat: 0.7, headscarf: [0, 1.8]}
  sport:
    tops: {jersey: 5, t-shirt: 1.5, sports-top: 2, sports-vest: 2.5, polo: 1, hoodie: 0.5}
    jackets: {none: 12, track-jacket: 1}
    bottoms: {sports-shorts: 6, fitted-shorts: 1.2, joggers: 2, leggings: [0.6, 3], skirt: [0, 0.6]}
    footwear: {trainers: 12, barefoot: 0.8}
    headwear: {none: 16, cap: 3, beanie: 0.5, headscarf: [0, 0.5]}
    wraps: 0.08
  lab:
    tops: {sports-vest: 4, vest: 2.5, sports-top: 2.5, t-shirt: 2}
    jackets: {none: 1}
    bottoms: {fitted-shorts: 4.5, sports-shorts: 4.5, leggings: [0.4, 1.6]}
    footwear: {trainers: 4.5, barefoot: 4, socks: 1.5}
    headwear: {none: 14, beanie: 1, headscarf: [0, 0.3]}
    wraps: 0.35
  smart:
    tops: {shirt: 5, sweater: 1, dress: [0, 2.5]}
    jackets: {none: 1, blazer: 1}
    bottoms: {trousers: 5, jeans: 0.7, skirt: [0, 3]}
    footwear: {shoes: 6, boots: 1, sandals: [0, 1]}
    headwear: {none: 12, headscarf: [0, 1.2]}
  outdoor:
    tops: {sweater: 2, hoodie: 2, long-sleeve: 1, shirt: 1}
    jackets: {none: 0.6, padded-jacket: 2.5, anorak: 2, leather-jacket: 0.7, denim-jacket: 0.5}
    bottoms: {jeans: 4, trousers: 2, cargo-trousers: 2, joggers: 0.7}
    footwear: {boots: 4, trainers: 3, shoes: 1}
    headwear: {none: 6, beanie: 3, cap: 1.3, sun-hat: 0.5, headscarf: [0, 0.8]}

palettes:
  everyday: [any, any, any, any, "222226", "e4e4e0", "8c8e92", "28324a", "5c2830", "4c5844"]
  sport: [any, any, "1e1e22", "1e1e22", "e6e6e6", "b82428", "2450a8", "283048", "74787e", "2890a0", "d8c030", "e06428", "2c7c48"]
  dark: ["1c1c20", "1c1c20", "222226", "242c44", "44464c", any]
  suiting: ["222226", "34363c", "54565c", "242c44", "80848a", "4c4438"]
  shirting: ["e6e6e4", "e6e6e4", "b4c8e0", "8ca4c8", "303848", any, any]
  chino: ["26262a", "50545a", "b0a888", "2c3448", "58604c", "c8c8c0", any]
  denim: ["243048", "2c3c58", "40587c", "5c7494", "8098b4", "26282e"]

# lengths run down the limb: 0 is sleeveless, 1 the elbow or knee and 2 the wrist or ankle. looseness is a range, from
# 0, tight, to 1, baggy. hems are metres above the hips. details gives the chance of each of those at the end, or of
# tucked (in), open (at the front), ribbed (cuffs and hem) or piping.
tops:
  t-shirt: {lengths: [0.4, 0.5, 0.6], looseness: [0.2, 0.7], hems: [-0.04, -0.01, 0.02], necks: [crew, crew, crew, scoop, v], fabrics: [plain, plain, plain, plain, heather, heather, striped, printed], details: {print: 0.4, badge: 0.15, tucked: 0.08}}
  long-sleeve: {lengths: [1.35, 1.9, 1.9], looseness: [0.1, 0.55], hems: [-0.03, 0.02], necks: [crew, crew, scoop, roll], fabrics: [plain, plain, heather, striped], details: {print: 0.15}}
  polo: {lengths: [0.45, 0.55], looseness: [0.25, 0.6], hems: [-0.03, 0], necks: [collar], fabrics: [plain, plain, striped], details: {placket: 1, badge: 0.6, piping: 0.25, tucked: 0.25}}
  shirt: {lengths: [0.6, 1.25, 1.9, 1.9], looseness: [0.3, 0.65], hems: [-0.05, -0.02], necks: [collar], palette: shirting, fabrics: [plain, plain, checked, checked, pinstriped, printed], details: {buttons: 1, breast-pocket: 0.6, yoke: 1, tucked: 0.45}}
  sweater: {lengths: [1.92], looseness: [0.35, 0.75], hems: [-0.01, 0.02], necks: [crew, crew, v, roll], fabrics: [knit, knit, heather, plain, striped], details: {ribbed: 1}}
  hoodie: {lengths: [1.92], looseness: [0.55, 0.9], hems: [-0.03, 0], necks: [hood], fabrics: [plain, heather], details: {ribbed: 1, pouch: 0.9, cords: 0.8, words: 0.4}}
  vest: {lengths: [0], looseness: [0.05, 0.5], hems: [-0.03, 0.01, 0.04], necks: [scoop, deep, deep], fabrics: [plain, plain, plain, heather, striped], details: {print: 0.35, piping: 0.15}}
  sports-vest: {lengths: [0], looseness: [0, 0.3], hems: [-0.01, 0.03, 0.055], necks: [crew, scoop, deep], palette: sport, fabrics: [stretch, stretch, heather], details: {words: 0.25, badge: 0.4, side-panels: 0.25, piping: 0.25, back-number: 0.1}}
  sports-top: {lengths: [0.38, 0.45, 0.45, 1.9], looseness: [0, 0.12], hems: [0.01, 0.05], necks: [crew, crew, scoop], palette: sport, fabrics: [stretch, stretch, heather], details: {badge: 0.5, side-panels: 0.3, raglan: 0.2}}
  jersey: {lengths: [0, 0.5, 0.6, 0.6, 1.9], looseness: [0.3, 0.7], hems: [-0.05, -0.02], necks: [v, v, crew, collar], palette: sport, fabrics: [stretch, stretch, stretch, banded], details: {words: 0.7, back-number: 0.8, badge: 0.7, piping: 0.5, sleeve-stripes: 0.35, raglan: 0.2, side-panels: 0.3, tucked: 0.25}}
  dress: {lengths: [0, 0, 0.4, 1.3], looseness: [0.05, 0.25], hems: [0.04], necks: [scoop, deep, v, crew], fabrics: [plain, plain, printed, printed, dotted, striped], details: {tucked: 1}}
jackets:
  overshirt: {lengths: [1.3, 1.9], looseness: [0.5, 0.75], hems: [-0.06], necks: [collar], fabrics: [checked, checked, plain], details: {open: 1, chest-pockets: 0.8, yoke: 1}}
  denim-jacket: {lengths: [1.92], looseness: [0.45, 0.7], hems: [0.02], necks: [collar], palette: denim, fabrics: [denim], details: {open: 0.8, chest-pockets: 1, yoke: 1, buttons: 1}}
  leather-jacket: {lengths: [1.92], looseness: [0.4, 0.6], hems: [0.01], necks: [collar, stand], palette: dark, fabrics: [leather], details: {open: 0.7, zip: 1, side-pockets: 1, yoke: 1}}
  track-jacket: {lengths: [1.92], looseness: [0.5, 0.8], hems: [-0.02], necks: [stand, stand, hood], palette: sport, fabrics: [nylon, plain], details: {open: 0.4, zip: 1, ribbed: 1, sleeve-stripes: 0.6, badge: 0.6, side-pockets: 1}}
  blazer: {lengths: [1.9], looseness: [0.22, 0.35], hems: [-0.07], necks: [lapels], palette: suiting, fabrics: [plain, heather], details: {open: 0.5, flap-pockets: 1, two-buttons: 1}}
  anorak: {lengths: [1.95], looseness: [0.7, 1], hems: [-0.07], necks: [hood, stand], palette: sport, fabrics: [nylon], details: {open: 0.3, zip: 1, side-pockets: 1, yoke: 1, raglan: 0.2}}
  padded-jacket: {lengths: [1.95], looseness: [0.9, 1.3], hems: [-0.05], necks: [hood, stand], palette: dark, fabrics: [nylon], details: {open: 0.25, zip: 1, quilting: 1, ribbed: 1}}
bottoms:
  jeans: {lengths: [1.88, 1.97, 1.97], looseness: [0.1, 0.7], palette: denim, fabrics: [denim], details: {pockets: 1, back-pockets: 1, belt: 0.5}}
  trousers: {lengths: [1.9, 1.97], looseness: [0.35, 0.8], palette: chino, fabrics: [plain, plain, plain, heather], details: {pockets: 1, crease: 0.5, belt: 0.7}}
  cargo-trousers: {lengths: [1.97], looseness: [0.6, 0.9], palette: chino, fabrics: [plain, plain, camouflage], details: {pockets: 1, back-pockets: 1, thigh-pockets: 1, belt: 0.5}}
  joggers: {lengths: [1.92], looseness: [0.35, 0.8], palette: dark, fabrics: [plain, heather, nylon], details: {ribbed: 0.7, leg-stripes: 0.4, leg-badge: 0.4}}
  leggings: {lengths: [1.35, 1.8, 1.9], looseness: [0, 0.02], palette: dark, fabrics: [stretch, stretch, stretch, heather, printed], details: {leg-panel: 0.2, leg-badge: 0.3}}
  shorts: {lengths: [0.55, 0.75, 0.9, 1], looseness: [0.25, 0.8], palette: chino, fabrics: [plain, plain, plain, denim, checked, printed], details: {pockets: 1, back-pockets: 0.6, thigh-pockets: 0.2, belt: 0.3}}
  sports-shorts: {lengths: [0.48, 0.58, 0.7, 0.85], looseness: [0.3, 0.85], palette: dark, fabrics: [nylon, stretch, plain], details: {leg-stripes: 0.25, leg-panel: 0.2, leg-badge: 0.5, piping: 0.12}}
  fitted-shorts: {lengths: [0.45, 0.55, 0.7, 0.8], looseness: [0, 0.02], palette: dark, fabrics: [stretch], details: {leg-panel: 0.12, leg-badge: 0.3}}
  skirt: {lengths: [0.9, 1.1, 1.35, 1.7], looseness: [0.2, 1], fabrics: [plain, plain, printed, checked, dotted], skirt: true}
# socks is their chance. A shape is in metres: the collar's height over the ankle, the sole's around the foot, how far
# the sole stands out, and the room around the foot and over the toes.
footwear:
  trainers: {socks: 0.8, colours: ["e4e4e0", "e4e4e0", "222226", "222226", "787c84", any, any], soles: ["e8e8e4", "e8e8e4", "e0e0d8", "303030"], shape: {collar: 0.01, sole: 0.02, welt: 0.003, ease: 0.005, toe_box: 0.011, roughness: 0.7}}
  shoes: {socks: 0.7, colours: ["1c1c1c", "1c1c1c", "3c281c", "5c3820"], soles: ["201c1c", "382c24"], shape: {collar: 0.003, sole: 0.011, welt: 0.003, ease: 0.004, toe_box: 0.01, roughness: 0.3}}
  boots: {socks: 0, colours: ["201e1e", "3c281c", "6c4828", "98743c"], soles: ["201c1c", "4c3c2c"], shape: {collar: 0.095, sole: 0.022, welt: 0.004, ease: 0.008, toe_box: 0.02, roughness: 0.5}}
  sandals: {socks: 0, colours: ["242222", "4c3020", "e0e0dc", any], shape: {collar: 0, sole: 0.004, welt: 0.001, ease: 0.005, toe_box: 0.004, roughness: 0.55}}
  socks: {socks: 1, shape: {collar: 0.004, sole: 0.009, welt: 0, ease: 0.002, toe_box: 0.003}}
  barefoot: {socks: 0}
socks: {lengths: [1.92, 1.92, 1.85, 1.72, 1.72, 1.25], colours: ["e4e4e0", "e4e4e0", "222226", "222226", "84868a", any], fabrics: [plain]}
# Each set lists its bands: the side (1 left, -1 right, 0 both), and where on the leg it starts and ends.
wraps:
  colours: ["222226", "222226", "2848a0", "e0e0dc", any]
  fabrics: [wrapped]
  sets: [[[0, 0.55, 0.8], [0, 1.35, 1.6]], [[0, 0.55, 0.8], [0, 1.35, 1.6]], [[0, 1.3, 1.58]], [[0, 0.6, 0.82]], [[1, 0.8, 1.22]], [[-1, 0.8, 1.22]]]
# A brim's width is given at 0, 25, 50, 75 and 180 degrees from the front. A seam runs every `panels` of 32 columns.
headwear:
  cap: {fabrics: [plain], palette: sport, shape: {crown: 0.005, cuff: 0, panels: 4, brim: [0.072, 0.066, 0.042, 0.002, 0.002], peak: 1.2, droop: 0.22}}
  beanie: {fabrics: [knit, plain, heather], shape: {crown: 0.004, cuff: 0.004, panels: 32, brim: [0.002, 0.002, 0.002, 0.002, 0.002], peak: 0, droop: 1}}
  sun-hat: {fabrics: [plain], palette: chino, shape: {crown: 0.016, cuff: 0.002, panels: 32, brim: [0.05, 0.05, 0.05, 0.05, 0.05], peak: 0, droop: 0.45}}
  headscarf: {fabrics: [plain, plain, plain, printed]}

# A neckline's half-width and its drops below the base of the neck are in metres, and a curve of 1 makes a V.
# A collar's reach over the shoulders and its rise are given at 15, 50, 95, 140 and 175 degrees from the front. Each of
# its rings is [along the cloth, off it] as shares of the reach, up as a share of the rise, and a brightness.
necks:
  crew: {width: 0.066, front: 0.055, back: 0.01}
  scoop: {width: 0.08, front: 0.085, back: 0.025}
  deep: {width: 0.085, front: 0.12, back: 0.05, curve: 2.5}
  v: {width: 0.085, front: 0.115, back: 0.01, curve: 1.15}
  roll: {width: 0.05, front: 0.03, back: 0.01, reach: [0.01, 0.01, 0.01, 0.01, 0.01], rise: [0.035, 0.04, 0.04, 0.035, 0.035], rings: [[0, 0, 1, 0.9], [0, 0.6, 1, 1], [0.5, 0.6, 0, 0.85]]}
  stand: {width: 0.066, front: 0.06, back: 0.01, reach: [0.01, 0.01, 0.01, 0.01, 0.01], rise: [0.025, 0.038, 0.04, 0.04, 0.04], rings: [[0, 0.2, 1, 0.7], [0, 0.8, 1, 1], [0.8, 0.3, 0, 0.85]]}
  collar: {width: 0.075, front: 0.082, back: 0.01, curve: 1.1, parted: 0.012, reach: [0.05, 0.036, 0.022, 0.022, 0.022], rise: [0.002, 0.016, 0.028, 0.028, 0.028], rings: [[0, 0.05, 1, 0.9], [0.2, 0.15, 0.9, 1], [1, 0.25, 0, 1], [0.9, 0, 0, 0.3]]}
  lapels: {width: 0.09, front: 0.36, back: 0.01, curve: 1, down_to: 0.2, parted: 0.006, reach: [0.03, 0.055, 0.03, 0.025, 0.025], rise: [0, 0.006, 0.022, 0.024, 0.024], rings: [[0, 0.05, 1, 0.9], [0.2, 0.1, 0.9, 1], [1, 0.15, 0, 1], [0.9, 0, 0, 0.3]]}
  hood: {width: 0.075, front: 0.075, back: 0.015, curve: 1.3, hangs: true, reach: [0.02, 0.035, 0.055, 0.12, 0.19], rise: [0.008, 0.025, 0.04, 0.04, 0.035], rings: [[0, 0.02, 0.9, 0.6], [0.12, 0.16, 1, 0.95], [0.35, 0.27, 0.6, 1], [0.7, 0.24, 0.15, 1], [1, 0.12, 0, 0.9], [0.95, 0, 0, 0.4]]}

# Strokes on the pattern, as x, y, x, y... in metres; synth/appearance/garments/form.py gives each panel's axes. They
# are mirrored unless drawn `once`. An ink is a relief (seam, slit, patch), a dye (trim, third, white, black, metal,
# leather) or a design in a box (print, words, number). Every top or bottom has the strokes of that name.
details:
  top:
    - {panel: [front, back], ink: seam, at: [0.245, -0.1, 0.245, 0.3]}
    - {panel: [front, back], ink: seam, at: [0.22, 0.35, 0.185, 0.41, 0.175, 0.48, 0.18, 0.56]}
  bottom:
    - {panel: legs, ink: seam, at: [0, 0.15, 0, -0.85]}
    - {panel: legs, ink: seam, at: [-0.3, 0.085, 0, 0.072, 0.3, 0.056]}
  print: [{panel: front, ink: print, at: [-0.115, 0.2, 0.115, 0.44]}]
  words: [{panel: front, ink: words, at: [-0.125, 0.28, 0.125, 0.41]}]
  back-number: [{panel: back, ink: number, at: [-0.115, 0.18, 0.115, 0.42]}, {panel: back, ink: words, at: [-0.1, 0.43, 0.1, 0.49]}]
  badge: [{panel: front, ink: trim, once: true, fill: true, at: [0.065, 0.425, 0.1, 0.43, 0.1, 0.41, 0.08, 0.398]}]
  raglan:
    - {panel: sleeves, ink: third, fill: true, at: [-0.25, 0.04, 0.25, 0.04, 0.25, -0.56, -0.25, -0.56]}
    - {panel: [front, back], ink: third, fill: true, at: [0.04, 0.54, 0.2, 0.37, 0.29, 0.36, 0.29, 0.63, 0.04, 0.63]}
  side-panels: [{panel: [front, back], ink: trim, fill: true, at: [0.205, -0.08, 0.22, 0.15, 0.2, 0.34, 0.29, 0.38, 0.29, -0.08]}]
  sleeve-stripes: [{panel: sleeves, ink: trim, width: 0.009, at: [-0.011, 0.04, -0.011, -0.52]}, {panel: sleeves, ink: trim, width: 0.009, at: [0.011, 0.04, 0.011, -0.52]}]
  placket: [{panel: front, ink: seam, at: [0.016, 0.48, 0.016, 0.37, 0, 0.37]}, {panel: front, ink: white, dots: 0.009, at: [0, 0.44, 0, 0.4]}]
  buttons: [{panel: front, ink: seam, at: [0.016, 0.48, 0.016, -0.08]}, {panel: front, ink: metal, dots: 0.011, at: [0, 0.43, 0, 0.34, 0, 0.25, 0, 0.16, 0, 0.07]}]
  two-buttons: [{panel: front, ink: slit, once: true, at: [0, 0.22, 0.012, 0.05, 0.03, -0.08]}, {panel: front, ink: black, once: true, dots: 0.018, at: [0.02, 0.18, 0.025, 0.09]}]
  zip: [{panel: front, ink: slit, width: 0.009, at: [0, 0.55, 0, -0.08]}, {panel: front, ink: metal, at: [0, 0.55, 0, -0.08]}]
  yoke: [{panel: [front, back], ink: seam, at: [0, 0.46, 0.18, 0.46]}]
  breast-pocket: [{panel: front, ink: patch, once: true, fill: true, at: [0.05, 0.4, 0.14, 0.4, 0.14, 0.3, 0.095, 0.285, 0.05, 0.3]}]
  chest-pockets: [{panel: front, ink: patch, fill: true, at: [0.065, 0.4, 0.155, 0.4, 0.155, 0.3, 0.11, 0.285, 0.065, 0.3]}, {panel: front, ink: slit, at: [0.065, 0.375, 0.11, 0.36, 0.155, 0.375]}]
  side-pockets: [{panel: front, ink: slit, width: 0.007, at: [0.12, 0.19, 0.155, 0.06]}]
  flap-pockets: [{panel: front, ink: patch, fill: true, at: [0.09, 0.08, 0.21, 0.085, 0.21, 0.04, 0.09, 0.035]}]
  pouch: [{panel: front, ink: patch, once: true, fill: true, at: [-0.09, 0.22, 0.09, 0.22, 0.15, 0.11, 0.14, 0.05, -0.14, 0.05, -0.15, 0.11]}, {panel: front, ink: slit, width: 0.007, at: [0.09, 0.22, 0.11, 0.15, 0.15, 0.11]}]
  cords: [{panel: front, ink: white, width: 0.006, at: [0.025, 0.51, 0.036, 0.42, 0.03, 0.34]}]
  quilting:
    - {panel: [front, back], ink: slit, width: 0.007, repeat: 0.075, at: [0, 0.5, 0.28, 0.5]}
    - {panel: sleeves, ink: slit, width: 0.007, repeat: 0.065, at: [-0.2, -0.02, 0.2, -0.02]}
  pockets: [{panel: legs, ink: slit, at: [0.1, 0.064, 0.085, 0.025, 0.05, 0.005, 0, 0]}, {panel: legs, ink: seam, at: [0.19, 0.06, 0.18, -0.03]}]
  back-pockets: [{panel: legs, ink: patch, fill: true, at: [-0.04, 0.04, -0.155, 0.04, -0.145, -0.06, -0.095, -0.08, -0.045, -0.06]}]
  thigh-pockets: [{panel: legs, ink: patch, fill: true, at: [-0.055, -0.15, 0.07, -0.15, 0.065, -0.3, -0.05, -0.3]}, {panel: legs, ink: slit, at: [-0.055, -0.19, 0.07, -0.19]}]
  crease: [{panel: legs, ink: patch, width: 0.006, at: [0.145, -0.08, 0.107, -0.4, 0.086, -0.82]}]
  belt: [{panel: legs, ink: leather, width: 0.03, at: [-0.3, 0.107, -0.15, 0.104, 0, 0.093, 0.15, 0.079, 0.3, 0.076]}]
  leg-stripes: [{panel: legs, ink: trim, width: 0.009, at: [-0.011, 0.08, -0.011, -0.84]}, {panel: legs, ink: trim, width: 0.009, at: [0.011, 0.08, 0.011, -0.84]}]
  leg-panel: [{panel: legs, ink: trim, fill: true, at: [-0.022, 0.08, 0.022, 0.08, 0.012, -0.84, -0.012, -0.84]}]
  leg-badge: [{panel: legs, ink: trim, once: true, fill: true, at: [0.06, -0.12, 0.1, -0.11, 0.075, -0.135]}]
