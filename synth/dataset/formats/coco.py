"""COCO keypoint files, one for each split."""

from synth.dataset.coco import coco_writer
from synth.dataset.formats import Export
from synth.dataset.layout import ANNOTATION_FILES


def write(export: Export) -> str:
    """Writes `annotations/person_keypoints_SPLIT.json`."""
    for split, rows in export.splits.items():
        path = ANNOTATION_FILES["coco"].format(split)
        with coco_writer(export.files.root / path, export.points, export.dropped, export.licences) as add:
            for image, annotations in rows:
                add(image, annotations)
        export.files.add(path)
    return "`file_name` is relative to `images/SPLIT/`. The category holds the OKS `sigmas` and `flip_index`."
