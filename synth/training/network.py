"""A compact top-down pose network: an ImageNet ResNet, a light decoder, and one heat map for each keypoint."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from synth.reporting.errors import SynthError, refuse_newer

BACKBONE = "microsoft/resnet-18"
FORMAT_VERSION = 1
STRIDE = 4
WIDTH = 64
SIGMA = 1.0
"""Of the target, in heat-map cells."""


def _transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise SynthError("Training needs the `train` extra: pip install '.[train]' in the checkout.") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


class PoseNetwork(nn.Module):
    def __init__(self, backbone: Any, keypoints: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.lateral = nn.ModuleList(nn.Conv2d(size, WIDTH, 1) for size in backbone.config.hidden_sizes)
        self.blend = nn.ModuleList(
            nn.Sequential(nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU())
            for _ in self.lateral[1:]
        )
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(backbone.config.hidden_sizes[-1], WIDTH, 1))
        self.head = nn.Conv2d(WIDTH, keypoints, 1)

    @classmethod
    def pretrained(cls, backbone: str, keypoints: int) -> "PoseNetwork":
        """`backbone` is a ResNet's name on Hugging Face, or a folder that holds one."""
        library = _transformers()
        try:
            if library.AutoConfig.from_pretrained(backbone).model_type != "resnet":
                raise ValueError("it is not a ResNet")
            return cls(library.ResNetModel.from_pretrained(backbone), keypoints)
        except (OSError, ValueError) as error:
            raise SynthError(
                f"The backbone {backbone} cannot be loaded: {str(error).splitlines()[0]} Give "
                "--backbone a folder with a ResNet in Transformers' format."
            ) from None

    def forward(self, images: Tensor) -> Tensor:
        """Logits (N, K, height / 4, width / 4) from RGB between 0 and 1."""
        mean, spread = (
            images.new_tensor(values)[:, None, None] for values in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        )
        normal = ((images - mean) / spread).contiguous(memory_format=torch.channels_last)
        stages = self.backbone(normal, output_hidden_states=True).hidden_states[1:]
        features = self.lateral[-1](stages[-1]) + self.context(stages[-1])
        for stage, lateral, blend in zip(stages[-2::-1], list(self.lateral)[-2::-1], self.blend, strict=True):
            features = blend(lateral(stage) + functional.interpolate(features, stage.shape[2:]))
        return self.head(features).float()

    def save(self, file: Any, **details: Any) -> None:
        torch.save(
            {
                "format_version": FORMAT_VERSION,
                "config": self.backbone.config.to_diff_dict(),
                "weights": self.state_dict(),
            }
            | details,
            file,
        )

    @classmethod
    def load(cls, path: Path) -> tuple["PoseNetwork", dict[str, Any]]:
        library = _transformers()
        try:
            stored = torch.load(path, "cpu", weights_only=True)
            refuse_newer(path, stored["format_version"], FORMAT_VERSION)
            network = cls(library.ResNetModel(library.ResNetConfig(**stored["config"])), len(stored["names"]))
            network.load_state_dict(stored["weights"])
        except (SynthError, OSError):
            raise
        except Exception:  # torch fails in many ways on a foreign file
            raise SynthError(f"{path} is not a weights file from `synth study`.") from None
        return network, stored


def _cells(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The crop's x and y at the middle of each column and row."""
    x, y = (
        STRIDE * torch.arange(size, device=logits.device) + (STRIDE - 1) / 2
        for size in (logits.shape[3], logits.shape[2])
    )
    return x, y


def _gaussians(logits: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """Their logarithms, up to a constant."""
    x, y = _cells(logits)
    squared = (x - centres[..., 0, None, None]) ** 2 + (y[:, None] - centres[..., 1, None, None]) ** 2
    return -squared.flatten(2) / (2 * (sigma * STRIDE) ** 2)


def heat_map_loss(logits: Tensor, keypoints: Tensor, counted: Tensor) -> Tensor:
    """Cross-entropy against a Gaussian at each keypoint. Those that do not count give no gradient at all."""
    losses = -(_gaussians(logits, keypoints, SIGMA).softmax(2) * logits.flatten(2).log_softmax(2)).sum(2)
    return (losses * counted).sum() / counted.sum().clamp(min=1)


def decode(logits: Tensor) -> Tensor:
    """(N, K, 3) x and y in the crop, as the mean around the highest cell, and the probability that lies there."""
    x, y = _cells(logits)
    cells = torch.cartesian_prod(y, x).flip(1)
    chances = logits.flatten(2).softmax(2)
    near = chances * (_gaussians(logits, cells[chances.argmax(2)], 1.0) > -4.1)
    mass = near.sum(2, keepdim=True)
    return torch.cat([near @ cells / mass, mass], 2)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16, where the hardware has it."""
    able = (
        torch.cuda.is_bf16_supported()
        if device.type == "cuda"
        else device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=able)
