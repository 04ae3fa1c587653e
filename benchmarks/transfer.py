"""How well models that learn from our images do on real people, beside MediaPipe and the untrained starting model.

    transfer.py [PART...] [--work FOLDER] [--dataset FOLDER] [--minutes N | --epochs N] [--crops N]

The parts are lab, quick, pose2sim, room, photographs, pretraining, probe, packs and study. With --work, what is
finished there is used again. Photographs with even ids are trained on, and those with odd ids are the test. The lab
clips are never trained on.
"""

import argparse
import os
import subprocess
import tempfile
import time
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from common import HERE, command, data, python_with, show
from transfer_lab import CLIPS, Clip, judges
from transfer_probe import Probe, half, reframed

import synth
from synth.anatomy.keypoints import COCO
from synth.dataset.crops import Crops, open_dataset
from synth.dataset.real import RealFile
from synth.evaluation.marker_alignment import LIMBS
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array
from synth.training.batches import Batches, People
from synth.training.inference import locate
from synth.training.model_files import MEDIAPIPE, load_network, save_network, starting_network
from synth.training.network import Layout, PoseNetwork
from synth.training.study.run import ARMS
from synth.training.train import real_crops
from synth.training.trainer import Budget, fit
from synth.training.validation import box_errors
from synth.vision.detector import load_detector
from synth.vision.torch_setup import normalised

PARTS = ("lab", "quick", "pose2sim", "room", "photographs", "pretraining", "probe", "packs", "study")
PHOTOGRAPHS = {"COCO": "photos", "sports": "sports"}
TEST_IMAGES = 300
SMALL = Layout(COCO, (128, 160))
"""Of the ResNet-18 that compares kinds of training data. MediaPipe has seen too many photographs to show them."""


def pck(crops: Crops, limbs: Array) -> float:
    """Of the visible limb joints but the hips, where annotators do not click the joint centre."""
    scored = (crops.flags == 2) & [name in COCO.names[LIMBS] and "hip" not in name for name in COCO.names]
    return float((box_errors(crops, np.pad(limbs, [(0, 0), (5, 0), (0, 0)])) <= PCK_SHARE)[scored].mean())


class DetectorAsYolox(torch.nn.Module):
    """Our detector behind the interface of Pose2Sim's YOLOX, so that the run needs no other download."""

    def __init__(self) -> None:
        super().__init__()
        self.detector = load_detector()

    def forward(self, bgr: torch.Tensor) -> torch.Tensor:
        found = self.detector(normalised(bgr.flip(1) / 255))
        centres, sizes = (640 * found.pred_boxes).chunk(2, 2)
        scores = found.logits.softmax(2)[..., 1:2]
        return torch.cat([centres - sizes / 2, centres + sizes / 2, scores * (scores > 0.8)], 2)


class Benchmark:
    def __init__(self, work: Path, options: argparse.Namespace) -> None:
        self.work, self.options = work, options

    @cached_property
    def dataset(self) -> Path:
        return self.options.dataset or synth.generate(data() / "c3d", self.work / "dataset", count=5000)

    def tests(self, size: tuple[int, int]) -> dict[str, Crops]:
        tests = {
            name: real_crops(half(self.work, folder, 1, TEST_IMAGES), size) for name, folder in PHOTOGRAPHS.items()
        }
        for crops in tests.values():
            crops.augment = False
        return tests

    @cached_property
    def model(self) -> Path:
        real, out, options = half(self.work, "photos", 0), self.work / "model", self.options
        minutes, began = None if options.epochs else options.minutes, time.process_time()
        report = synth.train(self.dataset, out, real.path, real.folder, minutes=minutes, epochs=options.epochs)
        row = {key: report[key] for key in ("people", "real_people", "crops", "crops_per_second", "feeding_share")}
        show("Training", [row | {"CPU minutes in this run": (time.process_time() - began) / 60}])
        return out

    @cached_property
    def networks(self) -> dict[str, PoseNetwork]:
        trained = load_network(self.model)[0]
        return {"starting model": starting_network(MEDIAPIPE, trained.layout), "ours": trained}

    @cached_property
    def clips(self) -> list[Clip]:
        return [Clip(name, self.model, self.work) for name in CLIPS]

    def lab(self) -> None:
        rows = []
        for clip in self.clips:
            found = judges(list(clip.pictures.values()))
            found |= {"starting model": clip.found_by(self.networks["starting model"]), "ours": clip.predicted()}
            rows += [{"clip": clip.name, "model": name} | clip.score(limbs) for name, limbs in found.items()]
        show("Distance from the marker-based joints, mm", rows)
        show("`synth predict` on 720×1280 video, with detection", [clip.speed for clip in self.clips])

    def quick(self) -> None:
        small, began = synth.generate(data() / "c3d", self.work / "small", count=600), time.perf_counter()
        report = synth.train(small, self.work / "quick", minutes=5)
        row = {"minutes": (time.perf_counter() - began) / 60, "crops": report["crops"]}
        network = load_network(self.work / "quick")[0]
        row |= {clip.name: clip.score(clip.found_by(network))["mm"] for clip in self.clips}
        show("Five minutes on 600 images: mm from the marker-based joints", [row])

    def study(self) -> None:
        out, photographs = self.work / "study", half(self.work, "photos", 1)
        if not (images := self.work / "images").exists():
            images.symlink_to(photographs.folder)
        report = synth.run_study(self.dataset, out, photographs.path, epochs=1, backbone=MEDIAPIPE)
        for test in "synthetic", "photographs":
            show(f"The occlusion study on {test}, % of the box", report[test]["arms"] + report[test]["differences"])
        rows = []
        for arm in ARMS:
            networks = [load_network(out / f"{arm}-seed{seed}")[0] for seed in range(report["seeds"])]
            for clip in self.clips:
                errors = [clip.score(clip.found_by(network))["mm"] for network in networks]
                rows.append({"arm": arm, "clip": clip.name, "mm": np.mean(errors), "SD": np.std(errors, ddof=1)})
        show("The occlusion study on the lab clips, over the seeds", rows)

    def room(self) -> None:
        """The plates are of the room that Pose2Sim is run on, and not of the lab clips' room."""
        cameras, lab = data() / "lab/four_cameras", {"people": {"outfits": "lab"}}
        jobs = {"small": {}, "look": lab, "plates": lab | {"calibration": cameras / "Calib.qca.txt", "plates": cameras}}
        for name, job in jobs.items():
            dataset = synth.generate(data() / "c3d", self.work / name, count=600, **job)
            synth.train(dataset, model := self.work / f"{name}-model", epochs=3)
            row = {clip.name: clip.score(clip.found_by(load_network(model)[0]))["mm"] for clip in self.clips}
            show(f"Three epochs on 600 images ({name}): mm from the marker-based joints", [row])
            self.pose2sim(model)

    def pose2sim(self, model: Path | None = None) -> None:
        detector = self.work / "detector.onnx"
        if not detector.exists():
            torch.onnx.export(DetectorAsYolox().cpu().eval(), (torch.zeros(1, 3, 640, 640),), detector, verbose=False)
        with tempfile.TemporaryDirectory() as project:
            command = [python_with("pose2sim", "pose2sim==0.10.49"), HERE / "transfer_pose2sim.py"]
            command += [data() / "lab/four_cameras", model or self.model, detector]
            quiet = os.environ | {"CI": "true", "QT_QPA_PLATFORM": "offscreen"}  # CI stops OpenVINO's telemetry
            subprocess.run(command, cwd=project, env=quiet, stdout=subprocess.DEVNULL, check=True)
            log = (Path(project) / "logs.txt").read_text().splitlines()
        wanted = "--> Mean reprojection error for all points", "In average", "Camera "
        show("Pose2Sim on four cameras", [{"its log": line} for line in log if line.startswith(wanted)])

    def resnet(self, name: str, crops: int, ours: bool, real: list[RealFile], start: str = "") -> dict[str, float]:
        """Trains on so many crops, and gives the PCK of the annotators' outputs if they were trained."""
        folder = self.work / name
        if not (folder / "weights.pt").exists():
            torch.manual_seed(0)
            network = starting_network(self.work / start if start else "microsoft/resnet-18", SMALL)
            rendered = [open_dataset(self.dataset, size=SMALL.size, augment=True)] * ours
            sources = rendered, [real_crops(file, SMALL.size) for file in real]
            batches = Batches(SMALL, *(People(each, (), True) if each else None for each in sources), 32, 0)
            fit(network, batches, Budget(max(1, round(crops / 32 / batches.per_epoch))), folder)
            save_network(network, folder / "weights.pt")
        return self.scores(load_network(folder)[0], annotators=bool(real))

    def scores(self, network: PoseNetwork, annotators: bool = False) -> dict[str, float]:
        first = len(network.layout.points.names) * annotators
        tests = self.tests(network.layout.size)
        return {name: pck(crops, locate(network, crops)[:, first:][:, LIMBS, :2]) for name, crops in tests.items()}

    def photographs(self) -> None:
        theirs = {}
        for name, crops in self.tests((384, 384)).items():
            pictures = [self.work / f"{name}-{row}.bmp" for row in range(len(crops))]
            items = [crops[row] for row in range(len(crops))]
            for picture, item in zip(pictures, items, strict=True):
                cv2.imwrite(str(picture), (255 * item["image"]).byte().flip(0).permute(1, 2, 0).numpy())
            back = np.array([item["to_image"] for item in items])
            for judge, limbs in judges(pictures).items():
                in_image = limbs @ back[:, :, :2].swapaxes(1, 2) + back[:, None, :, 2]
                theirs.setdefault(judge, {"model": judge})[name] = pck(crops, in_image)
        rows = list(theirs.values())
        rows += [{"model": name} | self.scores(network) for name, network in self.networks.items()]
        real = [half(self.work, folder, 0) for folder in PHOTOGRAPHS.values()]
        for name, ours, files in ("rendered", True, []), ("real", False, real), ("both", True, real):
            rows.append({"model": f"ResNet-18, {name}"} | self.resnet(name, self.options.crops, ours, files))
        show("PCK on held-out photographs", rows)

    def pretraining(self) -> None:
        self.resnet("rendered", self.options.crops, True, [])
        rows = []
        for people in 100, 1000:
            real = [half(self.work, "sports", 0, people)]
            for start in "", "rendered":
                scores = self.resnet(f"{start}-then-{people}", self.options.crops // 4, False, real, start)
                rows.append({"real sports photographs": people, "pre-trained on ours": bool(start)} | scores)
        show("ResNet-18's PCK after real photographs", rows)

    @cached_property
    def test_probe(self) -> Probe:
        return Probe({name: half(self.work, folder, 1, 500) for name, folder in PHOTOGRAPHS.items()})

    def probed(self, name: str, crops: Crops, *counts: int) -> None:
        probe, crops, rows = self.test_probe, reframed(crops, True), []
        features = probe.features(crops, np.random.default_rng(0).permutation(len(crops))[: max(counts)])
        for count in counts:
            scores = probe.scores([[part[:count] for part in features]] * probe.seeds)
            rows.append({"people": len(features[0][:count])} | scores)
        show(f"PCK of a small head on frozen DINOv2 features of {name}", rows)

    def probe(self) -> None:
        self.probed("our images", open_dataset(self.dataset), 2000, 1000)
        self.probed("sports photographs", real_crops(half(self.work, "sports", 0), SMALL.size), 1000)

    def packs(self) -> None:
        os.environ["SYNTH_ASSETS"], names = str(self.work / "packs"), ["hdri", "textures", "makehuman"]
        for name in names:
            command("assets", "add", data() / name, "--name", name)
        dataset = synth.generate(data() / "c3d", self.work / "with-packs", count=1150, assets=names)
        self.probed("our images with asset packs", open_dataset(dataset), 1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--dataset", type=Path, help="by default, 5,000 images are rendered")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--epochs", type=int, help="in place of --minutes, for a machine that is busy")
    parser.add_argument("--crops", type=int, default=40_000, help="for each ResNet")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark((arguments.work or Path(scratch)).resolve(), arguments)
        benchmark.work.mkdir(exist_ok=True)
        for part in arguments.parts:
            getattr(benchmark, part)()
