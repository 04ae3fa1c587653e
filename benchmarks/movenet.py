"""MoveNet as a judge, from a SinglePose Lightning or Thunder .tflite file that SYNTH_MOVENET names.

    movenet.py [DATASET]

Run alone, it scores MoveNet on a dataset, by default on 200 new images. Without the file, it and the other benchmarks
leave MoveNet out.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from common import data, show

import synth
from synth.geometry.arrays import Array
from synth.training.frames import read_frames

CONFIDENT = 0.2
CROP = 1.5
"""The side of the square that MoveNet is shown, over the longer side of the person's box."""


class MoveNet:
    """It takes a square RGB image from 0 to 255, and gives each of COCO's keypoints as y, x (0 to 1) and a score."""

    def __init__(self, file: Path) -> None:
        try:
            self._model = Interpreter(str(file))
        except ValueError as error:
            sys.exit(f"{file} is not a TensorFlow Lite model: {error}")
        self._model.allocate_tensors()
        self._input, self._output = self._model.get_input_details()[0], self._model.get_output_details()[0]
        if self._output["shape"].tolist() != [1, 1, 17, 3]:
            sys.exit(f"{file} is not MoveNet SinglePose, whose output has the shape (1, 1, 17, 3).")

    def in_square(self, bgr: Array, centre: Array, side: float) -> Array:
        """(17, 3) x and y in the picture's pixels, and a score. Beyond the picture, the square is black."""
        side, size = max(round(side), 1), self._input["shape"][1]
        corner = np.round(centre - (side - 1) / 2)
        square = cv2.warpAffine(bgr, np.c_[np.eye(2), -corner], (side, side))
        rgb = cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA)[None, :, :, ::-1]
        self._model.set_tensor(self._input["index"], rgb.astype(self._input["dtype"]))
        self._model.invoke()
        found = self._model.get_tensor(self._output["index"])[0, 0]
        return np.c_[corner - 0.5 + side * found[:, 1::-1], found[:, 2]]

    def __call__(self, bgr: Array) -> Array:
        """One person's keypoints. It looks at the whole picture and then closely, as its makers do in video."""
        size = np.array(bgr.shape[1::-1])
        found = self.in_square(bgr, (size - 1) / 2, size.max())
        seen = found[found[:, 2] > CONFIDENT, :2]
        if len(seen) < 4:
            return found
        return self.in_square(bgr, (seen.min(0) + seen.max(0)) / 2, CROP * np.ptp(seen, axis=0).max())


def named_model() -> MoveNet | None:
    return MoveNet(Path(os.environ["SYNTH_MOVENET"])) if os.environ.get("SYNTH_MOVENET") else None


def movenet_limbs(pictures: Iterable[Path]) -> dict[str, Array]:
    """Under its name, the limb joints (pictures, 12, 2) that MoveNet finds. Empty if no file is named."""
    model = named_model()
    return {"MoveNet": np.array([model(cv2.imread(str(each)))[5:, :2] for each in pictures])} if model else {}


def score(model: MoveNet, dataset: Path, out: Path) -> dict[str, float]:
    """On a square around each labelled person in the dataset's test split, or else val or train."""
    results = []
    for frame in read_frames([dataset])[1]:
        for box in frame.boxes:
            found = model.in_square(frame.pixels, box[:2] + (box[2:] - 1) / 2, CROP * box[2:].max())
            results.append(
                {"image_id": frame.image_id, "keypoints": found.ravel().tolist(), "score": found[:, 2].mean()}
            )
    (out / "movenet.json").write_text(json.dumps(results))
    report = synth.evaluate(dataset, out / "movenet.json", out / "movenet")
    return {"people": report["people"], "AP": report["ap"], "PCK": report["overall"]["pck"]}


if __name__ == "__main__":
    if judge := named_model():
        with tempfile.TemporaryDirectory() as scratch:
            given = sys.argv[1:] or [synth.generate(data() / "c3d", f"{scratch}/ds", count=200, splits={"test": 1})]
            show("MoveNet on our images", [score(judge, Path(given[0]), Path(scratch))])
    else:
        print("MoveNet is left out. Set SYNTH_MOVENET to its .tflite file.")
