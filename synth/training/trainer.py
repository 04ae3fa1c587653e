"""Trains one arm of the study. Everything but the choice of targets follows from the seed alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from synth.anatomy.keypoints import KEYPOINT
from synth.config.tables import SIDES
from synth.dataset.crops import Crops
from synth.geometry.arrays import Array
from synth.reporting import progress
from synth.storage.files import atomic
from synth.training.network import BACKBONE, PoseNetwork, best_device, heat_map_loss, mixed_precision

ARMS = ("all", "visible", "random")
LEARNING_RATE, BACKBONE_SHARE = 4e-3, 0.25
FACING_WEIGHT = 4


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int = 20
    batch: int = 32
    size: tuple[int, int] = (128, 160)
    backbone: str = BACKBONE


def targets(crops: Crops, arm: str, seed: int) -> Array:
    """(people, K) the labels that an arm learns from. `random` drops as many of each joint's as `visible` does."""
    flags = crops.flags
    counted = flags > 0 if arm == "all" else flags == 2
    if arm == "random":
        random = np.random.default_rng([seed, 1])
        for kept, labelled in zip(counted.T, flags.T > 0, strict=True):
            kept[labelled] = random.permutation(kept[labelled])
    return counted


def _order(crops: Crops, random: np.random.Generator) -> Array:
    """An epoch's people, with those who face the camera drawn more often, as they are in photographs.

    With fronts and backs in balance, left and right joints lie alike on average, and a network long confuses them.
    """
    x = crops.column("keypoints")[..., 0]
    left, right = ([KEYPOINT[f"{side}_{joint}"] for joint in ("shoulder", "hip")] for side in SIDES)
    facing = (x[:, left] - x[:, right]).sum(1) / crops.column("box")[:, 2:].max(1)
    weights = np.interp(facing, (-0.1, 0.15), (1, FACING_WEIGHT))
    evenly = (np.arange(len(crops)) + random.random()) / len(crops)
    return random.permutation(np.searchsorted(np.cumsum(weights) / weights.sum(), evenly).clip(max=len(crops) - 1))


def batches(crops: Crops, counted: Array, seed: int, epoch: int, size: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Images, keypoints and which of those count."""
    crops.seed, crops.epoch = seed, epoch
    order = _order(crops, np.random.default_rng([seed, 2, epoch]))
    groups = [rows.tolist() for rows in np.array_split(order, max(1, len(order) // size))]
    loader = torch.utils.data.DataLoader(
        crops, batch_sampler=groups, num_workers=0 if best_device().type == "cpu" else 6
    )
    random = torch.Generator().manual_seed(1_000_003 * seed + epoch)
    for rows, batch in zip(groups, loader, strict=True):
        own = torch.from_numpy(counted[rows])
        own = torch.where(batch["flipped"][:, None], own[:, crops.points.flips], own)
        yield _recolour(batch["image"], random), batch["keypoints"], own & (batch["visibility"] > 0)


def _recolour(images: Tensor, random: torch.Generator) -> Tensor:
    """Other colours, contrast and grain, and a blotchy texture that renders lack. It hides nothing."""

    def normal(*shape: int) -> Tensor:
        return torch.randn(len(images), *shape, generator=random)

    grey = images.mean(1, keepdim=True)
    images = grey + (images - grey) * (0.9 + 0.4 * normal(1, 1, 1)).clamp(min=0)
    gamma, gain = torch.exp(0.25 * normal(1, 1, 1)), torch.exp(0.15 * normal(1, 1, 1) + 0.07 * normal(3, 1, 1))
    images, (height, width) = images.clamp(min=0.002) ** gamma * gain, images.shape[2:]
    coarse = (normal(1, height // cell, width // cell) for cell in (2, 5, 12))
    blotches = sum(functional.interpolate(each, (height, width), mode="bilinear") for each in coarse)
    return (images * (1 + 0.09 * normal(1, 1, 1).abs() * blotches)).clamp(0, 1)


def train(
    crops: Crops, arm: str, seed: int, settings: TrainingSettings, folder: Path
) -> tuple[PoseNetwork, list[float]]:
    """The network, and its mean loss in each epoch.

    It goes on from a checkpoint in the folder, and leaves weights.pt there.
    """
    weights, checkpoint, device = folder / "weights.pt", folder / "checkpoint.pt", best_device()
    if weights.exists():
        network, stored = PoseNetwork.load(weights)
        return network, stored["losses"]
    torch.manual_seed(seed)
    network = PoseNetwork.pretrained(settings.backbone, len(crops.points.names))
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        [value for name, value in network.named_parameters() if name.startswith("backbone") == inside]
        for inside in (True, False)
    ]
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=0.02, fused=True)
    steps = settings.epochs * max(1, len(crops) // settings.batch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [BACKBONE_SHARE * LEARNING_RATE, LEARNING_RATE], steps + 20, pct_start=0.1, cycle_momentum=False
    )
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser, "schedule": schedule}
    losses: list[float] = []
    if checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        losses = state["losses"]
        for name, part in parts.items():
            part.load_state_dict(state[name])

    counted = targets(crops, arm, seed)
    network.train()
    with progress.task(
        f"Seed {seed}, arm {arm}", settings.epochs * len(crops), "crops", len(losses) * len(crops)
    ) as advance:
        for epoch in range(len(losses), settings.epochs):
            seen = []
            for images, keypoints, own in batches(crops, counted, seed, epoch, settings.batch):
                with mixed_precision(device):
                    logits = network(images.to(device))
                loss = heat_map_loss(logits, keypoints.to(device), own.to(device))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                seen.append(loss.item())
                advance(len(images))
            losses.append(float(np.mean(seen)))
            with atomic(checkpoint) as file:
                torch.save({name: part.state_dict() for name, part in parts.items()} | {"losses": losses}, file)
    with atomic(weights) as file:
        network.save(file, names=crops.points.names, size=settings.size, losses=losses)
    checkpoint.unlink()
    return network, losses
