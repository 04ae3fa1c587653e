"""Writes a network as the ONNX file that rtmlib's `RTMPose` loads, and the lines that make Pose2Sim use it."""

import copy
import json
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from synth.anatomy.keypoints import KeypointSet
from synth.training.network import Layout, PoseNetwork
from synth.vision.torch_setup import MEAN, STD

BINS_PER_PIXEL = 2
PEAK_WIDTH = 8
"""The standard deviation of the peak that marks a coordinate, in bins."""
DETECTOR = {
    "det_class": "YOLOX",
    "det_model": "https://huggingface.co/datasets/DavidPagnon/rtmlib_models/resolve/main/mmpose/rtmposev1/onnx_sdk/"
    "yolox_m_8xb8-300e_humanart-c2c7a14a.onnx",
    "det_input_size": [640, 640],
}
"""The person detector of Pose2Sim's own `balanced` mode."""
_POSE2SIM_SKELETONS = {"halpe26": "Body_with_feet", "coco": "Body", "coco-annotator": "Body", "body25": "BODY_25"}


class SimCC(nn.Module):
    """Takes rtmlib's normalised BGR crop. Gives a row of bins for x and one for y, whose peak is the confidence."""

    def __init__(self, network: PoseNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor) -> tuple[Tensor, ...]:
        images = (crop * crop.new_tensor(STD)[:, None, None] + crop.new_tensor(MEAN)[:, None, None]).flip(1)
        found, rows = self.network(images)[:, : len(self.network.layout.points.names)], []
        for axis, side in enumerate(self.network.layout.size):
            peak = (found[..., axis, None] * BINS_PER_PIXEL).clamp(0, side * BINS_PER_PIXEL - 1)
            away = (torch.arange(side * BINS_PER_PIXEL) - peak) / PEAK_WIDTH
            rows.append(found[..., 2:3].clamp(min=1e-4) * torch.exp(-away * away / 2))
        return tuple(rows)


def export_onnx(network: PoseNetwork) -> bytes:
    """The file's content, with the input (1, 3, height, width) and the outputs `simcc_x` and `simcc_y`."""
    width, height = network.layout.size
    wrapped = SimCC(copy.deepcopy(network).cpu()).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            wrapped,
            (torch.zeros(1, 3, height, width),),
            input_names=["input"],
            output_names=["simcc_x", "simcc_y"],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with paths on this machine
    return bytes(model.SerializeToString())


def pose2sim_lines(layout: Layout, onnx_file: Path) -> str:
    """TOML for the `[pose]` table of Pose2Sim's or Sports2D's configuration."""
    mode = DETECTOR | {"pose_class": "RTMPose", "pose_model": onnx_file.resolve().as_posix()}
    mode["pose_input_size"] = list(layout.size)
    skeleton = _POSE2SIM_SKELETONS.get(layout.points.name, "CUSTOM")
    lines = [
        "# Put these lines in place of those with the same names under [pose] in Config.toml.",
        "# If you move the model, change its path in `mode`.",
        "[pose]",
        f"pose_model = '{skeleton}'",
        f"mode = {json.dumps(repr(mode), ensure_ascii=False)}",
        "backend = 'onnxruntime' # OpenVINO is faster, but its low precision moves keypoints by some millimetres",
        "device = 'cpu' # or 'cuda'",
    ]
    if skeleton == "CUSTOM":
        lines += ["", "# These replace the [[pose.CUSTOM]] tables.", *_skeleton_tables(layout.points)]
    return "\n".join(lines) + "\n"


def _skeleton_tables(points: KeypointSet) -> list[str]:
    """The skeleton as Pose2Sim's tree, with names such as LHip. Keypoints that no line reaches hang from the root."""
    waiting, lines = list(range(len(points.names))), []

    def add(row: int, table: str) -> None:
        waiting.remove(row)
        name = points.names[row].title().replace("Left_", "L").replace("Right_", "R").replace("_", "")
        lines.extend([f"[[{table}]]", f"name = '{name}'", f"id = {row}"])
        for other in [each for edge in points.edges if row in edge for each in edge] + waiting * (row == 0):
            if other in waiting:
                add(other, f"{table}.children")

    add(0, "pose.CUSTOM")
    return lines
