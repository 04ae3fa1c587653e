"""Runs a network on people whose boxes are known."""

import cv2
import numpy as np
import torch
from torch import Tensor

from synth.dataset.crops import Crops, crop_transform
from synth.geometry.arrays import Array
from synth.training.network import PoseNetwork
from synth.vision.torch_setup import best_device


def in_image(found: Tensor, to_image: Array) -> Array:
    """A network's result, with x and y moved from each crop to its image by (N, 2, 3) transforms."""
    points = found.cpu().numpy().astype(float)
    points[..., :2] = points[..., :2] @ to_image[:, :, :2].swapaxes(1, 2) + to_image[:, None, :, 2]
    return points


@torch.inference_mode()
def locate(network: PoseNetwork, crops: Crops) -> Array:
    """(people, outputs, 3 or 4) x and y in the image's pixels, the confidence, and any probability of occlusion."""
    batches = torch.utils.data.DataLoader(crops, 16)
    return np.concatenate([in_image(network(b["image"].to(best_device())), b["to_image"].numpy()) for b in batches])


@torch.inference_mode()
def locate_in(network: PoseNetwork, image: Array, boxes: Array) -> Array:
    """The same for one BGR picture and (people, 4) boxes of left, top, width and height."""
    layout, crops = network.layout, []
    if not len(boxes):
        return np.zeros((0, len(layout.names), 3 + layout.auxiliary))
    transforms = [crop_transform(box, layout.size) for box in boxes]
    for transform in transforms:
        factor = int(np.clip(1.3 / transform[0, 0], 1, 8))  # a large person is averaged down, not sampled
        large = factor * transform + [[0, 0, (factor - 1) / 2]] * 2
        pixels = cv2.warpAffine(image, large, [factor * side for side in layout.size])
        crops.append(cv2.resize(pixels, layout.size, interpolation=cv2.INTER_AREA)[..., ::-1])
    images = torch.from_numpy(np.stack(crops)).to(best_device()).permute(0, 3, 1, 2) / 255
    return in_image(network(images), np.array([cv2.invertAffineTransform(each) for each in transforms]))
