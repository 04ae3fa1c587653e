# The poses that a job's `poses` key can draw. Segments and axes are those of skeleton.yaml, for the left side.
#
# x, y, z: the range, in degrees, from which an angle is drawn evenly. The segment twists about its length by z, and
#   then swings by x (outward) and y (the trunk, head and foot bend forward or down; a limb swings backward). The upper
#   arm's angles are from the thorax, and the clavicle follows it. An angle that is left out is zero.
# A name without a side stands for both sides, each drawn by itself. Half of all postures are mirrored.

# Every pose starts from these. Each arm then gets one of `arms`, and a posture's own joints replace both.
upper_body:
  abdomen: {x: [-12, 12], y: [-10, 20], z: [-12, 12]}
  thorax: {x: [-12, 12], y: [-12, 15], z: [-25, 25]}
  neck: {x: [-12, 12], y: [-18, 22], z: [-28, 28]}
  head: {x: [-10, 10], y: [-20, 15], z: [-30, 30]}
  radius: {z: [-80, 60]}
  hand: {x: [-30, 40], y: [-15, 15]}
arms:
  everyday:
    hanging: {upper_arm: {x: [7, 22], y: [-18, 15], z: [-40, 5]}, forearm: {y: [-40, -5]}}
    holding: {upper_arm: {x: [8, 28], y: [-30, 15], z: [-50, -5]}, forearm: {y: [-115, -60]}}
    across_the_body: {upper_arm: {x: [5, 30], y: [-45, -12], z: [-75, -35]}, forearm: {y: [-110, -40]}}
    to_the_head: {upper_arm: {x: [5, 45], y: [-65, -15], z: [-35, 10]}, forearm: {y: [-145, -110]}}
    at_the_hip: {upper_arm: {x: [20, 48], y: [10, 35], z: [-75, -30]}, forearm: {y: [-100, -45]}}
    reaching: {upper_arm: {x: [0, 35], y: [-75, -20], z: [-45, 10]}, forearm: {y: [-80, -10]}}
    out: {upper_arm: {x: [22, 65], y: [-35, 25], z: [-50, 30]}, forearm: {y: [-100, -10]}}
  active:
    low: {upper_arm: {x: [8, 40], y: [-35, 20], z: [-60, 40]}, forearm: {y: [-135, -5]}}
    behind: {upper_arm: {x: [10, 60], y: [20, 60], z: [-60, 10]}, forearm: {y: [-100, -5]}}
    in_front: {upper_arm: {x: [-25, 45], y: [-115, -40], z: [-60, 20]}, forearm: {y: [-110, -5]}}
    to_the_side: {upper_arm: {x: [45, 105], y: [-45, 15], z: [-45, 85]}, forearm: {y: [-110, -5]}}
    raised_sideways: {upper_arm: {x: [105, 155], y: [-35, 0], z: [45, 95]}, forearm: {y: [-90, -5]}}
    raised_forward: {upper_arm: {x: [15, 55], y: [-160, -115], z: [-20, 25]}, forearm: {y: [-80, -5]}}
# The share of each kind of pose whose arms are everyday ones.
everyday_arms: {upper_body: 0.8, sitting: 0.9, lying: 0.5, crouching: 0.75, upside_down: 0, sport: 0.55, airborne: 0.2}

# rests_on: the segments that bear weight. They are brought to the floor, and no other goes through it.
# flat: those of them whose sole or palm lies flat.
# balanced: the body's weight is brought over the middle of what it rests on.
# seat: a seat is put under the pelvis, at whatever height that has.
# in_the_air: in place of rests_on, how far the lowest point is above the floor, in metres.
# couch: the share of these poses that are on a couch.
postures:
  sitting:
    on_a_seat: &seated
      {rests_on: [foot], flat: [foot], seat: true,
       joints: {pelvis: {y: [-18, 8]}, thigh: {x: [0, 22], y: [-92, -68], z: [-8, 12]}, shank: {y: [60, 105]}}}
    leaning_forward:
      {<<: *seated, joints: {pelvis: {y: [5, 20]}, abdomen: {y: [10, 30]}, thigh: {x: [5, 25], y: [-112, -90]},
       shank: {y: [70, 110]}}}
    one_leg_out:
      {rests_on: [foot], flat: [right_foot], seat: true,
       joints: {pelvis: {y: [-20, 0]}, left_thigh: {x: [0, 20], y: [-65, -50]}, left_shank: {y: [10, 35]},
       left_foot: {y: [0, 25]}, right_thigh: {x: [0, 20], y: [-85, -70]}, right_shank: {y: [75, 105]}}}
    knees_together:
      {<<: *seated, joints: {pelvis: {y: [-15, 10]}, thigh: {x: [0, 7], y: [-95, -70]}, shank: {y: [70, 115]}}}
    legs_out:
      {rests_on: [pelvis, foot], joints: {pelvis: {y: [-30, -12]}, abdomen: {y: [15, 35]},
       thigh: {x: [2, 35], y: [-80, -65], z: [0, 20]}, shank: {y: [0, 25]}, foot: {y: [0, 30]}}}
    knees_up:
      {rests_on: [pelvis, foot], joints: {pelvis: {y: [-35, -20]}, abdomen: {y: [15, 35]},
       thigh: {x: [5, 30], y: [-115, -90], z: [0, 20]}, shank: {y: [70, 125]}, foot: {y: [10, 35]}}}
  lying:
    on_the_back:
      {rests_on: [pelvis, thorax, head, foot], couch: 0.4,
       joints: {pelvis: {y: [-92, -88]}, abdomen: &straight {x: [-6, 6]}, thorax: *straight, neck: {z: [-25, 25]},
       thigh: {x: [2, 20], y: [-8, 0], z: [0, 25]}, shank: {y: [0, 12]}, foot: {y: [10, 35]}}}
    knees_bent:
      {rests_on: [pelvis, thorax, head, foot], flat: [left_foot], couch: 0.4,
       joints: {pelvis: {y: [-98, -90]}, abdomen: *straight, thorax: *straight, neck: {z: [-25, 25]},
       left_thigh: {x: [2, 18], y: [-60, -40]}, left_shank: {y: [90, 125]}, left_foot: {y: [20, 35]},
       right_thigh: {x: [2, 20], y: [-55, -5]}, right_shank: {y: [10, 110]}, right_foot: {y: [10, 35]}}}
    one_leg_raised:
      {rests_on: [pelvis, thorax, head, right_foot], couch: 0.4,
       joints: {pelvis: {y: [-98, -90]}, abdomen: *straight, thorax: *straight, neck: {z: [-25, 25]},
       left_thigh: {x: [0, 25], y: [-105, -30]}, left_shank: {y: [0, 100]}, right_thigh: {x: [2, 12]},
       foot: {y: [0, 35]}}}
    on_the_front:
      {rests_on: [pelvis, abdomen, shank, forearm], couch: 0.3,
       joints: {pelvis: {y: [82, 90]}, abdomen: {y: [-15, 0]}, thorax: {y: [-15, 0]}, neck: {y: [-25, 0], z: [-35, 35]},
       upper_arm: {x: [50, 110], y: [-70, -25], z: [45, 80]}, forearm: {y: [-110, -50]}, radius: {z: [-85, -50]},
       thigh: {x: [2, 18]}, left_shank: {y: [5, 100]}, right_shank: {y: [5, 20]}, foot: {y: [30, 48]}}}
    on_the_side:
      {rests_on: [left_thigh, left_upper_arm, left_shank, right_foot], couch: 0.4,
       joints: {pelvis: {y: [-90, -82], z: [80, 100]}, abdomen: {y: [0, 20]}, thorax: {y: [0, 12]},
       neck: {x: [-25, -5]}, left_upper_arm: {x: [-5, 10], y: [-140, -65]}, left_forearm: {y: [-110, -20]},
       left_thigh: {y: [-40, -5]}, left_shank: {y: [15, 90]}, right_thigh: {x: [-15, 0], y: [-85, -45]},
       right_shank: {y: [30, 90]}, foot: {y: [5, 30]}}}
  crouching:
    squatting:
      {rests_on: [foot], flat: [foot], balanced: true,
       joints: {pelvis: {y: [10, 35]}, abdomen: {y: [5, 25], z: [-10, 10]},
       thigh: {x: [10, 30], y: [-120, -90], z: [-5, 10]}, shank: {y: [95, 135]}, foot: {y: [-28, -18]}}}
    on_the_toes:
      {rests_on: [toes], flat: [toes], balanced: true,
       joints: {pelvis: {y: [0, 20]}, thigh: {x: [8, 32], y: [-110, -85]}, shank: {y: [130, 145]},
       foot: {y: [-25, -10]}, toes: {y: [-45, -25]}}}
    on_one_knee:
      {rests_on: [left_foot, right_shank, right_toes], flat: [left_foot],
       joints: {pelvis: {y: [0, 15]}, left_thigh: {x: [0, 18], y: [-105, -85]}, left_shank: {y: [80, 115]},
       right_thigh: {x: [0, 8], y: [-20, 5]}, right_shank: {y: [90, 115]}, right_foot: {y: [-15, 10]},
       right_toes: {y: [-65, -45]}}}
    kneeling:
      {rests_on: [shank, toes], joints: {pelvis: {y: [0, 12]}, thigh: {x: [3, 16], y: [-55, -5]}, shank: {y: [95, 142]},
       foot: {y: [38, 48]}}}
    on_all_fours:
      {rests_on: [shank, toes, hand], flat: [hand],
       joints: {pelvis: {y: [68, 85]}, abdomen: {y: [-8, 15]}, thorax: {y: [-8, 10]},
       upper_arm: {x: [0, 15], y: [-105, -70]}, forearm: {y: [-20, -3]}, radius: &palm_down {z: [-90, -70]},
       hand: &bent_back {x: [70, 85]}, thigh: {x: [2, 14], y: [-105, -65]}, shank: {y: [85, 115]}, foot: {y: [35, 48]}}}
  upside_down:
    handstand: &handstand
      {rests_on: [hand], flat: [hand], balanced: true, joints: &on_hands
       {pelvis: {y: [172, 192]}, abdomen: {y: [-12, 5]}, thorax: {y: [-12, 0]}, neck: {y: [-25, 0]},
       upper_arm: {x: [15, 35], y: [-168, -155]}, forearm: {y: [-15, -3]}, radius: *palm_down, hand: *bent_back,
       thigh: {x: [2, 40], y: [-30, 12]}, shank: {y: [0, 60]}, foot: {y: [10, 45]}}}
    handstand_with_legs_apart:
      {<<: *handstand, joints: {<<: *on_hands, left_thigh: {x: [0, 25], y: [-95, -40]}, right_thigh: {x: [0, 15], y: [0, 14]},
       shank: {y: [0, 100]}}}
    headstand:
      {rests_on: [head, hand], flat: [hand], balanced: true,
       joints: {pelvis: {y: [170, 185]}, abdomen: *straight, thorax: *straight, neck: {}, head: {},
       upper_arm: {x: [10, 30], y: [-105, -90]}, forearm: {y: [-95, -80]}, radius: *palm_down, hand: *bent_back,
       thigh: {x: [2, 35], y: [-45, 10]}, shank: {y: [0, 90]}, foot: {y: [10, 45]}}}
    on_hands_and_feet:
      {rests_on: [hand, toes], flat: [hand],
       joints: {pelvis: {y: [115, 130]}, abdomen: {y: [0, 15]}, thorax: *straight,
       upper_arm: {x: [10, 30], y: [-165, -145]}, forearm: {y: [-15, -3]}, radius: *palm_down, hand: {x: [40, 60]},
       thigh: {x: [2, 14], y: [-100, -80]}, shank: {y: [0, 25]}, foot: {y: [-28, -15]}, toes: {y: [-25, 0]}}}
  sport:
    lunge:
      {rests_on: [left_foot, right_toes], flat: [left_foot],
       joints: {pelvis: {y: [0, 35]}, left_thigh: {x: [0, 25], y: [-105, -45]}, left_shank: {y: [30, 95]},
       right_thigh: {x: [0, 25], y: [-10, 14]}, right_shank: {y: [10, 70]}, right_foot: {y: [-20, 10]},
       right_toes: {y: [-55, -25]}}}
    wide_stance:
      {rests_on: [foot], flat: [foot], balanced: true,
       joints: {pelvis: {x: [-10, 10], y: [5, 40]}, thigh: {x: [10, 40], y: [-75, -15], z: [0, 25]}, shank: {y: [10, 80]},
       foot: {y: [-20, 0]}}}
    standing_at_ease:
      {rests_on: [foot], flat: [left_foot], balanced: true,
       joints: {pelvis: {x: [-6, 6], y: [-3, 10]}, thigh: {x: [-3, 16], y: [-22, 8], z: [0, 20]}, shank: {y: [0, 25]}}}
    ready:
      {rests_on: [foot], flat: [left_foot], balanced: true,
       joints: {pelvis: {x: [-12, 12], y: [12, 45]}, abdomen: {y: [5, 25], z: [-15, 15]}, neck: {y: [-30, 0], z: [-35, 35]},
       thigh: {x: [5, 35], y: [-90, -30], z: [-10, 20]}, shank: {y: [25, 80]}, foot: {y: [-22, 0]}}}
    on_one_leg:
      {rests_on: [right_foot], flat: [right_foot],
       joints: {pelvis: {x: [-5, 25], y: [-20, 20]}, left_thigh: {x: [-5, 45], y: [-115, -15], z: [-10, 30]},
       left_shank: {y: [0, 120]}, left_foot: {y: [0, 40]}, right_thigh: {x: [0, 20], y: [-25, 10]}, right_shank: {y: [0, 35]}}}
    leg_behind:
      {rests_on: [right_foot], flat: [right_foot],
       joints: {pelvis: {y: [15, 80]}, abdomen: {y: [-20, 10], z: [-15, 15]}, left_thigh: {x: [0, 30], y: [-5, 14]},
       left_shank: {y: [5, 110]}, left_foot: {y: [10, 45]}, right_thigh: {x: [0, 15], y: [-95, -30]}, right_shank: {y: [5, 45]}}}
    bent_over:
      {rests_on: [foot], flat: [foot], balanced: true,
       joints: {pelvis: {y: [35, 75]}, abdomen: {y: [5, 30], z: [-12, 12]}, thigh: {x: [2, 25], y: [-110, -55]},
       shank: {y: [5, 60]}}}
  airborne:
    jump:
      {in_the_air: [0.1, 0.6], joints: {pelvis: {x: [-15, 15], y: [-15, 30]}, thigh: {x: [0, 35], y: [-90, 10]},
       shank: {y: [0, 120]}, foot: &pointed {y: [5, 45]}}}
    stride:
      {in_the_air: [0.03, 0.4], joints: {pelvis: {x: [-12, 12], y: [0, 35]}, left_thigh: {x: [0, 15], y: [-120, -45]},
       left_shank: {y: [5, 110]}, right_thigh: {x: [0, 25], y: [-5, 14]}, right_shank: {y: [10, 115]}, foot: *pointed}}
    tuck:
      {in_the_air: [0.3, 0.9], joints: {pelvis: &any_way {x: [-20, 20], y: [-180, 180]}, abdomen: {y: [5, 30]},
       thigh: {x: [4, 25], y: [-120, -65]}, shank: {y: [70, 135]}, foot: *pointed}}
    stretched:
      {in_the_air: [0.1, 0.7], joints: {pelvis: *any_way, abdomen: {x: [-10, 10], y: [-25, 10]},
       thorax: {y: [-20, 5], z: [-20, 20]}, thigh: {x: [1, 14], y: [-45, 14]}, shank: {y: [0, 55]}, foot: *pointed}}
    legs_apart:
      {in_the_air: [0.1, 0.6], joints: {pelvis: {x: [-180, 180], y: [-30, 30]}, thigh: {x: [10, 45], y: [-90, 10]},
       shank: {y: [0, 70]}, foot: *pointed}}
    split:
      {in_the_air: [0.05, 0.6], joints: {pelvis: *any_way, abdomen: {y: [-28, 0]}, thorax: {y: [-25, 5]},
       left_thigh: {x: [0, 25], y: [-130, -60]}, left_shank: {y: [0, 35]}, right_thigh: {x: [0, 20], y: [0, 15]},
       right_shank: {y: [0, 90]}, foot: *pointed}}
    head_down:
      {in_the_air: [0.05, 0.8], joints: {pelvis: {x: [-35, 35], y: [125, 235]}, abdomen: {y: [-20, 25]},
       neck: {y: [-35, 15], z: [-20, 20]}, thigh: {x: [1, 30], y: [-100, 12]}, shank: {y: [0, 100]}, foot: *pointed}}
