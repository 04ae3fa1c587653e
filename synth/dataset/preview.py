"""Contact sheets and galleries of a finished dataset."""

import heapq
import operator
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from synth.config.userfiles import suggest
from synth.dataset import drawing
from synth.dataset.convert import find_skeleton, read_as
from synth.dataset.layout import Dataset, image_path
from synth.dataset.records import Annotation, AppearanceFields, Conditions, ImageRecord
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section, data_url, html_page
from synth.storage.files import write_bytes

MOST_IMAGES = 500
_APPEARANCE = AppearanceFields.__optional_keys__
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


def conditions_of(image: ImageRecord, annotations: list[Annotation]) -> dict[str, Any]:
    """An image's conditions, camera name and sensor effects, with the appearance of its first person."""
    conditions: dict[str, Any] = dict(image["conditions"])
    appearance = {key: value for each in annotations[:1] for key, value in each.items() if key in _APPEARANCE}
    return {"camera": image["camera"]["name"], **conditions.pop("effects", {}), **conditions, **appearance}


def _holds(condition: str, known: dict[str, Any]) -> bool:
    parts = re.fullmatch(r"\s*(\w+)\s*(?:(!=|<=|>=|=|<|>)=?\s*(.*?)\s*)?", condition.lower())
    if parts and parts[1] not in known and parts[1] in _APPEARANCE | Conditions.__optional_keys__:
        return False
    if not parts or parts[1] not in known:
        raise SynthError(
            f"Unknown condition '{condition}'; "
            f"{suggest(parts[1] if parts else condition, known)} Write it as light=low or distance>5."
        )
    key, sign, wanted = parts[1], parts[2] or "=", parts[3] or "true"
    if not isinstance(known[key], int | float) or isinstance(known[key], bool):
        return sign in ("=", "!=") and _COMPARISONS[sign](str(known[key]).lower(), wanted)
    try:
        return _COMPARISONS[sign](known[key], float(wanted))
    except ValueError:
        raise SynthError(f"'{condition}' needs a number, with a point for decimals.") from None


def preview(
    dataset: str | Path,
    out: str | Path | None = None,
    where: Sequence[str] = (),
    count: int = 16,
    skeleton: str = "coco",
) -> list[Path]:
    """Draws the labels on some of a dataset's images. Returns the paths of a contact sheet and an HTML gallery.

    Args:
        dataset: A dataset's folder.
        out: The contact sheet's path, by default `DATASET-preview.jpg`. The gallery goes beside it.
        where: Conditions that every image must meet, such as "light=low", "occluder" or "distance>5".
        count: How many images to show, at most 500.
        skeleton: A skeleton's name, or a list of keypoints.

    Example:
        >>> sheet, gallery = synth.preview("ds", where=["split=test", "elevation>40"])
    """
    source, points = Dataset(dataset), find_skeleton(skeleton)
    rows = ((split, *row) for split in source.splits for row in read_as(source, split, points))
    matching = (
        row
        for row in rows
        if all(_holds(condition, {"split": row[0]} | conditions_of(*row[1:])) for condition in where)
    )
    chosen = heapq.nsmallest(
        min(count, MOST_IMAGES), matching, key=lambda row: zlib.crc32(row[1]["file_name"].encode())
    )
    if not chosen:
        raise SynthError(f"No image of {dataset} meets {' and '.join(where)}.")
    chosen.sort(key=lambda row: row[1]["id"])
    jpegs = [source.image_file(split, image).read() for split, image, _ in chosen]

    def drawn(box: tuple[int, int]) -> list[Any]:
        return [drawing.labelled(jpeg, row[2], box, points) for jpeg, row in zip(jpegs, chosen, strict=True)]

    captions = [
        f"{image_path(*row[:2])}: "
        + ", ".join(f"{k} {v}" for k, v in row[1]["conditions"].items() if v and k != "effects")
        for row in chosen
    ]
    tiles = [
        (data_url(drawing.encode(image, 85)), caption)
        for image, caption in zip(drawn((640, 640)), captions, strict=True)
    ]
    key = "Left is blue and right is orange. A dot is visible and a ring is occluded."
    target = Path(out or f"{source.root}-preview.jpg")
    sheet, gallery = target.with_suffix(".jpg"), target.with_suffix(".html")
    if sheet.resolve() == Path(source.root.url).resolve() / "preview.jpg":
        raise SynthError(f"{sheet} is part of the dataset. Choose another --out.")
    write_bytes(sheet, drawing.contact_sheet(drawn(drawing.TILE), max(4, round(len(chosen) ** 0.5))))
    write_bytes(gallery, html_page("Dataset preview", [Section(" and ".join(where) or "All images", key, tiles=tiles)]))
    return [sheet, gallery]
