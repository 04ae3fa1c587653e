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
from synth.dataset.layout import Dataset, Record, image_path
from synth.reporting.errors import SynthError
from synth.reporting.pages import Section, data_url, html_page
from synth.storage.files import write_bytes

MOST_IMAGES = 500
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


def facts(split: str, image: Record, annotations: list[Record]) -> Record:
    """What images can be chosen by."""
    lead, conditions = annotations[0] if annotations else {}, dict(image["conditions"])
    look = {key: lead.get(key, "") for key in ("skin_tone", "hair", "top", "bottom")}
    return {"split": split, "camera": image["camera"]["name"], **conditions.pop("effects"), **conditions, **look}


def _holds(condition: str, known: Record) -> bool:
    parts = re.fullmatch(r"\s*(\w+)\s*(?:(!=|<=|>=|=|<|>)=?\s*(.*?)\s*)?", condition.lower())
    if not parts or parts[1] not in known:
        raise SynthError(
            f"Unknown condition '{condition}'; "
            f"{suggest(parts[1] if parts else condition, known)} Write it as light=low or distance>5."
        )
    key, sign, wanted = parts[1], parts[2] or "=", parts[3] or "true"
    if isinstance(known[key], bool | str):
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
    """Writes a contact sheet (.jpg) and a gallery (.html) of images that meet every condition.

    By default they go beside the dataset.
    """
    source, points = Dataset(dataset), find_skeleton(skeleton)
    rows = ((split, *row) for split in source.splits for row in read_as(source, split, points))
    matching = (row for row in rows if all(_holds(condition, facts(*row)) for condition in where))
    chosen = heapq.nsmallest(
        min(count, MOST_IMAGES), matching, key=lambda row: zlib.crc32(row[1]["file_name"].encode())
    )
    if not chosen:
        raise SynthError(f"No image of {dataset} meets {' and '.join(where)}.")
    chosen.sort(key=lambda row: row[1]["id"])
    jpegs = [(source.root / image_path(split, image)).read() for split, image, _ in chosen]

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
