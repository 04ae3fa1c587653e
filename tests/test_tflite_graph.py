"""MediaPipe's networks in torch."""

import copy

import pytest
import tflite
import torch

from synth.training.tflite_graph import Graph
from synth.vision.torch_setup import mixed_precision

KINDS = tflite.ActivationFunctionType


@pytest.mark.parametrize(
    ("activation", "low", "high"), [(KINDS.NONE, None, 1e9), (KINDS.RELU, 0, None), (KINDS.RELU6, 0, 6)]
)
def test_a_fused_layer_gives_what_torchs_own_layer_does_and_can_still_be_copied(activation, low, high):
    torch.manual_seed(0)
    layer = {"in_channels": 8, "out_channels": 8, "kernel_size": 3, "stride": 2, "padding": 1, "groups": 8}
    operation = {"kind": "DEPTHWISE_CONV_2D", "inputs": [0], "output": 1, "activation": activation, "layer": layer}
    graph = Graph([operation], [1])
    for crops in 2, 3:
        images = 20 * torch.randn(crops, 8, 16, 16).contiguous(memory_format=torch.channels_last)
        with mixed_precision(images.device):
            expected = graph.convolutions["1"](images).clamp(low, high)
            torch.testing.assert_close(graph(images), [expected])
            torch.testing.assert_close(copy.deepcopy(graph)(images), [expected])
