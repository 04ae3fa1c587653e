"""Finds people in pictures with DETR."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.vision.torch_setup import best_device, mixed_precision, normalised, quiet_transformers

DETECTOR = "facebook/detr-resnet-50"
FILES = "config.json", "model.safetensors"
PERSON = 1
LEAST_SCORE = 0.8
DOUBTFUL_SCORE = 0.5
PIXELS = 640 * 640
"""Pictures are scaled to this area for the detector."""


@cache
def load_detector(name: str = DETECTOR) -> Any:
    """DETR with Transformers' own ResNet in place of timm's, which would need torchvision."""
    layers = {r"downsample\.0": "shortcut.convolution", r"downsample\.1": "shortcut.normalization"}
    layers |= {f"conv{n + 1}": f"layer.{n}.convolution" for n in range(3)}
    layers |= {f"bn{n + 1}": f"layer.{n}.normalization" for n in range(3)}
    renamed = {r"model\.conv1\.": "model.embedder.embedder.convolution."}
    renamed |= {r"model\.bn1\.": "model.embedder.embedder.normalization."}
    for stage in range(4):
        renamed |= {
            rf"layer{stage + 1}\.(\d+)\.{old}\.": rf"encoder.stages.{stage}.layers.\1.{new}."
            for old, new in layers.items()
        }
    quiet_transformers()
    # Otherwise Transformers asks Hugging Face for news at every start, and waits long behind a hospital's firewall.
    downloaded = all(isinstance(try_to_load_from_cache(name, file), str) for file in FILES)
    try:
        config = transformers.DetrConfig.from_pretrained(name, local_files_only=downloaded)
        config.backbone_config = transformers.ResNetConfig()
        model, loaded = transformers.AutoModelForObjectDetection.from_pretrained(
            name, config=config, key_mapping=renamed, output_loading_info=True, local_files_only=downloaded
        )
        if loaded["missing_keys"]:
            raise OSError(f"it has no weights for {min(loaded['missing_keys'])}.")
    except OSError as error:
        raise SynthError(
            f"The person detector {name} cannot be loaded from Hugging Face: {str(error).splitlines()[0][:200]} "
            "It is downloaded once (170 MB). `synth predict` can do without it, with --no-detect."
        ) from None
    return model.to(best_device(), memory_format=torch.channels_last).eval()


@torch.inference_mode()
def detect_people(image: Array, least_score: float = LEAST_SCORE) -> Array:
    """(people, 4) left, top, width and height in pixels, from a BGR picture."""
    height, width = image.shape[:2]
    size = np.ceil(np.array([width, height]) * np.sqrt(PIXELS / (width * height))).clip(32, 2000).astype(int)
    scaled = cv2.cvtColor(cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
    with mixed_precision(best_device()):
        found = load_detector()(normalised(torch.from_numpy(scaled).to(best_device()).permute(2, 0, 1)[None] / 255))
    scores = found.logits[0].float().softmax(1)[:, PERSON].cpu().numpy()
    boxes = found.pred_boxes[0].float().cpu().numpy() * (width, height, width, height)
    boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes[list(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), least_score, 0.7))]


def possible_people(image: Array) -> Array:
    """As `detect_people`, but it would sooner find too many than miss one.

    DETR now and then misses even a large person, and then usually finds them in the mirror image.
    """
    mirrored = detect_people(cv2.flip(image, 1), DOUBTFUL_SCORE)
    mirrored[:, 0] = image.shape[1] - mirrored[:, 0] - mirrored[:, 2]
    boxes = np.r_[detect_people(image, DOUBTFUL_SCORE), mirrored]
    larger_first = (boxes[:, 2] * boxes[:, 3]).tolist()
    return boxes[list(cv2.dnn.NMSBoxes(boxes.tolist(), larger_first, 0, 0.7))]
