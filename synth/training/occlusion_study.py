"""The occlusion study: identical networks that differ only in which labels they learn from."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson

from synth.dataset.crops import open_dataset
from synth.dataset.layout import CHECKSUMS, Dataset, Record
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.storage.files import file_digest, require_empty, to_json, write_bytes
from synth.training.held_out import compare, photographs, synthetic
from synth.training.inference import as_results, locate
from synth.training.network import best_device
from synth.training.study_page import conclusion, study_page
from synth.training.trainer import ARMS, TrainingSettings, targets, train

FORMAT_VERSION = 1


def run_study(
    dataset: str | Path,
    out: str | Path,
    test: str | Path | None = None,
    seeds: int = 3,
    epochs: int = TrainingSettings.epochs,
    batch: int = TrainingSettings.batch,
    size: tuple[int, int] = TrainingSettings.size,
    backbone: str = TrainingSettings.backbone,
) -> Record:
    """Trains every arm for each seed, and writes report.json, report.html and the weights.

    Run it again to resume or add seeds.
    """
    source, out, settings = Dataset(dataset), Path(out), TrainingSettings(epochs, batch, size, backbone)
    if any(side % 32 or side < 64 for side in size):
        raise SynthError("The crop's width and height must be multiples of 32, from 64.")
    held_out = next((split for split in ("test", "val") if split in source.splits), None)
    if held_out is None or "train" not in source.splits:
        raise SynthError(
            f"{dataset} needs a train split and a test or val split. Generate it from more recordings or images."
        )
    tests = {"synthetic": synthetic(open_dataset(dataset, held_out, size=size))}
    if test:
        tests["photographs"] = photographs(Path(test), size)
    _claim(out, {"format_version": FORMAT_VERSION, "dataset": file_digest(source.root / CHECKSUMS), **asdict(settings)})
    crops = open_dataset(dataset, "train", size=size, augment=True)

    errors: dict[str, dict[str, list[Array]]] = {name: {arm: [] for arm in ARMS} for name in tests}
    losses: dict[str, list[list[float]]] = {arm: [] for arm in ARMS}
    for seed in range(seeds):
        for arm in ARMS:
            network, history = train(crops, arm, seed, settings, out / f"{arm}-seed{seed}")
            losses[arm].append(history)
            for name, each in tests.items():
                located = locate(network, each.crops)
                write_bytes(out / f"{arm}-seed{seed}" / f"{name}.json", to_json(as_results(each.crops, located)))
                errors[name][arm].append(each.errors(located))

    report: Record = {
        "format_version": FORMAT_VERSION,
        "seeds": seeds,
        **asdict(settings),
        "device": best_device().type,
    }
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


def _claim(out: Path, settings: Record) -> None:
    mark = out / "study.json"
    if not mark.exists():
        require_empty(out)
        write_bytes(mark, to_json(settings))
    elif mark.read_bytes() != to_json(settings):
        if any(out.glob("*/*.pt")):
            raise SynthError(
                f"{out} holds a study with another dataset or other settings, "
                "which is left as it is. Choose another --out."
            )
        write_bytes(mark, to_json(settings))
