"""Do real trainers take our exports as they are? Ultralytics trains for an epoch, and mmpose loads every skeleton."""

import os
import subprocess
import tempfile
from pathlib import Path

from common import python_with, show

import synth
from synth.anatomy.keypoints import KEYPOINT_SETS
from synth.dataset.layout import Dataset
from synth.mocap.simulation import write_samples

ULTRALYTICS = """
import sys, ultralytics
model = ultralytics.YOLO("yolo11n-pose.yaml")
model.train(data=sys.argv[1], epochs=1, imgsz=160, batch=8, workers=0,
            project=sys.argv[1] + ".runs", amp=False, plots=False, pretrained=False, device="cpu")
print(ultralytics.__version__, sum(len(label["cls"]) for label in model.trainer.train_loader.dataset.labels))
"""
MMPOSE = """
import sys, pycocotools.coco, pycocotools.cocoeval, pycocotools.mask
for name in "", ".coco", ".cocoeval", ".mask":  # stands in for mmpose's fork, which needs compiling
    sys.modules["xtcocotools" + name] = sys.modules["pycocotools" + name]
import mmpose, mmpose.datasets
for root in sys.argv[1:]:
    data = mmpose.datasets.CocoDataset(
        data_root=root, ann_file="annotations/person_keypoints_train.json", data_prefix=dict(img="images/train/"),
        metainfo=dict(from_file=root + "/dataset_info.py"), pipeline=[mmpose.datasets.LoadImage()],
    )
    assert data[0]["img"].ndim == 3
    print("loaded:", mmpose.__version__, len(data), *data[0]["flip_indices"])
"""


def main(folder: Path) -> None:
    python = python_with(
        "trainers",
        "torch==2.14.1",
        "torchvision==0.29.1",
        "ultralytics",
        "mmengine",
        "mmcv-lite==2.1.0",
        "pycocotools",
        "json_tricks",
        "munkres",
        "scipy",
        "setuptools<80",
    )
    subprocess.run([python, "-m", "pip", "install", "-qq", "--no-deps", "mmpose==1.3.2"], check=True)
    dataset = synth.generate(write_samples(folder), folder / "ds", count=30, size=(320, 240), quality="draft")
    people = Dataset(dataset).description["counts"]["splits"]["train"]["annotations"]

    def output(script: str, *arguments: Path) -> str:
        (folder / "Ultralytics").mkdir(exist_ok=True)
        (folder / "Ultralytics/Arial.ttf").touch()  # or Ultralytics tries to download it
        offline = os.environ | {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(folder)}
        return subprocess.run(
            [python, "-c", script, *arguments], cwd=folder, env=offline, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    log = output(ULTRALYTICS, synth.export(dataset, folder / "yolo", "yolo") / "data.yaml")
    version, loaded = log.split()[-2:]
    rows = [
        {
            "trainer": f"Ultralytics {version}",
            "skeleton": "coco",
            "people": people,
            "loaded": loaded,
            "sound": "0 corrupt" in log and "ignoring corrupt" not in log,
        }
    ]
    lines = output(
        MMPOSE, *(synth.export(dataset, folder / name, "mmpose", name) for name in KEYPOINT_SETS)
    ).splitlines()
    lines = [line.removeprefix("loaded:") for line in lines if line.startswith("loaded:")]
    for points, (version, loaded, *flips) in zip(KEYPOINT_SETS.values(), map(str.split, lines), strict=True):
        rows.append(
            {
                "trainer": f"mmpose {version}",
                "skeleton": points.name,
                "people": people,
                "loaded": loaded,
                "sound": list(map(int, flips)) == points.flips,
            }
        )
    show("Trainers", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
