"""The occlusion study: identical networks that differ only in which labels they learn from."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import orjson

from synth.anatomy.keypoints import COCO
from synth.arrays import Array, length
from synth.dataset.crops import Crops, open_dataset
from synth.dataset.layout import CHECKSUMS, Dataset, Record
from synth.dataset.listing import fingerprint
from synth.errors import SynthError
from synth.files import require_empty, to_json, write_bytes
from synth.pages import Section, html_page
from synth.study.differences import paired_difference
from synth.study.network import best_device
from synth.study.prediction import as_results, locate, read_coco
from synth.study.scoring import PCK_SHARE
from synth.study.training import ARMS, Regime, targets, train

FORMAT_VERSION = 1
FEWEST_LABELS = 10
"""People in photographs are scored when they have so many keypoints."""
PAIRS = (("all", "visible"), ("random", "visible"), ("all", "random"))
_HIPS = np.array([name.endswith("hip") for name in COCO.names])
_LIMBS = np.arange(len(COCO.names)) >= COCO.names.index("left_shoulder")


@dataclass(frozen=True)
class _Test:
    crops: Crops
    groups: Array
    grouped_by: str
    subsets: dict[str, Array]

    def errors(self, located: Array) -> Array:
        """As a share of the box's longer side."""
        truth, boxes = (np.array([person[key] for person in self.crops.people]) for key in ("keypoints", "box"))
        return length(located[..., :2] - truth[..., :2]) / boxes[:, 2:].max(1, keepdims=True)


def run_study(
    dataset: str | Path, out: str | Path, test: str | Path | None = None, seeds: int = 3, epochs: int = Regime.epochs,
    batch: int = Regime.batch, size: tuple[int, int] = Regime.size, backbone: str = Regime.backbone,
) -> Record:  # fmt: skip
    """Trains every arm for each seed, and writes report.json, report.html and the weights.

    Run it again to resume or add seeds.
    """
    source, out, regime = Dataset(dataset), Path(out), Regime(epochs, batch, size, backbone)
    if any(side % 32 or side < 64 for side in size):
        raise SynthError("The crop's width and height must be multiples of 32, from 64.")
    held_out = next((split for split in ("test", "val") if split in source.splits), None)
    if held_out is None or "train" not in source.splits:
        raise SynthError(
            f"{dataset} needs a train split and a test or val split. Generate it from more recordings or images."
        )
    tests = {"synthetic": _synthetic(open_dataset(dataset, held_out, size=size))} | (
        {"photographs": _photographs(Path(test), size)} if test else {}
    )
    _claim(
        out, {"format_version": FORMAT_VERSION, "dataset": fingerprint(source.root / CHECKSUMS)[0], **asdict(regime)}
    )
    crops = open_dataset(dataset, "train", size=size, augment=True)

    errors: dict[str, dict[str, list[Array]]] = {name: {arm: [] for arm in ARMS} for name in tests}
    losses: dict[str, list[list[float]]] = {arm: [] for arm in ARMS}
    for seed in range(seeds):
        for arm in ARMS:
            network, history = train(crops, arm, seed, regime, out / f"{arm}-seed{seed}")
            losses[arm].append(history)
            for name, each in tests.items():
                located = locate(network, each.crops)
                write_bytes(out / f"{arm}-seed{seed}" / f"{name}.json", to_json(as_results(each.crops, located)))
                errors[name][arm].append(each.errors(located))

    report: Record = {"format_version": FORMAT_VERSION, "seeds": seeds, **asdict(regime), "device": best_device().type}
    report |= {"training_people": len(crops), "split_by": source.description["split_by"], "test_split": held_out}
    report |= {"labels": {arm: int(targets(crops, arm, 0).sum()) for arm in ARMS}, "losses": losses}
    report |= {
        name: _compare(each, {arm: np.array(values) for arm, values in errors[name].items()}, crops)
        for name, each in tests.items()
    }
    report["conclusion"] = _conclusion(report["synthetic"]["differences"][0])
    write_bytes(out / "report.json", orjson.dumps(report, option=orjson.OPT_INDENT_2))
    write_bytes(
        out / "report.html", html_page("Training with and without occluded joints", _sections(report, list(tests)))
    )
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


def _flags(crops: Crops) -> Array:
    return np.array([person["keypoints"][:, 2] for person in crops.people])


def _synthetic(crops: Crops) -> _Test:
    subjects, trials = (np.array([person["source"][key] for person in crops.people]) for key in ("subject", "trial"))
    groups, unit = (subjects, "subject") if len(set(subjects)) > 1 else (trials, "trial")
    return _Test(crops, groups, unit, {"visible": _flags(crops) == 2, "occluded": _flags(crops) == 1})


def _photographs(path: Path, size: tuple[int, int]) -> _Test:
    rows, folder = read_coco(path)
    if any(len(each.get("keypoints", ())) != 3 * len(COCO.names) for _, people in rows for each in people):
        raise SynthError(f"{path} must give COCO's 17 keypoints for every person.")
    crops = Crops(
        [
            (image, [p for p in people if np.count_nonzero(p["keypoints"][2::3]) >= FEWEST_LABELS])
            for image, people in rows
        ],
        folder,
        COCO,
        size,
    )
    if not len(crops):
        raise SynthError(f"Nobody in {path} has {FEWEST_LABELS} or more labelled keypoints.")
    visible = _flags(crops) == 2
    subsets = {
        "visible limb joints": visible & _LIMBS,
        "the same without hips": visible & _LIMBS & ~_HIPS,
        "visible hips": visible & _HIPS,
        "occluded": _flags(crops) == 1,
    }
    return _Test(crops, np.array([person["image_id"] for person in crops.people]), "photograph", subsets)


def _mean_pose(training: Crops, test: Crops) -> Array:
    """The training set's mean pose in its box, put in each test box."""
    (keypoints, boxes), others = (
        [np.array([p[key] for p in training.people]) for key in ("keypoints", "box")],
        np.array([p["box"] for p in test.people]),
    )
    relative = (keypoints[..., :2] - boxes[:, None, :2]) / boxes[:, None, 2:]
    mean = np.ma.average(relative, 0, np.repeat(keypoints[..., 2:] > 0, 2, 2)).filled(0.5)
    return others[:, None, :2] + mean * others[:, None, 2:]


def _compare(test: _Test, errors: dict[str, Array], training: Crops) -> Record:
    """Errors are in per cent of the box."""
    everything = errors | {"constant mean pose": test.errors(_mean_pose(training, test.crops))[None]}
    return {
        "people": len(test.crops),
        "grouped_by": test.grouped_by,
        "arms": [
            {
                "joints": name,
                "arm": arm,
                "error": float(100 * values[:, counted].mean()),
                "pck": float(np.mean(values[:, counted] <= PCK_SHARE)),
            }
            for name, counted in test.subsets.items()
            if counted.any()
            for arm, values in everything.items()
        ],
        "differences": [
            {"joints": name, "arms": f"{a} − {b}"}
            | paired_difference(100 * errors[a], 100 * errors[b], counted, test.groups)
            for name, counted in test.subsets.items()
            for a, b in PAIRS
        ],
    }


def _conclusion(primary: Record) -> str:
    start = (
        "Training on occluded joints too changes the error on visible "
        f"joints by {primary['difference']:+.2f}% of the box"
    )
    if primary["low"] is None:
        return f"{start}, which {primary['verdict']}."
    verdict = {"lower": "It helps the visible joints", "higher": "It harms the visible joints"}.get(
        primary["verdict"], "That is within the noise"
    )
    return f"{start} (95% interval {primary['low']:+.2f} to {primary['high']:+.2f}). {verdict}."


def _sections(report: Record, tests: list[str]) -> list[Section]:
    design = (
        f"{report['training_people']} training people, splits by {report['split_by']}, "
        f"{report['epochs']} epochs, {report['seeds']} seed(s)."
    )
    arms = [
        {"arm": arm, "labels": report["labels"][arm], "first loss": runs[0][0], "last loss": runs[0][-1]}
        for arm, runs in report["losses"].items()
    ]
    sections = [Section("Result", f"{report['conclusion']} {design}", arms)]
    for name in tests:
        part = report[name]
        sections.append(
            Section(
                f"On {name}: {part['people']} people",
                f"Error in % of the box's longer side; PCK within {PCK_SHARE} of it.",
                part["arms"],
            )
        )
        sections.append(
            Section(
                "Paired differences in error",
                f"95% intervals over seeds and groups, one for each {part['grouped_by']}.",
                part["differences"],
            )
        )
    return sections
