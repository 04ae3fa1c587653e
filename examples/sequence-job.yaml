# Video of each trial from a lab's own camera and from two placed ones, all for testing.
recordings: recordings
scene: lab-scene.yaml
sequence: true
frame_rate: 30
video: true
splits: {test: 1}
