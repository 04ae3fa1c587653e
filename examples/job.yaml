# synth generate examples/job.yaml --out DATASET
# Paths are relative to this file. Only `recordings` is needed; `synth schema` prints every key.
recordings:
  - recordings                      # a folder: every recording in it and below it
  - path: recordings/walk.c3d       # one file, with what cannot be found out from it
    static: recordings/static.c3d
    subject: first                  # the same for all of one person's recordings; it stays out of the dataset
    split: val                      # pins that person; otherwise their split follows from who they are
    marker_map: marker-map.yaml

count: 5000                         # raise it later, with the same --out, to extend the dataset
seed: 0
size: [640, 480]
quality: standard                   # draft, standard or high
scene: default                      # a preset, or a scene file such as lab-scene.yaml
splits: {train: 0.8, val: 0.1, test: 0.1}

hip: harrington                     # or bell, hara, davis
# shoulder_offset_mm: 25            # by default 17% of the distance between the acromion markers
# stature: [1.4, 2.0]               # retarget to these heights, in metres

hard_cases: {occluder: 0.3, group: 0.2, low_light: 0.1, baggy: 0.2, unusual_pose: 0.2, extreme_view: 0.1}
truth: [depth, parts, amodal]       # also surface and body
# assets: [makehuman, polyhaven]    # packs from `synth assets`
