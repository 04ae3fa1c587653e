"""Runs Pose2Sim through triangulation, in its own environment and in an empty folder: VIDEOS MODEL DETECTOR.onnx

The configuration is that of Pose2Sim's demo with the model's pose2sim.toml, but for the detector, which runs seldom.
"""

import ast
import logging
import shutil
import sys
import tomllib
from pathlib import Path

from Pose2Sim import Pose2Sim

logging.basicConfig(filename="logs.txt", format="%(message)s", level=logging.INFO, force=True)
videos, model, detector = map(Path, sys.argv[1:])
for pattern, folder in ("*.mp4", Path("videos")), ("Calib.toml", Path("calibration")):
    folder.mkdir()
    for file in videos.glob(pattern):
        shutil.copyfile(file, folder / file.name)
pose = tomllib.loads((model / "pose2sim.toml").read_text())["pose"]
pose["mode"] = repr(ast.literal_eval(pose["mode"]) | {"det_model": str(detector)})
pose |= {"det_frequency": 20, "display_detection": False, "save_video": "none", "parallel_workers_pose": False}
for step in Pose2Sim.poseEstimation, Pose2Sim.personAssociation, Pose2Sim.triangulation:
    step({"project": {"project_dir": str(Path.cwd())}, "pose": pose})
