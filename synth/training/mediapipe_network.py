"""The default network: MediaPipe's pose networks, frozen, under a small head that moves their landmarks to ours.

Frozen networks cannot forget what they know about real people, and their features can be stored and used many times.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from synth.anatomy.keypoints import POINTS
from synth.config.tables import both_sides, table
from synth.dataset.crops import PADDING
from synth.training.mediapipe_files import network_file
from synth.training.network import CONFIDENCE_RADIUS, UNKNOWN, Batch, Layout, PoseNetwork, binary_loss, masked_mean
from synth.training.tflite_graph import Graph, read_tflite
from synth.vision.torch_setup import mixed_precision

SIDE = 256
"""Of the square crop, in pixels. Inside this module a crop runs from −1 to 1."""
LANDMARKS = 33
HIP_CENTRE, ABOVE_HEAD = 33, 34
"""Two further landmarks, which give the centre, turn and radius of the crop that MediaPipe's networks expect."""
GEOMETRY, FEATURES, WIDTH = 16, 136, 64
"""Numbers for each landmark: from the networks' outputs, from their feature maps, and inside the head."""
TYPICAL_ERROR = 0.03


class Head(nn.Module):
    """A transformer with one token for each landmark. An output is a weighted sum of landmarks plus an offset.

    Only the confidences and flags see the image features. Those differ between renders and real video, and offsets that
    are learnt from them carry over badly.
    """

    anchors: Tensor

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.register_buffer("anchors", torch.stack([_anchor(name) for name in names]))
        self.reweighting = nn.Parameter(torch.zeros(len(names), LANDMARKS))
        self.standardise = nn.BatchNorm1d(FEATURES, affine=False)
        self.features = nn.Sequential(nn.Linear(FEATURES + WIDTH, WIDTH), nn.GELU())
        self.geometry, self.pose = nn.Linear(GEOMETRY, WIDTH), nn.Linear(LANDMARKS * GEOMETRY, WIDTH)
        self.identity = nn.Parameter(0.3 * torch.randn(LANDMARKS, WIDTH))
        layers = (nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0, batch_first=True, norm_first=True) for _ in "12")
        self.mix, self.norm = nn.Sequential(*layers), nn.LayerNorm(WIDTH)
        self.shared = nn.Linear(WIDTH, 3)
        self.weight = nn.Parameter(torch.zeros(len(names), WIDTH, 5))
        self.bias = nn.Parameter(torch.zeros(len(names), 5))
        nn.init.zeros_(self.shared.weight)
        self.shared.bias.data = torch.tensor([0.0, 1.0, -1.0])

    def forward(self, encoded: Batch) -> tuple[Tensor, Tensor]:
        """Points in the upright crop; and the logarithm of their expected error, with two logits."""
        features = self.standardise(encoded["features"].float().transpose(1, 2))
        features = functional.dropout1d(features, 0.1, self.training).transpose(1, 2)
        geometry = encoded["geometry"]
        tokens = self.geometry(geometry) + self.pose(geometry.flatten(1))[:, None]
        nearest = functional.normalize(self.anchors.abs(), 1)
        tokens = self.norm(nearest @ self.mix(tokens + self.identity))
        looks = self.features(torch.cat([nearest @ features, tokens], 2))
        own = (tokens.transpose(0, 1) @ self.weight).transpose(0, 1) + self.bias
        weights = self.anchors + 0.05 * (self.reweighting - self.reweighting.mean(1, keepdim=True))
        return weights @ encoded["landmarks"] + TYPICAL_ERROR * own[..., :2], own[..., 2:] + self.shared(looks)


def _anchor(name: str) -> Tensor:
    """The weight of each landmark in a keypoint before training."""
    landmarks, listed = table("mediapipe")["landmarks"], both_sides(table("mediapipe")["anchors"])
    anchors, weights = {key: row for key, row, _ in listed}, torch.zeros(LANDMARKS)
    for part in POINTS[name].mean_of:
        row = anchors.get(part) or dict.fromkeys([each for each in landmarks if part.startswith(each)] or landmarks, 1)
        weights += torch.tensor([row.get(each, 0) for each in landmarks]) / sum(row.values())
    return weights / weights.sum()


class MediaPipeNetwork(PoseNetwork):
    """The full network finds the hips and the body's axis, and the heavy one reads a crop that is turned upright."""

    kind = "mediapipe"
    updates = 8
    pull = 0.3

    def __init__(self, layout: Layout, config: dict[str, Any], graphs: list[Graph] | None = None) -> None:
        super().__init__(layout, config)
        self.locator, self.landmarker = graphs or [Graph(**each) for each in config["graphs"]]
        self.head = Head(layout.names)
        known = {*table("mediapipe")["landmarks"], "pelvis"}
        self.pulled = [row for row, name in enumerate(layout.points.names) if known.issuperset(POINTS[name].mean_of)]
        """The outputs that MediaPipe has too. It knows nothing of the others, such as the ASIS."""

    @classmethod
    def pretrained(cls, layout: Layout) -> "MediaPipeNetwork":
        """With Google's weights, which are downloaded on first use. Its own crop size replaces the layout's."""
        rows = table("mediapipe")["networks"].values()
        graphs = [read_tflite(network_file(row).read_bytes(), list(row["tensors"].values())) for row in rows]
        config = {"graphs": [{"operations": each.operations, "outputs": each.outputs} for each in graphs]}
        return cls(Layout(layout.points, (SIDE, SIDE), layout.auxiliary), config, graphs)

    @property
    def trainable(self) -> nn.Module:
        return self.head

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.head.parameters()), "lr": 3e-3}]

    @torch.no_grad()
    def encode(self, images: Tensor) -> Batch:
        if images.device.type == "cpu" and len(images) > 4:  # more crops than that overflow the processor's cache
            parts = [self.encode(part) for part in images.split(4)]
            return {key: torch.cat([part[key] for part in parts]) for key in parts[0]}
        with mixed_precision(images.device):
            (rough,) = self.locator(images)
        rough = _by_landmark(rough)[..., :2] / (SIDE / 2) - 1
        centre = rough[:, HIP_CENTRE, None]
        up = PADDING * (rough[:, ABOVE_HEAD] - rough[:, HIP_CENTRE]) + 1e-6
        reach = up.norm(dim=1, keepdim=True)
        up = up * reach.clamp(0.4, 2.0) / reach
        axes = torch.stack([torch.stack([-up[:, 1], up[:, 0]], 1), -up], 1)
        steps = (torch.arange(SIDE, device=images.device) + 0.5) / (SIDE / 2) - 1
        grid = steps[:, None] * axes[:, None, None, 0] + (steps[:, None] * axes[:, None, 1] + centre)[:, :, None]
        upright = functional.grid_sample(images, grid, align_corners=False)
        with mixed_precision(images.device):
            direct, world, presence, heat_maps, *maps = self.landmarker(upright)
        direct = _by_landmark(direct)[:, :LANDMARKS]
        regressed = direct[..., :2] / (SIDE / 2) - 1
        landmarks, overall, strength = _refine(regressed, heat_maps[:, :LANDMARKS].float().sigmoid())
        others = regressed, _to_upright(rough[:, :LANDMARKS], axes, centre), overall
        geometry = [2 * landmarks, *((10 * (each - landmarks)).tanh() for each in others), strength]
        geometry += [direct[..., 2:3] / (SIDE / 2), direct[..., 3:].sigmoid(), 2 * _by_landmark(world)[:, :LANDMARKS]]
        features = [functional.grid_sample(each.float(), landmarks[:, :, None], align_corners=False) for each in maps]
        return {
            "landmarks": landmarks,
            "geometry": torch.cat(geometry, 2),
            "features": torch.cat(features, 1)[..., 0].transpose(1, 2),
            "presence": presence.float().sigmoid()[..., 0],
            "axes": axes,
            "centre": centre,
        }

    def decode(self, encoded: Batch) -> Tensor:
        points, logits = self.head(encoded)
        pixels = (points @ encoded["axes"] + encoded["centre"] + 1) * (SIDE / 2) - 0.5
        chances = logits[..., 1:].sigmoid()
        return torch.cat([pixels, chances[..., :1] * encoded["presence"], chances[..., 1:]], 2)

    def forward(self, images: Tensor) -> Tensor:
        """The two views are averaged where they agree. Where they are far apart, the more confident one counts."""
        plain, mirrored = self.decode(self.encode(torch.cat([images, images.flip(3)]))).chunk(2)
        mirrored = torch.cat([SIDE - 1 - mirrored[..., :1], mirrored[..., 1:]], 2)[:, self.layout.flips]
        apart = (plain - mirrored)[..., :2].norm(dim=2, keepdim=True) / (CONFIDENCE_RADIUS * SIDE / PADDING)
        share = (4 * (1 + apart**2) * (plain - mirrored)[..., 2:3]).sigmoid()
        points = share * plain[..., :2] + (1 - share) * mirrored[..., :2]
        return torch.cat([points, (plain + mirrored)[..., 2 : 3 + self.layout.auxiliary] / 2], 2)

    def loss(self, batch: Batch) -> Tensor:
        """A heavy-tailed likelihood, so that people whom MediaPipe misses do not pull the offsets."""
        points, logits = self.head(batch)
        flags, counted = batch["flags"], batch["counted"]
        truth = _to_upright((batch["keypoints"] + 0.5) / (SIDE / 2) - 1, batch["axes"], batch["centre"])
        errors, scale = ((points - truth).square().sum(2) + 1e-6).sqrt(), logits[..., 0]
        likelihood = masked_mean(3 * torch.log1p(errors / (2 * TYPICAL_ERROR * scale.exp())) + scale, counted)
        near = (errors * batch["axes"][:, :1].norm(dim=2) < 2 * CONFIDENCE_RADIUS / PADDING) & (flags > 0)
        confidence = binary_loss(logits[..., 1], near, flags != UNKNOWN)
        moved = ((points - self.head.anchors @ batch["landmarks"]) / TYPICAL_ERROR).square().sum(2)
        straying = self.pull * masked_mean(moved[:, self.pulled], counted[:, self.pulled])
        return likelihood + straying + confidence + binary_loss(logits[..., 2], flags == 1, flags > 0)


def _by_landmark(output: Tensor) -> Tensor:
    return output.float().reshape(output.shape[0], 39, -1)


def _to_upright(points: Tensor, axes: Tensor, centre: Tensor) -> Tensor:
    return (points - centre) @ axes.transpose(1, 2) / axes[:, :1].square().sum(2, keepdim=True)


def _refine(regressed: Tensor, heat_maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each landmark moved to the mean of its heat map nearby, the mean of the whole map, and the peak's strength.

    MediaPipe does the same with a hard window and threshold. Soft ones keep the result continuous.
    """
    cells = torch.arange(heat_maps.shape[3], device=heat_maps.device) * (2 / heat_maps.shape[3]) - 1

    def mean(weights: Tensor) -> tuple[Tensor, Tensor]:
        columns, rows = weights.sum(2), weights.sum(3)
        mass = rows.sum(2, keepdim=True) + 1e-6
        return (torch.stack([columns, rows], 2) * cells).sum(3) / mass, mass

    window = (4 - (cells - regressed[..., None]).abs() * (len(cells) / 2)).clamp(0, 1)
    nearby = heat_maps * window[:, :, 0, None, :] * window[:, :, 1, :, None]
    (refined, mass), peak = mean(nearby), nearby.amax((2, 3))[..., None]
    trust = ((peak - 0.2) / 0.3).clamp(0, 1)
    return regressed + trust * (refined - regressed), mean(heat_maps**3)[0], torch.cat([peak, mass / 10], 2)
