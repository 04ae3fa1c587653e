"""`synth train`: from datasets to a model folder."""

import math
import time
from collections import Counter
from pathlib import Path
from typing import Any

import orjson
import torch

from synth.anatomy.keypoints import COCO
from synth.dataset.convert import find_skeleton
from synth.dataset.crops import Crops, open_dataset
from synth.dataset.layout import CHECKSUMS, Dataset
from synth.dataset.leaks import refuse_leaks
from synth.dataset.real import RealFile
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import Paths, file_digest, path_list, to_json, write_bytes
from synth.training.batches import Batches, People
from synth.training.inference import locate
from synth.training.model_files import MEDIAPIPE, WEIGHTS, save_network, start_name, starting_network
from synth.training.model_report import model_card, report_page
from synth.training.network import Layout
from synth.training.onnx_export import export_onnx, pose2sim_lines
from synth.training.trainer import CHECKPOINT, Budget, claim, fit
from synth.training.validation import Sample, validator
from synth.vision.torch_setup import best_device

FORMAT_VERSION = 1
DEFAULT_MINUTES, DEFAULT_EPOCHS = 30, 20
SIZE = (192, 256)
"""The crop's width and height, for a starting model that has none of its own."""
FEWEST_REAL_LABELS = 6
"""People in photographs with fewer labelled keypoints are mostly tiny or cut off, and are left out."""


def train(
    datasets: Paths,
    out: str | Path,
    real: Paths = (),
    real_images: Paths = (),
    start: str | Path = MEDIAPIPE,
    skeleton: str = "halpe26",
    occluded: str = "keep",
    minutes: float | None = None,
    epochs: int | None = None,
    batch: int = 32,
    seed: int = 0,
    different_people: bool = False,
) -> dict[str, Any]:
    """Fine-tunes a pretrained pose model, and writes it to a folder for Pose2Sim. Call it again to resume.

    Args:
        datasets: Dataset folders. Their train splits are learnt from, and their val splits choose the best weights.
        out: The model's folder.
        real: COCO keypoint files of real photographs, which are mixed into every batch.
        real_images: The folder of each of those files' pictures, if not `images/` beside it.
        start: `mediapipe`, an earlier model's folder, or a Transformers ViTPose or backbone by name or folder.
        skeleton: A skeleton's name, or a list of keypoints.
        occluded: `drop` leaves the positions of occluded keypoints unlearnt.
        minutes: The time for the whole call, apart from downloading the starting model.
        epochs: Passes over the datasets. With neither limit, training stops after 20 epochs or 30 minutes.
        batch: Crops in a batch.
        seed: Of the new layers, the order of the people and the augmentation.
        different_people: Says that datasets of different recordings show different people.

    Returns:
        The content of `report.json`.

    Example:
        >>> report = synth.train("dataset", "model", real="photos/person_keypoints.json", minutes=30)
        >>> report["trained"]["hips_and_knees_mm"]
    """
    began, out, points = time.monotonic(), Path(out), find_skeleton(skeleton)
    if occluded not in ("keep", "drop"):
        raise SynthError(f"--occluded takes keep or drop, not '{occluded}'.")
    if batch < 2 or seed < 0 or not all(0 < limit < math.inf for limit in (minutes, epochs) if limit is not None):
        raise SynthError("--minutes and --epochs must be above 0, --batch at least 2, and --seed at least 0.")
    if minutes is None and epochs is None:
        minutes, epochs = DEFAULT_MINUTES, DEFAULT_EPOCHS
    sources, photographs = [Dataset(path) for path in path_list(datasets)], _real_files(real, real_images)
    if not sources:
        raise SynthError("Give at least one dataset.")
    for source in sources:
        source.annotation_file("train")
    settings = {"format_version": FORMAT_VERSION, "start": start_name(start), "keypoints": points.names}
    settings |= {"occluded": occluded, "minutes": minutes, "epochs": epochs, "batch": batch, "seed": seed}
    settings["datasets"] = [file_digest(source.root / CHECKSUMS) for source in sources]
    settings["real"] = [file_digest(file.path) for file in photographs]
    claim(out, "training.json", settings)
    if (out / "report.json").exists():
        return dict(orjson.loads((out / "report.json").read_bytes()))

    torch.manual_seed(seed)
    loading = time.monotonic()
    network = starting_network(start, Layout(points, SIZE))
    began += time.monotonic() - loading
    if any("real_video" in source.description for source in sources):
        network.pull = 0  # a lab's own markers on its own people know better than the starting model
    layout, least_flag = network.layout, 1 + (occluded == "drop")
    labelled = [open_dataset(path, "train", skeleton, size=layout.size, augment=True) for path in path_list(datasets)]
    mixed_in = [real_crops(file, layout.size) for file in photographs]
    if not all(map(len, labelled)):
        raise SynthError("A dataset's train split has nobody with keypoints. Generate more or larger images.")
    own, others = (
        People(crops, [each.flags >= least_flag for each in crops], not network.knows_people) if crops else None
        for crops in (labelled, mixed_in)
    )

    most = int(min(1000, max(16, 20 * (minutes or math.inf))))
    unscored = _leak(sources, different_people)
    validation, test = (None if unscored else Sample.of(sources, split, layout, most) for split in ("val", "test"))
    test = test or validation
    with progress.task("Trying the starting model", 1, "steps") as advance:
        validate = validator(network, validation) if validation else None
        rehearsal = time.monotonic()
        before = test.scores(locate(network, test.crops)) if test else None
        if minutes:  # doing now what must be done at the end tells how much time to keep for it
            export_onnx(network)
        advance(1)
    now = time.monotonic()
    seconds = 60 * (minutes or math.inf) - (now - began) - 1.25 * (now - rehearsal) - 5
    batches = Batches(layout, own, others, batch, seed)
    history = fit(network, batches, Budget(epochs or math.inf, max(seconds, 1)), out, validate)

    with progress.task("Writing the model", 1, "steps") as advance:
        network.licences = list(dict.fromkeys(network.licences + _licences(sources, photographs)))
        save_network(network, out / WEIGHTS)
        write_bytes(out / "model.onnx", export_onnx(network))
        write_bytes(out / "pose2sim.toml", pose2sim_lines(layout, out / "model.onnx").encode())
        located = locate(network, test.crops) if test else None
        report = settings | {"skeleton": points.name, "size": list(layout.size), "device": best_device().type}
        report |= {"people": len(own or ()), "real_people": len(others or ()), "licences": network.licences}
        report |= history.summary() | {"split": test.split if test else None, "untrained": before}
        report["unscored"] = None if test else unscored or "The datasets have nobody in a val or test split."
        report["trained"] = test.scores(located) if test and located is not None else None
        write_bytes(out / "README.md", model_card(report, layout))
        write_bytes(out / "report.html", report_page(report, test, located))
        write_bytes(out / "report.json", to_json(report))
        (out / CHECKPOINT).unlink()
        advance(1)
    return report


def _leak(sources: list[Dataset], different_people: bool) -> str | None:
    """Why the datasets' val and test splits would flatter a model that is trained on all of them, if they would."""
    try:
        refuse_leaks(sources, different_people)
    except SynthError as error:
        message = str(error)
        for number, source in enumerate(sources, 1):  # a folder's name may be a patient's
            message = message.replace(f"{source.root} ", f"Dataset {number} ")
        return message
    return None


def _real_files(real: Paths, images: Paths) -> list[RealFile]:
    files, folders = path_list(real), path_list(images)
    if folders and len(folders) != len(files):
        raise SynthError("Give --real-images once for each --real, in the same order, or not at all.")
    return [RealFile(file, folders[number] if folders else None) for number, file in enumerate(files)]


def real_crops(file: RealFile, size: tuple[int, int]) -> Crops:
    """The well-labelled people of a real COCO file, with augmentation."""
    rows = (
        (image, [each for each in people if each["num_keypoints"] >= FEWEST_REAL_LABELS and not each["iscrowd"]])
        for image, people in file.read(COCO)
    )
    crops = Crops(rows, file.folder, COCO, size, augment=True)
    if not len(crops):
        raise SynthError(f"Nobody in {file.path} has {FEWEST_REAL_LABELS} or more of COCO's keypoints labelled.")
    return crops


def _licences(sources: list[Dataset], photographs: list[RealFile]) -> list[str]:
    """Files go by their checksums, since a path may name a patient."""
    lines = [f"Dataset, {part}: {terms}" for each in sources for part, terms in each.description["licences"].items()]
    for file in photographs:
        used = Counter(file.licences.get(str(image.get("license")), "not stated") for image, _ in file.read(COCO))
        name = f"Real photographs of the file with SHA-256 {file_digest(file.path)[:12]}"
        lines += [f"{name}, {count} of them: {terms}" for terms, count in used.items()]
    return lines
