"""Do real trainers take our exports as they are? Ultralytics trains for an epoch, and mmpose loads every skeleton.

The dataset has no val split, so that neither may validate on its training images.
"""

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
train, val = model.trainer.train_loader.dataset, model.trainer.test_loader.dataset
print("loaded:", ultralytics.__version__, sum(len(label["cls"]) for label in train.labels + val.labels),
      len(set(train.im_files) & set(val.im_files)), *model.trainer.validator.sigma)
"""
MMPOSE = """
import pathlib, sys, pycocotools.coco, pycocotools.cocoeval, pycocotools.mask
for name in "", ".coco", ".cocoeval", ".mask":  # stands in for mmpose's fork, which needs compiling
    sys.modules["xtcocotools" + name] = sys.modules["pycocotools" + name]
import mmengine, mmpose, mmpose.datasets
mmengine.init_default_scope("mmpose")
base = mmpose.__path__[0] + "/.mim/configs/body_2d_keypoint/topdown_heatmap/coco/td-hm_res50_8xb64-210e_coco-256x192.py"
for root in sys.argv[1:]:
    readme = pathlib.Path(root, "README.md").read_text().replace("THIS_FOLDER", root)
    lines = [line[4:] for line in readme.splitlines() if line.startswith("    ")]
    pathlib.Path(root, "config.py").write_text("\\n".join([f"_base_ = {base!r}", *lines]))
    config = mmengine.Config.fromfile(root + "/config.py")
    data = mmpose.datasets.build_dataset(config.train_dataloader.dataset)
    assert data[0]["inputs"].ndim == 3 and config.val_dataloader is None
    print("loaded:", mmpose.__version__, len(data), *data.metainfo["flip_indices"])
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
    recordings = write_samples(folder)
    dataset = synth.generate(recordings, folder / "ds", count=30, size=(320, 240), quality="draft", splits={"train": 1})
    people = [person for _, own in Dataset(dataset).read("train") for person in own]

    def output(script: str, *arguments: Path) -> str:
        (folder / "Ultralytics").mkdir(exist_ok=True)
        (folder / "Ultralytics/Arial.ttf").touch()  # or Ultralytics tries to download it
        offline = os.environ | {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(folder)}
        return subprocess.run(
            [python, "-c", script, *arguments], cwd=folder, env=offline, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def loaded(log: str) -> list[list[str]]:
        return [line.split()[1:] for line in log.splitlines() if line.startswith("loaded:")]

    log = output(ULTRALYTICS, synth.export(dataset, folder / "yolo", "yolo", "h36m17") / "data.yaml")
    ((version, count, in_both, *sigmas),) = loaded(log)
    sound = "0 corrupt" in log and "ignoring corrupt" not in log and in_both == "0"
    sound &= list(map(float, sigmas)) == KEYPOINT_SETS["h36m17"].sigmas
    rows = [(f"Ultralytics {version}", "h36m17", len(people), count, sound)]
    log = output(MMPOSE, *(synth.export(dataset, folder / name, "mmpose", name) for name in KEYPOINT_SETS))
    labelled = sum(person["num_keypoints"] > 0 for person in people)
    for points, (version, count, *flips) in zip(KEYPOINT_SETS.values(), loaded(log), strict=True):
        rows.append((f"mmpose {version}", points.name, labelled, count, list(map(int, flips)) == points.flips))
    show(
        "Trainers", [dict(zip(("trainer", "skeleton", "people", "loaded", "sound"), row, strict=True)) for row in rows]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
