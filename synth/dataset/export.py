"""A dataset in the layout that a trainer reads. Nothing is rendered again."""

import os
import pprint
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import yaml

from synth import progress
from synth.anatomy.keypoints import KeypointSet
from synth.dataset.coco import coco_writer
from synth.dataset.convert import dropped_causes, find_skeleton, read_as
from synth.dataset.drawing import COLOURS, MIDLINE
from synth.dataset.layout import Dataset, Record, image_path
from synth.dataset.listing import Listing, listing
from synth.errors import SynthError
from synth.files import new_folder
from synth.pages import render_template
from synth.store import Store
from synth.tables import mirrored

Format = Literal["coco", "yolo", "mmpose"]
Splits = dict[str, Iterator[tuple[Record, list[Record]]]]
_LOWER_BODY = (
    "hip",
    "knee",
    "ankle",
    "foot",
    "toe",
    "heel",
    "mtp",
    "meta",
    "pelvis",
    "root",
    "sis",
    "tib",
    "fib",
    "troch",
)


def export(
    dataset: str | Path, out: str | Path, format: Format = "coco", skeleton: str = "coco", occluded: str = "keep"
) -> Path:
    """`occluded` is keep, drop, or the causes to drop, such as "object,person"."""
    source, points, dropped = Dataset(dataset), find_skeleton(skeleton), dropped_causes(occluded)
    with new_folder(Path(out)) as folder:
        write_export(source, Store.at(folder), None, format, points, dropped)
    return Path(out)


def write_export(
    dataset: Dataset, out: Store, manifest: Store | None, format: str, points: KeypointSet, dropped: tuple[str, ...]
) -> None:
    """With a manifest, the images are only listed, to be sent from the dataset."""
    if format not in _WRITERS:
        raise SynthError(f"Unknown format '{format}'; choose from {', '.join(_WRITERS)}.")
    total = dataset.description["counts"]["images"]
    with listing(out, manifest) as files, progress.task("Exporting", total, "images") as advance:

        def with_images(split: str) -> Iterator[tuple[Record, list[Record]]]:
            for image, annotations in read_as(dataset, split, points, dropped):
                path = image_path(split, image)
                files.add(path, source=dataset.root / path)
                if manifest is None:
                    _link(dataset.root / path, out / path)
                yield image, annotations
                advance(1)

        _WRITERS[format](files, {split: with_images(split) for split in dataset.splits}, points, dropped)
        note = render_template(
            "export.md", format=format, points=points, dropped=dropped, licences=dataset.description["licences"]
        )
        files.put("README.md", note.encode())


def _link(source: Store, target: Store) -> None:
    """A hard link takes no room. Across file systems there is none, and the image is copied."""
    Path(target.url).parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        return os.link(source.url, target.url)
    source.copy_to(target)


def _coco(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    for split, rows in splits.items():
        path = f"annotations/person_keypoints_{split}.json"
        with coco_writer(files.root / path, points, dropped) as add:
            for image, annotations in rows:
                add(image, annotations)
        files.add(path)


def _yolo(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    for split, rows in splits.items():
        for image, annotations in rows:
            text = "".join(
                _yolo_line(annotation, np.array([image["width"], image["height"]])) for annotation in annotations
            )
            files.put(f"labels/{split}/{Path(image['file_name']).stem}.txt", text.encode())
    folders = {split: f"images/{split}" for split in splits}
    required = dict.fromkeys(("train", "val"), next(iter(folders.values())))
    settings = {
        **required,
        **folders,
        "kpt_shape": [len(points.names), 3],
        "flip_idx": points.flips,
        "names": {0: "person"},
        "kpt_names": {0: points.names},
        "convention": points.convention,
        "dropped_occlusion": list(dropped),
    }
    files.put("data.yaml", yaml.safe_dump(settings, sort_keys=False, default_flow_style=None).encode())


def _yolo_line(annotation: Record, size: np.ndarray) -> str:
    """YOLO measures from the image's corner, half a pixel from where keypoints are measured."""
    corner, extent = np.reshape(annotation["bbox"], (2, 2)) / size
    keypoints = np.reshape(annotation["keypoints"], (-1, 3)).astype(float)
    keypoints[:, :2] = (keypoints[:, :2] + 0.5) / size * (keypoints[:, 2:] > 0)
    return (
        " ".join(f"{value:.6g}" for value in np.r_[0, corner + extent / 2, extent, keypoints.ravel()].tolist()) + "\n"
    )


def _mmpose(files: Listing, splits: Splits, points: KeypointSet, dropped: tuple[str, ...]) -> None:
    _coco(files, splits, points, dropped)

    def colour(name: str) -> list[int]:
        return list(COLOURS.get(name.split("_")[0], MIDLINE)[::-1])

    info = {
        "dataset_name": f"mocap_synth_{points.name.replace('-', '_')}",
        "paper_info": {"title": points.convention},
        "keypoint_info": {
            index: {
                "name": name,
                "id": index,
                "color": colour(name),
                "type": "lower" if any(part in name for part in _LOWER_BODY) else "upper",
                "swap": "" if mirrored(name) == name else mirrored(name),
            }
            for index, name in enumerate(points.names)
        },
        "skeleton_info": {
            index: {"link": (points.names[a], points.names[b]), "id": index, "color": colour(points.names[b])}
            for index, (a, b) in enumerate(points.edges)
        },
        "joint_weights": [1.0] * len(points.names),
        "sigmas": points.sigmas,
    }
    files.put("dataset_info.py", f"dataset_info = {pprint.pformat(info, width=110, sort_dicts=False)}\n".encode())


_WRITERS: dict[str, Callable[[Listing, Splits, KeypointSet, tuple[str, ...]], None]] = {
    "coco": _coco,
    "yolo": _yolo,
    "mmpose": _mmpose,
}
