"""Trains pose models on datasets, runs them, and compares ways of training. It needs the `train` extra."""

from importlib.util import find_spec

from synth.reporting.errors import SynthError

if not all(map(find_spec, ("kornia", "onnxscript", "tflite", "transformers"))):
    raise SynthError("Training and prediction need the `train` extra: pip install '.[train]' in the checkout.")
