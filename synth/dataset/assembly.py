"""Shards to a finished dataset, in one pass and constant memory."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import groupby

import numpy as np
import orjson

from synth.anatomy.keypoints import ANATOMICAL, ANNOTATOR, COCO
from synth.dataset import drawing
from synth.dataset.card import PLOTS, DatasetStatistics, card
from synth.dataset.coco import coco_writer
from synth.dataset.convert import OCCLUDING, drop, select
from synth.dataset.layout import ANNOTATION_FILES, DESCRIPTION, FORMAT_VERSION, Record, image_path
from synth.dataset.listing import fingerprint, listing
from synth.dataset.video import write_videos
from synth.geometry.arrays import spread
from synth.storage.store import Store

PREVIEW_IMAGES = 16
_CONTENTS = {
    "coco": (COCO, ()),
    "visible_only": (COCO, OCCLUDING),
    "anatomical": (ANATOMICAL, ()),
    "coco-annotator": (ANNOTATOR, ()),
}


def assemble(root: Store, manifest: Store, entries: Iterable[Record], total: int, facts: Record) -> None:
    """`facts` go into dataset.json, which is written last: a folder that has it is complete."""
    statistics, tiles = DatasetStatistics(), []
    shown = set(spread(np.arange(1, total + 1), PREVIEW_IMAGES).tolist())
    with listing(root, manifest) as files:
        for split, members in groupby(entries, key=lambda entry: entry["split"]):
            paths = {kind: ANNOTATION_FILES[kind].format(split) for kind in facts["annotation_files"]}
            with ExitStack() as stack:
                writers = {
                    kind: stack.enter_context(coco_writer(root / path, *_CONTENTS[kind]))
                    for kind, path in paths.items()
                }
                for entry in members:
                    image, annotations = entry["image"], entry["annotations"]
                    for kind, records in _variants(image, annotations).items():
                        if kind in writers:
                            writers[kind](image, records)
                    for path, known in entry["files"].items():
                        files.add(path, known)
                    statistics.add(split, image, annotations)
                    if image["id"] in shown:
                        tiles.append(drawing.labelled((root / image_path(split, image)).read(), annotations))
            for path in paths.values():
                files.add(path)
            if facts["job"]["video"]:
                write_videos(files, split)
        trials = [trial | {"annotations": statistics.trials[trial["id"]]} for trial in facts["trials"]]
        description = {"format_version": FORMAT_VERSION, **facts, "counts": statistics.counts(), "trials": trials}
        files.put("preview.jpg", drawing.contact_sheet(tiles))
        files.put(PLOTS, statistics.plots())
        files.put("README.md", card(description))
        text = orjson.dumps(description, option=orjson.OPT_INDENT_2)
        files.add(DESCRIPTION, fingerprint(text))
    (root / DESCRIPTION).write(text)


def _variants(image: Record, annotations: list[Record]) -> dict[str, list[Record]]:
    clicked = [annotation.pop("annotator", {}) for annotation in annotations]
    coco = [select(annotation, image, COCO) for annotation in annotations]
    return {
        "coco": coco,
        "visible_only": [drop(annotation, OCCLUDING) for annotation in coco],
        "anatomical": annotations,
        "coco-annotator": [annotation | fields for annotation, fields in zip(coco, clicked, strict=True)],
    }
