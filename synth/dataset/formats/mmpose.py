"""mmpose's format: COCO files, and the description of the skeleton that it reads as `metainfo`."""

import pprint
import re

from synth.config.tables import mirrored
from synth.dataset.drawing import side_colour
from synth.dataset.formats import Export, coco

_LOWER_BODY = "hip|knee|ankle|foot|toe|heel|mtp|meta|pelvis|root|sis|tib|fib|troch"
_DATALOADER = """\
    {split}_dataloader = dict(dataset=dict(
        type="CocoDataset",
        data_root="THIS_FOLDER",
        ann_file="annotations/person_keypoints_{split}.json",
        data_prefix=dict(img="images/{split}/"),
        metainfo=dict(from_file="THIS_FOLDER/dataset_info.py"),
        bbox_file=None,
    ))
"""
_EVALUATOR = '    {split}_evaluator = dict(ann_file="THIS_FOLDER/annotations/person_keypoints_{split}.json")\n'
_USED = {"train": _DATALOADER, "val": _DATALOADER + _EVALUATOR, "test": _DATALOADER + _EVALUATOR}
_UNUSED = dict.fromkeys(_USED, "    {split}_dataloader = {split}_evaluator = {split}_cfg = None\n") | {
    "train": "    train_dataloader = train_cfg = optim_wrapper = param_scheduler = None\n"
}


def write(export: Export) -> str:
    """Writes the COCO files and `dataset_info.py`."""
    coco.write(export)
    points = export.points

    def colour(name: str) -> list[int]:
        return list(side_colour(name)[::-1])

    info = {
        "dataset_name": f"mocap_synth_{points.name.replace('-', '_')}",
        "paper_info": {"title": points.convention},
        "keypoint_info": {
            index: {
                "name": name,
                "id": index,
                "color": colour(name),
                "type": "lower" if re.search(_LOWER_BODY, name) else "upper",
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
    text = f"dataset_info = {pprint.pformat(info, width=110, sort_dicts=False)}\n"
    export.files.put("dataset_info.py", text.encode())
    lines = ((_USED if split in export.splits else _UNUSED)[split].format(split=split) for split in _USED)
    return (
        f"Put these lines in a configuration whose `_base_` is a model with {len(points.names)} keypoints. "
        "They turn off each stage that has no split.\n\n" + "".join(lines).rstrip()
    )
