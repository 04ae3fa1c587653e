"""Finds people in pictures with DETR, and follows them from frame to frame by their keypoints."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
import transformers

from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError
from synth.training.inference import locate_in
from synth.training.model_files import quiet_transformers
from synth.training.network import KEYPOINT_THRESHOLD, PoseNetwork, best_device, mixed_precision, normalised

DETECTOR = "facebook/detr-resnet-50"
PERSON = 1
LEAST_SCORE = 0.8
PIXELS = 640 * 640
"""Pictures are scaled to this area for the detector."""
DETECT_EVERY, SEARCH_EVERY = 30, 5
"""Frames between detections, while someone is followed and while nobody is."""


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
    try:
        config = transformers.DetrConfig.from_pretrained(name)
        config.backbone_config = transformers.ResNetConfig()
        model, loaded = transformers.AutoModelForObjectDetection.from_pretrained(
            name, config=config, key_mapping=renamed, output_loading_info=True
        )
        if loaded["missing_keys"]:
            raise OSError(f"it has no weights for {min(loaded['missing_keys'])}.")
    except OSError as error:
        raise SynthError(
            f"The person detector {name} cannot be loaded from Hugging Face: {str(error).splitlines()[0][:200]} "
            "With --no-detect, each picture is taken to show one person."
        ) from None
    return model.to(best_device(), memory_format=torch.channels_last).eval()


@torch.inference_mode()
def detect_people(image: Array) -> Array:
    """(people, 4) left, top, width and height in pixels, from a BGR picture."""
    height, width = image.shape[:2]
    size = np.ceil(np.array([width, height]) * np.sqrt(PIXELS / (width * height))).clip(32, 2000).astype(int)
    scaled = cv2.cvtColor(cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
    with mixed_precision(best_device()):
        found = load_detector()(normalised(torch.from_numpy(scaled).to(best_device()).permute(2, 0, 1)[None] / 255))
    scores = found.logits[0].float().softmax(1)[:, PERSON].cpu().numpy()
    boxes = found.pred_boxes[0].float().cpu().numpy() * (width, height, width, height)
    boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes[list(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), LEAST_SCORE, 0.7))]


class Tracker:
    """Runs a network on a video's frames, in order. Between detections, each box moves with its keypoints."""

    def __init__(self, network: PoseNetwork) -> None:
        self.network, self.since_detection = network, DETECT_EVERY
        self.boxes = self.margins = np.zeros((0, 4))

    def __call__(self, frame: Array) -> tuple[Array, Array]:
        """The boxes in this frame, and `locate_in`'s result for them."""
        if detecting := self.since_detection >= (DETECT_EVERY if len(self.boxes) else SEARCH_EVERY):
            self.boxes, self.since_detection = detect_people(frame), 0
        self.since_detection += 1
        boxes, located = self.boxes, locate_in(self.network, frame, self.boxes)
        own = located[:, : len(self.network.layout.points.names)]
        low, high = own[..., :2].min(1), own[..., :2].max(1)
        if detecting:
            self.margins = np.c_[low - boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - high].clip(min=0)
        low, high = low - self.margins[:, :2], high + self.margins[:, 2:]
        followed = np.flatnonzero((own[..., 2] > KEYPOINT_THRESHOLD).mean(1) >= 0.25)
        moved, scores = np.c_[low, high - low][followed], own[followed, :, 2].mean(1)
        apart = list(cv2.dnn.NMSBoxes(moved.tolist(), scores.tolist(), 0, 0.8))  # two boxes may settle on one person
        if len(apart) < len(boxes) and not detecting:
            self.since_detection = max(self.since_detection, DETECT_EVERY - SEARCH_EVERY)
        self.boxes, self.margins = moved[sorted(apart)], self.margins[followed[sorted(apart)]]
        return boxes, located
