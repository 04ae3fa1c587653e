"""Runs the convolutional networks that MediaPipe ships as TensorFlow Lite files in torch."""

from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import tflite
import torch
from torch import Tensor, nn
from torch.nn import functional

Operation = dict[str, Any]
"""`kind`, the numbers of its `inputs` and `output`, and its settings. Plain data, so that it is stored with weights."""

_ACTIVATIONS = {
    tflite.ActivationFunctionType.RELU: functional.relu,
    tflite.ActivationFunctionType.RELU6: functional.relu6,
}
_FUSED_ACTIVATIONS = {
    tflite.ActivationFunctionType.NONE: ("none", []),
    tflite.ActivationFunctionType.RELU: ("relu", []),
    tflite.ActivationFunctionType.RELU6: ("hardtanh", [0.0, 6.0]),
}
_PACKED: WeakKeyDictionary[nn.Conv2d, tuple[Tensor, Tensor]] = WeakKeyDictionary()
"""Each layer's weight and bias in oneDNN's layout. They are kept apart, since that can be neither copied nor saved."""
_NUMBER_TYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_OPTIONS = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "ADD": tflite.AddOptions,
}


class Graph(nn.Module):
    """A fixed network from RGB between 0 and 1 to the tensors that `outputs` numbers, all (N, C, H, W)."""

    def __init__(self, operations: list[Operation], outputs: list[int]) -> None:
        super().__init__()
        self.operations, self.outputs = operations, outputs
        self.convolutions = nn.ModuleDict(
            {str(each["output"]): nn.Conv2d(**each["layer"]) for each in operations if "layer" in each}
        )
        self.last_use = {tensor: each["output"] for each in operations for tensor in each["inputs"]}
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        values = {0: images.contiguous(memory_format=torch.channels_last)}
        for each in self.operations:
            values[each["output"]] = self._apply_operation(each, *(values[tensor] for tensor in each["inputs"]))
            for tensor in {*each["inputs"]} - {*self.outputs}:
                if self.last_use[tensor] == each["output"]:
                    del values[tensor]
        return [values[tensor] for tensor in self.outputs]

    def _apply_operation(self, operation: Operation, value: Tensor, other: Tensor | None = None) -> Tensor:
        if "pad" in operation:
            value = functional.pad(value, operation["pad"])
        match operation["kind"]:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                layer = self.convolutions[str(operation["output"])]
                if value.is_cpu and torch.is_autocast_enabled("cpu") and not value.requires_grad:
                    return _fused(cast(nn.Conv2d, layer), value, operation["activation"])
                value = layer(value)
            case "ADD" if other is not None:
                value = value + other
            case "MAX_POOL_2D":
                value = functional.max_pool2d(value, 2)
            case "RESIZE_BILINEAR":
                value = functional.interpolate(value, scale_factor=2, mode="bilinear")
        return _ACTIVATIONS[operation["activation"]](value, inplace=True) if operation.get("activation") else value


def _fused(layer: nn.Conv2d, value: Tensor, activation: int) -> Tensor:
    """A frozen layer and its activation in bfloat16, as the one oneDNN call that `torch.compile` would make.

    The result is autocast's, in three quarters of the time.
    """
    shape = layer.padding, layer.stride, layer.dilation, layer.groups
    if layer not in _PACKED:
        weight = torch.ops.mkldnn._reorder_convolution_weight(layer.weight.bfloat16(), *shape, list(value.shape))
        _PACKED[layer] = weight, cast(Tensor, layer.bias).bfloat16()
    return torch.ops.mkldnn._convolution_pointwise(
        value.bfloat16(), *_PACKED[layer], *shape, *_FUSED_ACTIVATIONS[activation], ""
    )


def read_tflite(content: bytes, outputs: list[int]) -> Graph:
    """The part of a TensorFlow Lite model that the tensors numbered in `outputs` depend on."""
    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    operators = {each.Outputs(0): each for each in map(graph.Operators, range(graph.OperatorsLength()))}

    def constant(number: int) -> Tensor:
        tensor = graph.Tensors(operators[number].Inputs(0) if number in operators else number)
        values = model.Buffers(tensor.Buffer()).DataAsNumpy().view(_NUMBER_TYPES[tensor.Type()])
        return torch.tensor(values.reshape(tensor.ShapeAsNumpy()))

    needed, operations = set(outputs), []
    weights: dict[str, Tensor] = {}
    for number, operator in reversed(operators.items()):
        if number not in needed:
            continue
        kind = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs = operator.InputsAsNumpy().tolist()
        operation: Operation = {"kind": kind, "inputs": inputs[: 2 if kind == "ADD" else 1], "output": number}
        if kind == "PAD":
            operation["pad"] = constant(inputs[1])[[2, 1, 3]].ravel().tolist()
        elif kind in _OPTIONS:
            options, table = _OPTIONS[kind](), operator.BuiltinOptions()
            options.Init(table.Bytes, table.Pos)
            operation["activation"] = options.FusedActivationFunction()
            if kind != "ADD":
                weight = constant(inputs[1]).permute((0, 3, 1, 2) if kind == "CONV_2D" else (3, 0, 1, 2))
                weights |= {f"{number}.weight": weight, f"{number}.bias": constant(inputs[2])}
                operation |= _convolution(weight, options, int(graph.Tensors(inputs[0]).Shape(3)))
        elif kind not in ("MAX_POOL_2D", "RESIZE_BILINEAR"):
            raise ValueError(f"TensorFlow Lite's {kind} is not supported")
        needed |= {*operation["inputs"]}
        operations.append(operation)
    result = Graph(operations[::-1], outputs)
    result.convolutions.load_state_dict(weights)
    return result


def _convolution(weight: Tensor, options: Any, channels: int) -> Operation:
    """Where padding cannot be even, TensorFlow puts the extra row and column last. Sizes here divide by the stride."""
    size, stride = weight.shape[2], options.StrideW()
    padding = max(size - stride, 0) if options.Padding() == tflite.Padding.SAME else 0
    layer = {"in_channels": channels, "out_channels": len(weight), "kernel_size": size, "stride": stride}
    layer |= {"padding": padding // 2, "groups": channels // weight.shape[1]}
    return {"layer": layer} | ({"pad": [0, 1, 0, 1]} if padding % 2 else {})
