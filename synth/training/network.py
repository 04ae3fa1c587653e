"""What the trainer, the exporter and `predict` need from a top-down pose network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from torch import Tensor, nn

from synth.anatomy.keypoints import COCO, KeypointSet

Batch = dict[str, Tensor]
"""Tensors whose first axis counts crops. The labels are `keypoints` (N, outputs, 2) in the crop's pixels, `flags`
(N, outputs) with COCO's v or `UNKNOWN`, and `counted` (N, outputs), the positions that are to be learnt."""
UNKNOWN = -1
"""The flag of an output that a crop has no label for. 0 means that the keypoint is known to be outside the crop."""
CONFIDENCE_RADIUS = 0.05
"""A confidence is the probability that the true keypoint is within this share of the box's longer side."""
KEYPOINT_THRESHOLD = 0.3
"""Pose2Sim drops keypoints with a lower confidence."""


@dataclass(frozen=True)
class Layout:
    """A network's input and outputs."""

    points: KeypointSet
    size: tuple[int, int]
    """The crop's width and height in pixels."""
    auxiliary: bool = True
    """Whether it also predicts occlusion and, after `points`, COCO's 17 keypoints where annotators click them."""

    @property
    def names(self) -> list[str]:
        """The name of each output."""
        return self.points.names + COCO.names * self.auxiliary

    @cached_property
    def flips(self) -> list[int]:
        """For each output, the one that it becomes in a mirrored image."""
        return self.points.flips + [len(self.points.names) + each for each in COCO.flips] * self.auxiliary


class PoseNetwork(nn.Module):
    """Calling it on (N, 3, height, width) RGB between 0 and 1 gives (N, outputs, 4), from each crop and its mirror.

    The four are x and y in the crop's pixels, the confidence, and the probability that the keypoint is occluded. A
    network without auxiliary outputs gives the first three. To add a kind of network, subclass this and list it in
    `model_files.py`.
    """

    kind: ClassVar[str]
    knows_people: ClassVar[bool] = True
    """Whether its starting weights already find keypoints."""
    updates: ClassVar[int] = 1
    """Optimiser steps for each new batch. A network with a costly frozen part takes several, on stored features."""
    pull: float = 0
    """The weight of a loss that holds keypoints near the starting model's, which has learnt from real people."""

    def __init__(self, layout: Layout, config: dict[str, Any]) -> None:
        super().__init__()
        self.layout, self.config = layout, config
        self.licences: list[str] = []

    @property
    def trainable(self) -> nn.Module:
        """The part that training changes."""
        return self

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For the optimiser, each with its highest learning rate."""
        raise NotImplementedError

    def encode(self, images: Tensor) -> Batch:
        """What the frozen part, if there is one, makes of the crops."""
        return {"images": images}

    def decode(self, encoded: Batch) -> Tensor:
        """The same as calling the network, but from `encode`'s result and without the mirror."""
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        """From `encode`'s result joined with the labels."""
        raise NotImplementedError


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean of the values where the mask is true, or 0. The others give no gradient at all."""
    return (values * mask).sum() / mask.sum().clamp(min=1)


def binary_loss(logits: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """Mean cross-entropy of yes-or-no outputs, where the mask is true."""
    return masked_mean(nn.functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none"), mask)
