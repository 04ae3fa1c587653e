# What people wear and look like. `chance` is a relative weight: one number, or one each for men and women.
# lengths run down the limb (1 is elbow or knee, 2 wrist or ankle); looseness runs from 0, tight, to 1, baggy.
tops:
  t-shirt: {chance: 5, lengths: [0.4, 0.55], looseness: [0.15, 0.6], fabrics: [plain, plain, graphic, graphic, striped, printed]}
  long-sleeve: {chance: 3, lengths: [1.3, 1.9, 1.9], looseness: [0.15, 0.6], fabrics: [plain, plain, striped, checked, checked, graphic]}
  jacket: {chance: 2.5, lengths: [1.9], looseness: [0.5, 0.8], fabrics: [jacket, jacket, jacket, denim]}
  sports-top: {chance: 2, lengths: [0.15, 0.4, 1.9], looseness: [0, 0.15], fabrics: [plain, panelled, graphic]}
  dress: {chance: [0, 2], lengths: [0.15, 0.4, 1.3], looseness: [0.05, 0.25], fabrics: [plain, printed, printed, striped]}
bottoms:
  jeans: {chance: 4, lengths: [1.95], looseness: [0.1, 0.6], fabrics: [denim], colours: ["2c3c58", "40587c", "647c9c", "26282e"]}
  trousers: {chance: 3, lengths: [1.95], looseness: [0.3, 0.7], fabrics: [plain, plain, plain, checked], colours: ["26262a", "50545a", "b0a080", "2c3448", "58604c", any]}
  track-pants: {chance: 1.5, lengths: [1.9], looseness: [0.3, 0.7], fabrics: [panelled, plain]}
  leggings: {chance: [0.4, 2], lengths: [1.4, 1.9], looseness: [0, 0.03], fabrics: [plain, panelled, printed], colours: ["26262a", any]}
  shorts: {chance: 3.5, lengths: [0.5, 0.7, 0.9], looseness: [0.1, 0.7], fabrics: [plain, plain, panelled, denim, checked]}
  skirt: {chance: [0, 2], lengths: [0.8, 1.05, 1.6], looseness: [0.2, 0.8], fabrics: [plain, printed, checked, denim], skirt: true}
hair_styles:
  bald: {chance: [1, 0]}
  cropped: {chance: [3, 0.2]}
  short: {chance: [5, 1]}
  curly: {chance: 1.2}
  bob: {chance: [0.3, 2]}
  long: {chance: [0.2, 3]}
  bun: {chance: [0.1, 1.5]}
  ponytail: {chance: [0.1, 2]}
# From tone 1, the lightest, to tone 10. All are equally likely.
skin_tones: ["ecc8b4", "e4bca2", "dcb090", "d0a27e", "c0906a", "aa7a56", "926444", "7a5036", "62402c", "4c3226"]
dark_hair: ["1c1816", "241c18", "34261c", "1c1816", "241c18", "2c221c", "1c1816", "34261c", "6c6864"]
light_hair: ["241c18", "3c2a1e", "5c4028", "8c6840", "b89c68", "7c4428", "34261c", "4c3422", "8c8884"]
eyes: ["402818", "2c1c12", "587084", "586440"]
