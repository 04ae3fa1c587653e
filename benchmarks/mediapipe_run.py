"""Runs MediaPipe Pose, in its own environment: mediapipe_run.py DATASET OUT.json

It writes COCO results in the Halpe-26 layout, leaving out the points that MediaPipe lacks.
"""

import json
import sys
from pathlib import Path

import cv2
import mediapipe

HALPE = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28, None, None, None, 31, 32, 31, 32, 29, 30]
"""MediaPipe has one point for the toes, which stands for both."""


def main(dataset: Path, out: Path) -> None:
    results = []
    with mediapipe.solutions.pose.Pose(static_image_mode=True, model_complexity=1) as pose:
        for file in sorted(dataset.glob("images/*/*.jpg")):
            image = cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2RGB)
            if found := pose.process(image).pose_landmarks:
                height, width = image.shape[:2]
                points = [(p.x * width - 0.5, p.y * height - 0.5, max(p.visibility, 0.01)) for p in found.landmark]
                keypoints = [value for index in HALPE for value in ((0, 0, 0) if index is None else points[index])]
                score = sum(point[2] for point in points) / len(points)
                results.append({"image_id": int(file.stem), "category_id": 1, "keypoints": keypoints, "score": score})
    out.write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
