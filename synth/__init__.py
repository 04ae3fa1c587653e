"""mocap-synth: from C3D marker recordings to COCO keypoint datasets.

The functions here mirror the commands. Each is imported on first use, so `import synth` is quick.
"""

from importlib import import_module
from typing import Any

from synth.reporting.errors import SynthError

_PUBLIC = {
    "demo": "pipeline.demo",
    "inspect": "pipeline.inspection",
    "fit": "pipeline.batch_fitting",
    "generate": "pipeline.local",
    "label": "footage.label",
    "add_assets": "packs.importing",
    "preview": "dataset.preview",
    "validate": "dataset.validation",
    "export": "dataset.export",
    "open_dataset": "dataset.crops",
    "evaluate": "evaluation.report",
    "train": "training.train",
    "predict": "training.predict",
    "run_study": "training.study.run",
    "Client": "service.client.client",
}
__all__ = ["SynthError", *_PUBLIC]


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'synth' has no attribute '{name}'")
    return getattr(import_module(f"synth.{_PUBLIC[name]}"), name)
