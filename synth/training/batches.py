"""Augmented batches for training. Each is a function of the seed and its number alone."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from kornia import augmentation
from torch import Tensor

from synth.dataset.crops import Crops
from synth.geometry.arrays import Array
from synth.training.network import UNKNOWN, Batch, Layout

REAL_SHARE = 0.25
"""Of each batch, when there are both datasets and real photographs."""
FACING_WEIGHT = 4
"""How much more often people who face the camera are drawn, for a network that has yet to tell left from right."""
_EFFECTS = (
    (0.5, augmentation.RandomGamma((0.65, 1.5), (0.8, 1.15), p=1)),
    (0.4, augmentation.RandomPlanckianJitter("CIED", p=1)),
    (0.4, augmentation.RandomContrast((0.6, 1.3), p=1)),
    (0.1, augmentation.RandomGrayscale(p=1)),
    (0.1, augmentation.RandomChannelShuffle(p=1)),
    (0.1, augmentation.RandomGaussianBlur(5, (0.4, 1.4), p=1)),
    (0.1, augmentation.RandomMotionBlur(7, 180.0, 0.0, p=1)),
    (0.2, augmentation.RandomGaussianNoise(std=0.03, p=1)),
)
"""With the share of crops that get each. None hides or moves a keypoint, so the labels stay true."""


class People:
    """The people of several sources in one endless order, which is shuffled anew for each epoch.

    `counted` gives, for each source, (people, K) the labels to learn from; by default, all.
    """

    def __init__(self, sources: Sequence[Crops], counted: Sequence[Array] = (), favour_fronts: bool = False) -> None:
        self.sources = sources
        self.counted = np.concatenate(counted or [each.flags > 0 for each in sources])
        self.starts = np.cumsum([0, *map(len, sources)])
        self.weights = np.concatenate([_facing(each) if favour_fronts else np.ones(len(each)) for each in sources])

    def __len__(self) -> int:
        return len(self.counted)

    @lru_cache(maxsize=4)  # noqa: B019
    def _order(self, seed: int, epoch: int) -> Array:
        random = np.random.default_rng([seed, 2, epoch])
        evenly = (np.arange(len(self)) + random.random()) / len(self)
        drawn = np.searchsorted(np.cumsum(self.weights) / self.weights.sum(), evenly)
        return random.permutation(drawn.clip(max=len(self) - 1))

    def draw(self, seed: int, position: int) -> dict[str, Tensor]:
        """The augmented crop at a position in the order, with `counted` added."""
        epoch, place = divmod(position, len(self))
        person = self._order(seed, epoch)[place]
        source = int(np.searchsorted(self.starts, person, "right")) - 1
        crops = self.sources[source]
        crops.seed, crops.epoch = seed, epoch
        item = crops[int(person - self.starts[source])]
        counted = self.counted[person][crops.points.flips] if item["flipped"] else self.counted[person]
        return item | {"counted": torch.from_numpy(counted) & (item["visibility"] > 0)}


def _facing(crops: Crops) -> Array:
    """With fronts and backs in balance, left and right joints lie alike on average, and a network confuses them."""
    keypoints, flips = crops.column("keypoints"), crops.points.flips
    trunk = [row for row, name in enumerate(crops.points.names) if name in ("left_shoulder", "left_hip")]
    left, right = keypoints[:, trunk], keypoints[:, flips][:, trunk]
    apart = ((left - right)[..., 0] * (left[..., 2] * right[..., 2] > 0)).sum(1)
    return np.interp(apart / crops.column("box")[:, 2:].max(1), (-0.1, 0.15), (1, FACING_WEIGHT))


class Batches(torch.utils.data.Dataset[Batch]):
    """`images` and labels. Datasets teach the skeleton's outputs, and real photographs the annotators' outputs."""

    def __init__(self, layout: Layout, labelled: People | None, real: People | None, size: int, seed: int) -> None:
        self.layout, self.size, self.seed = layout, size, seed
        from_real = 0 if not real else max(1, round(REAL_SHARE * size)) if labelled else size
        own = len(layout.points.names)
        parts = (labelled, size - from_real, slice(own)), (real, from_real, slice(own, None))
        self.parts = [(people, count, outputs) for people, count, outputs in parts if people]

    @property
    def per_epoch(self) -> int:
        """Batches in one pass over the datasets, or else over the real photographs."""
        people, count, _ = self.parts[0]
        return max(1, len(people) // count)

    def __getitem__(self, number: int) -> Batch:
        images: list[Tensor] = []
        shape = self.size, len(self.layout.names)
        keypoints, flags = torch.zeros(*shape, 2), torch.full(shape, UNKNOWN)
        counted = torch.zeros(shape, dtype=torch.bool)
        for people, count, outputs in self.parts:
            for position in range(number * count, (number + 1) * count):
                item, row = people.draw(self.seed, position), len(images)
                images.append(item["image"])
                keypoints[row, outputs], counted[row, outputs] = item["keypoints"], item["counted"]
                skipped = (item["visibility"] == 0) & bool(outputs.start)  # annotators skip what they cannot place
                flags[row, outputs] = item["visibility"].masked_fill(skipped | item["unmeasured"], UNKNOWN)
        labels = {"keypoints": keypoints, "flags": flags, "counted": counted}
        return labels | {"images": self._recolour(torch.stack(images), number)}

    def _recolour(self, images: Tensor, number: int) -> Tensor:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(1_000_003 * self.seed + number)
            for share, effect in _EFFECTS:
                rows = (torch.rand(len(images)) < share).nonzero()[:, 0]
                for part in rows.split(4) if len(rows) else ():
                    images[part] = effect(images[part]).clamp_(0, 1)
        return images
