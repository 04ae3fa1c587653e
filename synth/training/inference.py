"""Runs a trained network on people in images."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson
import torch

from synth.anatomy.keypoints import COCO, keypoint_set
from synth.dataset.crops import Crops, read_image
from synth.dataset.layout import Record
from synth.evaluation.scoring import Rows
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.storage.files import to_json, write_bytes
from synth.training.network import PoseNetwork, best_device, decode, mixed_precision


@torch.inference_mode()
def locate(network: PoseNetwork, crops: Crops) -> Array:
    """(people, K, 3) x and y in the image, and a confidence. Each crop is seen as it is and mirrored."""
    device, found = best_device(), []
    network.to(device).eval()
    for batch in torch.utils.data.DataLoader(crops, 64):
        images = batch["image"].to(device)
        with mixed_precision(device):
            logits = (network(images) + network(images.flip(3)).flip(3)[:, crops.points.flips]) / 2
        points, back = decode(logits).cpu().numpy(), batch["to_image"].numpy()
        points[..., :2] = points[..., :2] @ back[:, :, :2].swapaxes(1, 2) + back[:, None, :, 2]
        found.append(points)
    return np.concatenate(found)


def as_results(crops: Crops, located: Array) -> list[Record]:
    """COCO's results format."""
    return [
        {
            "image_id": person["image_id"],
            "file_name": person["file_name"],
            "category_id": 1,
            "keypoints": points.astype(float).round(3).ravel().tolist(),
            "score": float(points[:, 2].mean()),
        }
        for person, points in zip(crops.people, located, strict=True)
    ]


def read_coco(path: Path) -> tuple[Rows, Path]:
    """The people of any COCO file, and the folder of its images."""
    try:
        content = orjson.loads(path.read_text(encoding="utf-8-sig"))
        people = defaultdict(list)
        for annotation in content["annotations"]:
            if (
                not annotation.get("iscrowd")
                and annotation.get("category_id", 1) == 1
                and min(annotation["bbox"][2:]) > 0
            ):
                people[annotation["image_id"]].append(annotation)
        rows = [(image, people[image["id"]]) for image in content["images"] if people[image["id"]]]
        first = rows[0][0]["file_name"]
    except (ValueError, KeyError, TypeError, IndexError):
        raise SynthError(f"{path} is not a COCO file with images and people's boxes.") from None
    split, root = path.stem.rpartition("_")[2], path.resolve().parent
    folders = [root / "images", root, root.parent / "images" / split, root.parent / split]
    folder = next((folder for folder in folders if (folder / first).is_file()), None)
    if folder is None:
        raise SynthError(f"{path} names {first}, which is in none of {', '.join(map(str, folders))}.")
    return rows, folder


def predict(weights: str | Path, images: Sequence[str | Path], out: str | Path | None = None) -> list[Record]:
    """On the boxes of one COCO file, or on images that each show one person. Returns COCO results."""
    network, stored = PoseNetwork.load(Path(weights))
    paths, folder = [Path(path) for path in images], Path()
    rows: Rows = []
    if paths[0].suffix.lower() == ".json":
        rows, folder = read_coco(paths[0])
    else:
        for number, path in enumerate(paths, 1):
            rows.append(({"id": number, "file_name": str(path)}, [{"bbox": [0, 0, *read_image(path).shape[1::-1]]}]))
    blank = {"keypoints": [0] * 3 * len(stored["names"])}
    rows = [(image, [each | blank for each in annotations]) for image, annotations in rows]
    crops = Crops(rows, folder, keypoint_set("trained", COCO.convention, stored["names"]), tuple(stored["size"]))
    results = as_results(crops, locate(network, crops))
    if out:
        write_bytes(Path(out), to_json(results))
    return results
