"""The benchmarks' adapter, on a model with MoveNet's input and output that puts its keypoints around what is red."""

import importlib
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

SIZE = 192
OFFSETS = np.c_[np.linspace(-0.3, 0.3, 17), np.zeros(17), np.ones(17)]
"""Of each keypoint's y, x and score from those of the red centroid."""


def made(kind, **fields):
    made = kind()
    vars(made).update(fields)
    return made


def write_model(path, input_type):
    red = np.zeros((3, SIZE, SIZE, 3))
    red[:2, :, :, 0], red[2, :, :, 0] = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE, 1
    copies = np.tile(np.diag([1, 1, 0]), (17, 1))
    values = {"image": (1, SIZE, SIZE, 3), "floats": (1, SIZE, SIZE, 3), "sums": (1, 3), "mass": (1, 1)}
    values |= {"centroid": (1, 3), "flat": (1, 51), "keypoints": (1, 1, 17, 3)}
    constants = {"moments": red.reshape(3, -1), "red": red[2].reshape(1, -1), "copies": copies}
    constants = {name: np.float32(each) for name, each in (constants | {"offsets": OFFSETS.ravel()}).items()}
    constants["shape"] = np.int32(values["keypoints"])
    types = {"image": input_type, "shape": schema.TensorType.INT32}
    tensors = [made(schema.TensorT, shape=shape, type=types.get(name, 0)) for name, shape in values.items()]
    tensors += [
        made(schema.TensorT, shape=each.shape, type=types.get(name, 0), buffer=row)
        for row, (name, each) in enumerate(constants.items(), 1)
    ]
    steps = [
        ("CAST", "image", "floats"),
        ("FULLY_CONNECTED", "floats", "moments", "sums"),
        ("FULLY_CONNECTED", "floats", "red", "mass"),
        ("DIV", "sums", "mass", "centroid"),
        ("FULLY_CONNECTED", "centroid", "copies", "offsets", "flat"),
        ("RESHAPE", "flat", "shape", "keypoints"),
    ]
    index, codes = [*values, *constants].index, [getattr(schema.BuiltinOperator, step[0]) for step in steps]
    operators = [
        made(schema.OperatorT, opcodeIndex=row, inputs=list(map(index, inputs)), outputs=[index(output)])
        for row, (_, *inputs, output) in enumerate(steps)
    ]
    graph = made(schema.SubGraphT, tensors=tensors, operators=operators, inputs=[0], outputs=[index("keypoints")])
    model = made(schema.ModelT, version=3, subgraphs=[graph])
    model.operatorCodes = [made(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code) for code in codes]
    model.buffers = [
        schema.BufferT(),
        *(made(schema.BufferT, data=v.ravel().view(np.uint8)) for v in constants.values()),
    ]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


@pytest.fixture
def movenet(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    monkeypatch.delenv("SYNTH_MOVENET", raising=False)
    return importlib.import_module("movenet")


@pytest.mark.parametrize("input_type", [schema.TensorType.UINT8, schema.TensorType.FLOAT32])
def test_keypoints_come_back_in_the_pictures_pixels(movenet, monkeypatch, tmp_path, input_type):
    picture = cv2.circle(np.zeros((640, 360, 3), np.uint8), (100, 420), 30, (0, 0, 255), cv2.FILLED)
    cv2.imwrite(str(tmp_path / "a.png"), cv2.circle(picture, (250, 300), 30, (255, 0, 0), cv2.FILLED))
    assert movenet.movenet_limbs([tmp_path / "a.png"]) == {}
    monkeypatch.setenv("SYNTH_MOVENET", str(write_model(tmp_path / "movenet.tflite", input_type)))
    (found,) = movenet.movenet_limbs([tmp_path / "a.png"])["MoveNet"]
    closer = movenet.CROP * 0.6 * 640
    assert found == pytest.approx((100, 420) + closer * OFFSETS[5:, 1::-1], abs=0.1)


def test_another_file_is_refused(movenet, tmp_path):
    (tmp_path / "movenet.tflite").write_text("not a model")
    with pytest.raises(SystemExit, match="not a TensorFlow Lite model"):
        movenet.MoveNet(tmp_path / "movenet.tflite")
