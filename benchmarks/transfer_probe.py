"""A quick measure of how much a set of people teaches about real photographs, for judging a change to the renderer.

A small head learns the limb joints from frozen DINOv2 features of each set, and is scored on other, real people. All
sets give the same number of people, in boxes made from their keypoints alone, so that they are framed alike.
"""

import json
from pathlib import Path

import numpy as np
import torch
import transformers
from common import data
from torch import Tensor, nn

from synth.anatomy.keypoints import COCO
from synth.dataset.crops import Crops
from synth.dataset.real import RealFile
from synth.evaluation.marker_alignment import LIMBS
from synth.evaluation.scoring import PCK_SHARE
from synth.geometry.arrays import Array
from synth.training.train import real_crops
from synth.vision.torch_setup import mixed_precision, normalised

SIZE, PATCH, UPSAMPLING, WIDTH = (168, 224), 14, 4, 96
STEPS, BATCH = 700, 24
SCORED = torch.tensor(["hip" not in name for name in COCO.names[LIMBS]])
CPU = torch.device("cpu")
COLUMNS, ROWS = (side // PATCH for side in SIZE)
_X, _Y = ((torch.arange(UPSAMPLING * count) + 0.5) * PATCH / UPSAMPLING - 0.5 for count in (COLUMNS, ROWS))
CELLS = torch.stack(torch.meshgrid(_X, _Y, indexing="xy"), 2).flatten(0, 1)


def half(work: Path, folder: str, parity: int, most: int | None = None) -> RealFile:
    """The photographs with even or odd ids."""
    content = json.loads((data() / folder / "person_keypoints.json").read_text())
    content["images"] = [image for image in content["images"] if image["id"] % 2 == parity][:most]
    ids = {image["id"] for image in content["images"]}
    content["annotations"] = [each for each in content["annotations"] if each["image_id"] in ids]
    (path := work / f"{folder}-{parity}-{most}.json").write_text(json.dumps(content))
    return RealFile(path, data() / folder / "images")


def reframed(crops: Crops, augment: bool) -> Crops:
    """Those with 8 or more limb joints that span 60 pixels, each in a box a quarter larger than that span."""
    rows = []
    for name, keypoints in zip(crops.column("file_name"), crops.column("keypoints"), strict=True):
        known = keypoints[LIMBS][keypoints[LIMBS, 2] > 0, :2]
        if len(known) >= 8 and (span := np.ptp(known, axis=0)).max() >= 60:
            box = [*(known.min(0) - span / 8), *(1.25 * span)]
            rows.append(({"id": 0, "file_name": str(name)}, [{"bbox": box, "keypoints": keypoints}]))
    return Crops(rows, crops.folder, COCO, SIZE, augment)


class Head(nn.Module):
    """Two transformer layers over the patches, then a heat map for each limb joint."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.15), nn.Linear(channels, WIDTH))
        self.position = nn.Parameter(0.02 * torch.randn(ROWS * COLUMNS, WIDTH))
        layers = (nn.TransformerEncoderLayer(WIDTH, 3, 2 * WIDTH, 0, batch_first=True, norm_first=True) for _ in "12")
        self.mix = nn.Sequential(*layers)
        self.blend, self.joints = nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.Conv2d(WIDTH, 12 * UPSAMPLING**2, 1)

    def forward(self, patches: Tensor) -> Tensor:
        with mixed_precision(CPU):
            grid = self.mix(self.embed(patches.float()) + self.position).mT.unflatten(2, (ROWS, COLUMNS))
            maps = self.joints(nn.functional.gelu(self.blend(grid)))
        return nn.functional.pixel_shuffle(maps.float(), UPSAMPLING).flatten(2)


def trained_head(patches: Tensor, joints: Tensor, flags: Tensor, seed: int, steps: int) -> Head:
    torch.manual_seed(seed)
    head = Head(patches.shape[2])
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps)
    for rows in torch.randint(len(patches), (steps, BATCH)):
        labelled = flags[rows] > 0
        gaussians = (torch.cdist(joints[rows][labelled], CELLS).square() / -32).softmax(1)
        optimiser.zero_grad()
        nn.functional.cross_entropy(head(patches[rows])[labelled], gaussians).backward()
        optimiser.step()
        schedule.step()
    return head.eval()


class Probe:
    """Holds the features of the test photographs, on whose visible limb joints but the hips it scores."""

    seeds = 2

    def __init__(self, tests: dict[str, RealFile], steps: int = STEPS) -> None:
        self.steps = steps
        self.backbone = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
        framed = {name: reframed(real_crops(file, SIZE), False) for name, file in tests.items()}
        self.tests = {name: self.features(crops, np.arange(len(crops))) for name, crops in framed.items()}

    @torch.no_grad()
    def features(self, crops: Crops, chosen: Array) -> list[Tensor]:
        """For the chosen people: patch features, limb joints, their flags, and the joints' span in the crop."""
        parts = []
        for batch in torch.utils.data.DataLoader(torch.utils.data.Subset(crops, chosen.tolist()), 8):
            with mixed_precision(CPU):
                patches = self.backbone(normalised(batch["image"])).last_hidden_state[:, 1:].bfloat16()
            labels = batch["keypoints"][:, LIMBS], batch["visibility"][:, LIMBS]
            parts.append((patches, *labels, batch["to_image"][:, 0, 0]))
        *columns, shrink = map(torch.cat, zip(*parts, strict=True))
        return [*columns, torch.tensor(crops.column("box")[chosen, 2:].max(1)) / 1.25 / shrink]

    def scores(self, sets: list[list[Tensor]]) -> dict[str, object]:
        """Each test's PCK, as a mean and for each seed. `sets` holds the `features` that each seed learns from."""
        heads, row = [trained_head(*each[:3], seed, self.steps) for seed, each in enumerate(sets)], {}
        for name, test in self.tests.items():
            each = [_pck(head, *test) for head in heads]
            row |= {name: float(np.mean(each)), f"{name} by seed": ", ".join(f"{value:.3f}" for value in each)}
        return row


@torch.no_grad()
def _pck(head: Head, patches: Tensor, joints: Tensor, flags: Tensor, spans: Tensor) -> float:
    found = CELLS[torch.cat([head(part).argmax(2) for part in patches.split(64)])]
    near = (found - joints).norm(dim=2) <= PCK_SHARE * spans[:, None]
    return near[(flags == 2) & SCORED].float().mean().item()
