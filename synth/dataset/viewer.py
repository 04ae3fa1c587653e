"""What the label viewer in `assets/viewer` is given: an index to filter, each image's labels, and a page to run in."""

import re
from array import array
from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from synth.anatomy.keypoints import KeypointSet
from synth.dataset.conditions import appearance_of, conditions_of
from synth.dataset.drawing import force_arrows
from synth.dataset.layout import image_path
from synth.dataset.records import CAUSES, Annotation, ImageRecord
from synth.geometry.arrays import Array
from synth.reporting.pages import data_url, render_template

Row = tuple[str, ImageRecord, list[Annotation]]
"""An image with its split and its people."""
MOST_NUMBERS = 10
"""A condition with more distinct numbers than this is divided into ranges."""
MOST_VALUES = 50_000
ZERO = ord("0")
"""A column of the index is a string with one character for each row: its value's number, counted from this one."""
ABSENT = "not recorded"
_CAUSE = {cause: chr(ZERO + number) for number, cause in enumerate(CAUSES)}
_OF_IMAGES = ("id", "width", "height", "frame_index", "time", "crowds")
_OF_PEOPLE = ("keypoints", "occlusion", "visible_fraction", "measured", "bbox", "segmentation", "source")


class _Facet:
    """One thing to filter by, with its value in each row."""

    def __init__(self, rows_before: int) -> None:
        self.numbers: dict[Any, int] = {None: 0}
        self.rows = array("I", [0]) * rows_before

    def add(self, value: Any) -> None:
        self.rows.append(self.numbers.setdefault(value, len(self.numbers)))

    def finish(self) -> tuple[list[str], Array]:
        """The names of its values, in order, and each row's number among them."""
        values = list(self.numbers)[1:]
        numeric = all(isinstance(value, int | float) for value in values)
        if numeric and len(values) > MOST_NUMBERS:
            edges = MaxNLocator(6, steps=[1, 2, 3, 5, 10]).tick_values(min(values), max(values))
            names = [f"{low + 0:g} to {high + 0:g}" for low, high in pairwise(edges)]
            numbers = np.digitize(values, edges[1:-1]).tolist()
        else:
            names = list(dict.fromkeys(map(_name, sorted(values, key=None if numeric else _name))))
            place = {name: number for number, name in enumerate(names)}
            numbers = [place[_name(value)] for value in values]
        used, rows = np.unique(np.array([len(names), *numbers])[np.asarray(self.rows)], return_inverse=True)
        return [[*names, ABSENT][number] for number in used], rows


def _name(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) or "none" if isinstance(value, tuple) else str(value)


def _column(numbers: Array) -> str:
    return (numbers + ZERO).astype("<u2").tobytes().decode("utf-16-le")


def _values(split: str, image: ImageRecord, person: Annotation | None) -> dict[str, Any]:
    """What one person can be filtered by. Sensor effects are left out: they are many, and the viewer lists them."""
    effects = image["conditions"].get("effects", {})
    found: dict[str, Any] = {"split": split}
    if person:
        found |= {key: person["source"].get(key) for key in ("subject", "trial")}
    found |= conditions_of(image, [person] if person else [])
    return {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in found.items()
        if key not in effects and not isinstance(value, dict)
    }


def image_index(rows: Iterable[Row], points: KeypointSet) -> dict[str, Any]:
    """The viewer's index of images whose annotations hold these keypoints.

    It has the images' `ids` and `sequences`, and a row for each person: the `images` that they are in, the `facets` in
    which they differ, and what hides each of their `joints`. An image without people has one row too.
    """
    ids, sequences, images = list[int](), list[int | None](), list[int]()
    facets: dict[str, _Facet] = {}
    causes, nobody = bytearray(), chr(ZERO + len(CAUSES)) * len(points.names)
    for split, image, annotations in rows:
        for person in annotations or (None,):
            values = _values(split, image, person)
            facets |= {key: _Facet(len(images)) for key in values if key not in facets}
            for key, facet in facets.items():
                facet.add(values.get(key))
            hidden = "".join(map(_CAUSE.__getitem__, person["occlusion"])) if person else ""
            causes += (hidden + nobody)[: len(nobody)].encode()  # an earlier release may have had fewer keypoints
            images.append(len(ids))
        ids.append(image["id"])
        sequences.append(image.get("sequence_id"))
    finished = {key: facet.finish() for key, facet in facets.items()}
    return {
        "ids": ids,
        "sequences": sequences if set(sequences) - {None} else None,
        "images": images,
        "facets": [
            {"name": key, "values": names, "column": _column(numbers)}
            for key, (names, numbers) in finished.items()
            if 1 < len(names) <= MOST_VALUES
        ],
        "causes": CAUSES,
        "joints": {name: causes[row :: len(nobody)].decode() for row, name in enumerate(points.names)},
    }


def image_labels(split: str, image: ImageRecord, annotations: Sequence[Annotation]) -> dict[str, Any]:
    """What the viewer draws and lists for one image."""
    return {key: value for key, value in image.items() if key in _OF_IMAGES} | {
        "path": image_path(split, image),
        "conditions": {"split": split} | conditions_of(image, []),
        "people": [_person(person, image) for person in annotations],
    }


def _person(person: Annotation, image: ImageRecord) -> dict[str, Any]:
    reactions = person.get("ground_reaction", {}).items()
    forces = {f"{side}_force": f"{np.linalg.norm(each['force']):.0f} N" for side, each in reactions if each}
    return {key: value for key, value in person.items() if key in _OF_PEOPLE} | {
        "details": appearance_of(person) | forces | ({"EMG": person["emg"]} if person.get("emg") else {}),
        "arrows": {side: ends.tolist() for side, ends in force_arrows(person, image).items()},
    }


def skeleton_record(points: KeypointSet) -> dict[str, Any]:
    """A skeleton as the viewer draws it."""
    return {"names": points.names, "edges": points.edges}


def viewer_page(caption: str, rows: Sequence[Row], jpegs: Sequence[bytes], points: KeypointSet) -> bytes:
    """One HTML file with the viewer and these images in it."""
    sources = {file.name: file.read_text("utf-8") for file in (files("synth.assets") / "viewer").iterdir()}
    modules = {  # a module in a data URL cannot import by a relative path, but it can by a name in the import map
        name: data_url(re.sub(r'from "\./', 'from "', text).encode(), "text/javascript")
        for name, text in sorted(sources.items())
        if name.endswith(".js")
    }
    content = {
        "index": image_index(rows, points),
        "skeletons": {points.name: skeleton_record(points)},
        "labels": [image_labels(*row) | {"url": data_url(jpeg)} for row, jpeg in zip(rows, jpegs, strict=True)],
    }
    styles = [data_url(sources[name].encode(), "text/css") for name in ("theme.css", "viewer.css")]
    return render_template("viewer.html", caption=caption, modules=modules, styles=styles, content=content).encode()
