"""What every network here shares: its device, its precision and its input's scale."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import transformers
from torch import Tensor

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""ImageNet's colour statistics, by which pretrained backbones and rtmlib normalise pictures."""


def normalised(images: Tensor) -> Tensor:
    """RGB between 0 and 1, as networks that were trained on ImageNet take it."""
    return (images - images.new_tensor(MEAN)[:, None, None]) / images.new_tensor(STD)[:, None, None]


def best_device() -> torch.device:
    """The GPU, if there is one."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """bfloat16, where the hardware has it. An ONNX export stays in float32."""
    able = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16) if able and not torch.onnx.is_in_onnx_export() else nullcontext()


def quiet_transformers() -> None:
    """Stops the library's reports and progress bars, which are about its internals."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
