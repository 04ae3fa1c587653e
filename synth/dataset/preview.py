"""Contact sheets and HTML viewers of a finished dataset."""

import heapq
import zlib
from collections.abc import Sequence
from pathlib import Path

from synth.dataset import drawing
from synth.dataset.conditions import conditions_of, holds
from synth.dataset.convert import find_skeleton, read_as
from synth.dataset.layout import Dataset
from synth.dataset.records import ImageRecord
from synth.dataset.viewer import viewer_page
from synth.reporting.errors import SynthError
from synth.storage.files import write_bytes

MOST_IMAGES = 500
RUNS = 4
"""Of sequences, about so many runs of consecutive frames are shown, so that they can be played."""


def _rank(image: ImageRecord, run: int) -> tuple[int, int]:
    """A fixed but arbitrary order, in which each `run` frames of a sequence stay together."""
    name = f"{image['sequence_id']}/{image['frame_index'] // run}" if "sequence_id" in image else image["file_name"]
    return zlib.crc32(name.encode()), image["id"]


def preview(
    dataset: str | Path,
    out: str | Path | None = None,
    where: Sequence[str] = (),
    count: int = 16,
    skeleton: str = "coco",
) -> list[Path]:
    """Draws the labels on some of a dataset's images. Returns the paths of a contact sheet and an HTML viewer.

    Args:
        dataset: A dataset's folder.
        out: The contact sheet's path, by default `DATASET-preview.jpg`. The viewer goes beside it.
        where: Conditions that every image must meet, such as "light=low", "occluder" or "distance>5".
        count: How many images to show, at most 500.
        skeleton: A skeleton's name, or a list of keypoints.

    Example:
        >>> sheet, gallery = synth.preview("ds", where=["split=test", "elevation>40"])
    """
    source, points = Dataset(dataset), find_skeleton(skeleton)
    rows = ((split, *row) for split in source.splits for row in read_as(source, split, points))
    matching = (
        row for row in rows if all(holds(condition, {"split": row[0]} | conditions_of(*row[1:])) for condition in where)
    )
    count = min(count, MOST_IMAGES)
    chosen = heapq.nsmallest(count, matching, key=lambda row: _rank(row[1], max(1, count // RUNS)))
    if not chosen:
        raise SynthError(f"No image of {dataset} meets {' and '.join(where)}.")
    chosen.sort(key=lambda row: row[1]["id"])
    jpegs = [source.image_file(split, image).read() for split, image, _ in chosen]
    target = Path(out or f"{source.root}-preview.jpg")
    sheet, page = target.with_suffix(".jpg"), target.with_suffix(".html")
    if sheet.resolve() == Path(source.root.url).resolve() / "preview.jpg":
        raise SynthError(f"{sheet} is part of the dataset. Choose another --out.")
    tiles = [
        drawing.labelled(jpeg, row[2], drawing.TILE, points, row[1]) for jpeg, row in zip(jpegs, chosen, strict=True)
    ]
    write_bytes(sheet, drawing.contact_sheet(tiles, max(4, round(len(chosen) ** 0.5))))
    caption = f"{len(chosen)} of {sum(source.sizes.values()):,} images" + f", where {' and '.join(where)}" * bool(where)
    write_bytes(page, viewer_page(caption, chosen, jpegs, points))
    return [sheet, page]
