"""Joins shards into a finished dataset, in one pass and constant memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack

import numpy as np
import orjson

from synth.anatomy.keypoints import ANATOMICAL, ANNOTATOR, COCO
from synth.dataset import drawing
from synth.dataset.card import PLOTS, DatasetStatistics, card
from synth.dataset.coco import coco_writer
from synth.dataset.convert import OCCLUDING, drop, select
from synth.dataset.description import Description, Provenance
from synth.dataset.layout import ANNOTATION_FILES, DESCRIPTION, FORMAT_VERSION, image_path
from synth.dataset.listing import fingerprint, listing
from synth.dataset.records import Annotation, ImageRecord
from synth.dataset.shards import ShardEntry
from synth.dataset.validation import LeakCheck
from synth.dataset.video import write_videos
from synth.geometry.arrays import spread
from synth.reporting.errors import SynthError
from synth.storage.store import Store

PREVIEW_IMAGES = 16
_CONTENTS = {
    "coco": (COCO, ()),
    "visible_only": (COCO, OCCLUDING),
    "anatomical": (ANATOMICAL, ()),
    "coco-annotator": (ANNOTATOR, ()),
}


def assemble(
    root: Store,
    manifest: Store | None,
    splits: Mapping[str, tuple[int, Iterable[ShardEntry]]],
    provenance: Provenance,
    more_files: Iterable[str] = (),
) -> Description:
    """Write the annotation files, the card and the checksums, from each split's size and entries in order of id.

    dataset.json comes last, and only if every image has its labels and nothing leaks between the splits. A folder
    that has that file is complete. `more_files` are in the folder already, and get checksums too.
    """
    statistics, leaks, tiles = DatasetStatistics(), LeakCheck(), []
    shown = set(spread(np.arange(1, sum(size for size, _ in splits.values()) + 1), PREVIEW_IMAGES).tolist())
    (root / DESCRIPTION).remove()
    with listing(root, manifest) as files:
        for split, (size, entries) in splits.items():
            paths = {kind: ANNOTATION_FILES[kind].format(split) for kind in provenance["annotation_files"]}
            with ExitStack() as stack:
                writers = {
                    kind: stack.enter_context(coco_writer(root / path, *_CONTENTS[kind]))
                    for kind, path in paths.items()
                }
                for entry in _complete(root, split, size, entries):
                    image, annotations = entry["image"], entry["annotations"]
                    for kind, records in _variants(image, annotations).items():
                        if kind in writers:
                            writers[kind](image, records)
                    for path, known in entry["files"].items():
                        files.add(path, known)
                    statistics.add(split, image, annotations)
                    leaks.add(split, annotations)
                    if image["id"] in shown:
                        jpeg = (root / image_path(split, image)).read()
                        tiles.append(drawing.labelled(jpeg, annotations, record=image))
            for path in paths.values():
                files.add(path)
            if provenance["job"]["video"]:
                write_videos(files, split)
        for path in more_files:
            files.add(path)
        for leak in leaks.problems(provenance["split_by"]):
            raise _unfinished(leak)
        description: Description = {"format_version": FORMAT_VERSION, **provenance, "counts": statistics.counts()}
        description["trials"] = [each | {"annotations": statistics.trials[each["id"]]} for each in provenance["trials"]]
        files.put("preview.jpg", drawing.contact_sheet(tiles))
        files.put(PLOTS, statistics.plots())
        files.put("README.md", card(description, statistics.poses))
        text = orjson.dumps(description, option=orjson.OPT_INDENT_2)
        files.add(DESCRIPTION, fingerprint(text))
    (root / DESCRIPTION).write(text)
    return description


def _complete(root: Store, split: str, size: int, entries: Iterable[ShardEntry]) -> Iterator[ShardEntry]:
    """The entries, checked against the split's size and the images in its folder."""
    labelled = last = 0
    for entry in entries:
        if entry["split"] != split or entry["image"]["id"] <= last:
            raise _unfinished(f"image {entry['image']['id']} is in the wrong split, or there twice")
        labelled, last = labelled + 1, entry["image"]["id"]
        yield entry
    present = sum(bool(re.fullmatch(r"\d{8}\.jpg", name)) for name in (root / "images" / split).names())
    if not labelled == present == size:
        raise _unfinished(f"{split} should have {size} images, but has {present} pictures and labels for {labelled}")


def _unfinished(cause: str) -> SynthError:
    return SynthError(f"The dataset was not finished: {cause}. Run or resume the job again, which repairs that.")


def _variants(image: ImageRecord, annotations: list[Annotation]) -> dict[str, list[Annotation]]:
    clicked = [annotation.pop("annotator", None) for annotation in annotations]
    coco = [select(annotation, image, COCO) for annotation in annotations]
    return {
        "coco": coco,
        "visible_only": [drop(annotation, OCCLUDING) for annotation in coco],
        "anatomical": annotations,
        "coco-annotator": [{**each, **fields} for each, fields in zip(coco, clicked, strict=True) if fields],
    }
