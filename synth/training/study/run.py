"""`synth study`: trains each arm for each seed, and compares the arms."""

from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch

from synth.dataset.convert import find_skeleton
from synth.dataset.crops import Crops, open_dataset
from synth.dataset.layout import CHECKSUMS, Dataset
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.storage.files import Paths, file_digest, path_list, to_json, write_bytes
from synth.training.batches import Batches, People
from synth.training.inference import locate
from synth.training.model_files import FORMAT_VERSION as WEIGHTS_VERSION
from synth.training.model_files import WEIGHTS, load_network, save_network, starting_network
from synth.training.network import Batch, Layout, PoseNetwork
from synth.training.prediction_files import coco_result
from synth.training.study.held_out import compare, real_tests, synthetic
from synth.training.study.page import conclusion, study_page
from synth.training.trainer import CHECKPOINT, Budget, claim, fit
from synth.training.validation import box_errors
from synth.vision.torch_setup import best_device

FORMAT_VERSION = 1
ARMS = ("all", "visible", "random")


def targets(crops: Crops, arm: str, seed: int) -> Array:
    """(people, K) the labels that an arm learns from. `random` drops as many of each joint's as `visible` does."""
    flags = crops.flags
    counted = flags > 0 if arm == "all" else flags == 2
    if arm == "random":
        random = np.random.default_rng([seed, 1])
        for kept, labelled in zip(counted.T, flags.T > 0, strict=True):
            kept[labelled] = random.permutation(kept[labelled])
    return counted


def run_study(
    dataset: str | Path,
    out: str | Path,
    test: Paths | None = None,
    seeds: int = 3,
    epochs: int = 20,
    batch: int = 32,
    size: tuple[int, int] = (128, 160),
    backbone: str = "microsoft/resnet-18",
    skeleton: str = "coco",
) -> dict[str, Any]:
    """Compares training with and without occluded joints. Call it again to resume, or to add seeds.

    Args:
        dataset: A dataset with a train split and a test or val split.
        out: The folder for `report.json`, `report.html` and each network's weights.
        test: Real people to score on too: a COCO keypoint file of photographs, datasets from `label`, or both.
        seeds: How many times each of the three arms is trained.
        epochs: Passes over the train split.
        batch: Crops in a batch.
        size: The crop's width and height in pixels, unless the starting model has its own.
        backbone: The starting model: a Transformers backbone or ViTPose by name or folder, or `mediapipe`.
        skeleton: A skeleton's name, or a list of keypoints.

    Returns:
        The content of `report.json`.

    Example:
        >>> print(synth.run_study("dataset", "study", seeds=2, epochs=12)["conclusion"])
    """
    source, out, points = Dataset(dataset), Path(out), find_skeleton(skeleton)
    if any(side % 32 or side < 64 for side in size):
        raise SynthError("The crop's width and height must be multiples of 32, from 64.")
    held_out = next((split for split in ("test", "val") if split in source.splits), None)
    if held_out is None or "train" not in source.splits:
        raise SynthError(
            f"{dataset} needs a train split and a test or val split. Generate it from more recordings or images."
        )
    settings: dict[str, Any] = {"epochs": epochs, "batch": batch, "size": size, "backbone": backbone}
    settings |= {} if points.name == "coco" else {"keypoints": points.names}
    mark = {"format_version": FORMAT_VERSION, "dataset": file_digest(source.root / CHECKSUMS)}
    claim(out, "study.json", mark | settings)
    layout = Layout(points, size, auxiliary=False)
    finished = next(out.glob(f"*/{WEIGHTS}"), None)
    layout = (load_network(finished)[0] if finished else starting_network(backbone, layout)).layout
    tests = {"synthetic": synthetic(open_dataset(dataset, held_out, skeleton, size=layout.size))}
    tests |= real_tests(path_list(test or ()), layout)
    crops = open_dataset(dataset, "train", skeleton, size=layout.size, augment=True)

    errors: dict[str, dict[str, list[Array]]] = {name: {arm: [] for arm in ARMS} for name in tests}
    losses: dict[str, list[list[float]]] = {arm: [] for arm in ARMS}
    for seed in range(seeds):
        _refuse_mixed_trainers([out / f"{arm}-seed{seed}" / WEIGHTS for arm in ARMS])
        encoded: dict[int, Batch] = {}
        for arm in ARMS:
            folder = out / f"{arm}-seed{seed}"
            network, history = _trained(crops, arm, seed, layout, settings, folder, encoded)
            losses[arm].append(history)
            for name, each in tests.items():
                located = locate(network, each.crops)
                ids, files = (each.crops.column(key).tolist() for key in ("image_id", "file_name"))
                write_bytes(folder / f"{name}.json", to_json(list(map(coco_result, ids, files, located))))
                errors[name][arm].append(box_errors(each.crops, located))

    report = {"format_version": FORMAT_VERSION, "seeds": seeds, **settings, "device": best_device().type}
    report |= {"training_people": len(crops), "split_by": source.description["split_by"], "test_split": held_out}
    report |= {"labels": {arm: int(targets(crops, arm, 0).sum()) for arm in ARMS}, "losses": losses}
    report |= {
        name: compare(each, {arm: np.array(values) for arm, values in errors[name].items()}, crops)
        for name, each in tests.items()
    }
    report["conclusion"] = conclusion(report["synthetic"]["differences"][0])
    write_bytes(out / "report.json", orjson.dumps(report, option=orjson.OPT_INDENT_2))
    write_bytes(out / "report.html", study_page(report, list(tests)))
    return report


def _trained(
    crops: Crops, arm: str, seed: int, layout: Layout, settings: dict[str, Any], folder: Path, encoded: dict[int, Batch]
) -> tuple[PoseNetwork, list[float]]:
    """An arm's network, and its mean loss in each epoch. All but the choice of labels follows from the seed."""
    if (folder / WEIGHTS).exists():
        network, stored = load_network(folder)
        return network, stored["losses"]
    torch.manual_seed(seed)
    network = starting_network(settings["backbone"], layout)
    people = People([crops], [targets(crops, arm, seed)], favour_fronts=not network.knows_people)
    batches = Batches(layout, people, None, settings["batch"], seed)
    title = f"Seed {seed}, arm {arm}"
    losses = fit(network, batches, Budget(settings["epochs"]), folder, title=title, encoded=encoded).losses
    save_network(network, folder / WEIGHTS, losses=losses)
    (folder / CHECKPOINT).unlink()
    return network, losses


def _refuse_mixed_trainers(weights: list[Path]) -> None:
    """The arms of one seed are compared in pairs, so one version of the trainer must have made them all."""
    finished = [path for path in weights if path.exists()]
    if len(finished) < len(weights):
        for path in finished:
            if load_network(path)[1]["format_version"] < WEIGHTS_VERSION:
                raise SynthError(
                    f"An earlier mocap-synth trained {path.parent}, but not every arm of that seed, and augmentation "
                    "has changed since. Move that folder away and run the study again, so that the arms stay alike."
                )
