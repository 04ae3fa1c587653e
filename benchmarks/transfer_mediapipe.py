"""Runs MediaPipe Pose, in its own environment, and prints each picture's 12 limb joints as JSON: PICTURE..."""

import json
import sys

import cv2
import mediapipe

LIMBS = [11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]

results = []
with mediapipe.solutions.pose.Pose(static_image_mode=True, model_complexity=1) as pose:
    for file in sys.argv[1:]:
        image = cv2.cvtColor(cv2.imread(file), cv2.COLOR_BGR2RGB)
        found, (height, width) = pose.process(image).pose_landmarks, image.shape[:2]
        points = [found.landmark[index] for index in LIMBS] if found else []
        results.append([(each.x * width - 0.5, each.y * height - 0.5) for each in points] or [(None, None)] * 12)
print(json.dumps(results))
