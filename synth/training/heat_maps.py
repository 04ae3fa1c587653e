"""Networks from the Transformers library, trained whole, with one heat map for each keypoint."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from synth.anatomy.keypoints import COCO
from synth.training.network import Batch, Layout, PoseNetwork, binary_loss, masked_mean
from synth.vision.torch_setup import mixed_precision, normalised

STRIDE = 4
"""Pixels of the crop to a cell of a heat map."""
WIDTH = 64
"""Channels of the decoder."""
PEAK_RADIUS = 2.86
"""In cells. A keypoint is the mean of the heat map within this distance of its peak."""


class HeatMapNetwork(PoseNetwork):
    """Each heat map is a probability distribution, learnt by cross-entropy against a Gaussian at the keypoint."""

    sigma = 1.0
    """Of that Gaussian, in cells."""
    backbone_rate, decoder_rate = 1e-3, 4e-3

    def maps(self, images: Tensor) -> Tensor:
        """Logits (N, channels, height / 4, width / 4): each output's heat map, then any maps of their occlusion."""
        raise NotImplementedError

    def cells(self) -> Tensor:
        """(cells, 2) the crop's x and y at each cell of a flattened heat map."""
        x, y = (torch.arange(0, side, STRIDE) + (STRIDE - 1) / 2 for side in self.layout.size)
        return torch.stack(torch.meshgrid(x, y, indexing="xy"), 2).flatten(0, 1)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"params": [value for name, value in self.named_parameters() if ("backbone" in name) == inside], "lr": rate}
            for inside, rate in ((True, self.backbone_rate), (False, self.decoder_rate))
        ]

    def _logits(self, images: Tensor) -> Tensor:
        """(N, 1 or 2, outputs, rows, columns)"""
        with mixed_precision(images.device):
            maps = self.maps(normalised(images).contiguous(memory_format=torch.channels_last))
        return maps.float().unflatten(1, (-1, len(self.layout.names)))

    def forward(self, images: Tensor) -> Tensor:
        plain, mirrored = self._logits(torch.cat([images, images.flip(3)])).chunk(2)
        return self._peaks((plain + mirrored.flip(4)[:, :, self.layout.flips]) / 2)

    def decode(self, encoded: Batch) -> Tensor:
        return self._peaks(self._logits(encoded["images"]))

    def _peaks(self, logits: Tensor) -> Tensor:
        logits, cells = logits.flatten(3), self.cells().to(logits.device)
        chances = logits[:, 0].softmax(2)
        near = chances * (_squared_distances(cells[chances.argmax(2)], cells) < (PEAK_RADIUS * STRIDE) ** 2)
        mass = near.sum(2, keepdim=True)
        occluded = [(chances * logits[:, 1]).sum(2, keepdim=True).sigmoid()] if self.layout.auxiliary else []
        return torch.cat([near @ cells / mass, mass, *occluded], 2)

    def loss(self, batch: Batch) -> Tensor:
        logits, flags = self._logits(batch["images"]).flatten(3), batch["flags"]
        squared = _squared_distances(batch["keypoints"], self.cells().to(logits.device))
        target = (-squared / (2 * (self.sigma * STRIDE) ** 2)).softmax(2)
        logarithms = logits[:, 0].log_softmax(2)
        loss = masked_mean(-(target * logarithms).sum(2), batch["counted"])
        if not self.layout.auxiliary:
            return loss
        outside = (-logarithms.mean(2) * (flags == 0)).mean()  # a flat map, so that the confidence is low
        return loss + 0.1 * outside + binary_loss((target * logits[:, 1]).sum(2), flags == 1, flags > 0)


def _squared_distances(points: Tensor, cells: Tensor) -> Tensor:
    return (points[..., 0, None] - cells[:, 0]) ** 2 + (points[..., 1, None] - cells[:, 1]) ** 2


class BackboneNetwork(HeatMapNetwork):
    """An image backbone, such as a ResNet or DINOv2, under a light feature-pyramid decoder."""

    kind = "backbone"
    knows_people = False

    def __init__(self, layout: Layout, config: dict[str, Any], backbone: Any = None) -> None:
        super().__init__(layout, config)
        settings = transformers.AutoConfig.for_model(**config)
        settings.out_features = settings.stage_names[1:] if self._is_pyramid(settings) else settings.stage_names[-1:]
        self.backbone = transformers.AutoBackbone.from_config(settings)
        if backbone is not None:
            self.backbone.load_state_dict(backbone.state_dict())
        if settings.model_type != "resnet":
            self.backbone_rate = 5e-5
        channels = self.backbone.channels
        self.upsampling = 1 if self._is_pyramid(settings) else 4
        self.lateral = nn.ModuleList(nn.Conv2d(size, WIDTH * self.upsampling**2, 1) for size in channels)
        self.blend = nn.ModuleList(
            nn.Sequential(nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU())
            for _ in channels[1:] or channels
        )
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(channels[-1], WIDTH, 1))
        self.head = nn.Conv2d(WIDTH, len(layout.names) * (1 + layout.auxiliary), 1)

    @staticmethod
    def _is_pyramid(settings: Any) -> bool:
        return hasattr(settings, "depths")

    @classmethod
    def pretrained(cls, name: str, layout: Layout) -> "BackboneNetwork":
        """From a backbone's name on Hugging Face, or its folder. The decoder is new."""
        config = transformers.AutoConfig.from_pretrained(name)
        if type(config) not in transformers.MODEL_FOR_BACKBONE_MAPPING:
            raise ValueError(f"Transformers has no backbone of the type {config.model_type}.")
        backbone: Any = transformers.MODEL_FOR_BACKBONE_MAPPING[type(config)]  # AutoBackbone takes no folder
        backbone = backbone.from_pretrained(name)
        return cls(layout, backbone.config.to_diff_dict(), backbone)

    def maps(self, images: Tensor) -> Tensor:
        size = [side // STRIDE for side in images.shape[2:]]
        if self.upsampling > 1:  # a vision transformer, whose patches must cover the crop exactly
            patch = self.backbone.config.patch_size
            images = functional.interpolate(images, [side * patch // self.upsampling for side in size], mode="bilinear")
        stages = self.backbone(images).feature_maps
        features = functional.pixel_shuffle(self.lateral[-1](stages[-1]), self.upsampling) + self.context(stages[-1])
        if self.upsampling > 1:
            return self.head(self.blend[0](features))
        for stage, lateral, blend in zip(stages[-2::-1], list(self.lateral)[-2::-1], self.blend, strict=True):
            features = blend(lateral(stage) + functional.interpolate(features, stage.shape[2:]))
        return self.head(features)


class ViTPoseNetwork(HeatMapNetwork):
    """ViTPose, with its last layer widened to our outputs."""

    kind = "vitpose"
    sigma = 1.5
    backbone_rate, decoder_rate = 5e-5, 5e-4
    SHARPNESS = 16
    """Turns its heat maps, which run from 0 to 1, into logits."""

    def __init__(self, layout: Layout, config: dict[str, Any], model: Any = None) -> None:
        super().__init__(layout, config)
        self.model = model or transformers.VitPoseForPoseEstimation(transformers.VitPoseConfig(**config))
        old: Any = self.model.head.conv
        channels = len(layout.names) * (1 + layout.auxiliary)
        new: Any = nn.Conv2d(old.in_channels, channels, old.kernel_size, 1, old.padding)
        with torch.no_grad():
            new.weight.zero_(), new.bias.zero_()
            for row, name in enumerate(layout.names):
                for known, joint in enumerate(COCO.names[: old.out_channels]):
                    if name.startswith(joint):
                        new.weight[row], new.bias[row] = old.weight[known], old.bias[known]
        self.model.head.conv = new

    @classmethod
    def pretrained(cls, name: str, layout: Layout) -> "ViTPoseNetwork":
        """From its name on Hugging Face, or its folder. Its own crop size replaces the layout's."""
        model: Any = transformers.VitPoseForPoseEstimation.from_pretrained(name)
        height, width = model.config.backbone_config.image_size
        return cls(Layout(layout.points, (width, height), layout.auxiliary), model.config.to_diff_dict(), model)

    def cells(self) -> Tensor:
        """ViTPose's first and last cells lie on the crop's first and last pixels."""
        size = torch.tensor(self.layout.size)
        return (super().cells() - (STRIDE - 1) / 2) * (size - 1) / (size - STRIDE)

    def maps(self, images: Tensor) -> Tensor:
        coco_expert = images.new_zeros(images.shape[0], dtype=torch.long)
        return self.SHARPNESS * self.model(images, dataset_index=coco_expert).heatmaps
