"""Starting models by name or folder, and the weights files that `train` and `study` write."""

from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import ModelCard, hf_hub_download

from synth.anatomy.keypoints import COCO, KEYPOINT_SETS, keypoint_set
from synth.config.tables import table
from synth.reporting.errors import SynthError, refuse_newer
from synth.storage.files import atomic, digest, file_digest
from synth.training.heat_maps import BackboneNetwork, ViTPoseNetwork
from synth.training.mediapipe_network import MediaPipeNetwork
from synth.training.network import Layout, PoseNetwork
from synth.vision.torch_setup import best_device, quiet_transformers

FORMAT_VERSION = 2
WEIGHTS = "weights.pt"
MEDIAPIPE = "mediapipe"
KINDS: dict[str, type[PoseNetwork]] = {each.kind: each for each in (MediaPipeNetwork, ViTPoseNetwork, BackboneNetwork)}
_VERSION_1 = {"kind": BackboneNetwork.kind, "skeleton": COCO.name, "auxiliary": False, "licences": []}
"""What the first format left unsaid."""


def starting_network(start: str | Path, layout: Layout) -> PoseNetwork:
    """From `mediapipe`, a model folder of ours, or a ViTPose's or a backbone's folder or name on Hugging Face."""
    network: PoseNetwork
    if start == MEDIAPIPE:
        network = MediaPipeNetwork.pretrained(layout)
        network.licences = [f"Starting model: {table('mediapipe')['licence']}"]
    elif (Path(start) / WEIGHTS).is_file():
        network = load_network(Path(start))[0]
        if network.layout.names != layout.names:
            raise SynthError(f"{start} has other outputs. Start from a `synth train` model with the same --skeleton.")
    else:
        quiet_transformers()
        try:
            is_vitpose = transformers.AutoConfig.from_pretrained(start).model_type == "vitpose"
            network = (ViTPoseNetwork if is_vitpose else BackboneNetwork).pretrained(str(start), layout)
        except (OSError, ValueError, ImportError) as error:
            raise SynthError(
                f"The starting model {start} cannot be loaded: {str(error).strip().splitlines()[0][:200]} Give "
                f"{MEDIAPIPE}, or the name or folder of a ViTPose or of a backbone in Transformers' format."
            ) from None
        network.licences = [f"Starting model {start_name(start)}: {_stated_licence(str(start))}"]
    return _on_device(network)


def start_name(start: str | Path) -> str:
    """What a model's files call its starting model. A folder goes by its content, since its name may be a patient's."""
    if start == MEDIAPIPE or not Path(start).is_dir():
        return str(start)
    files = (file for file in sorted(Path(start).iterdir()) if file.suffix in (".pt", ".bin", ".safetensors"))
    return f"folder-{digest([file_digest(file) for file in files])[:12]}"


def _stated_licence(name: str) -> str:
    try:
        card = Path(name) / "README.md" if Path(name).is_dir() else hf_hub_download(name, "README.md")
        return str(
            ModelCard(Path(card).read_text(encoding="utf-8")).data.get("license") or "its card states no licence"
        )
    except (OSError, ValueError):
        return "its card could not be read, so check its licence"


def _on_device(network: PoseNetwork) -> PoseNetwork:
    return network.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


def save_network(network: PoseNetwork, path: Path, **details: Any) -> None:
    """Writes one file that holds all that `load_network` needs, with any further details."""
    layout = network.layout
    stored = {"format_version": FORMAT_VERSION, "kind": network.kind, "config": network.config}
    stored |= {"skeleton": layout.points.name, "names": layout.points.names, "size": layout.size}
    stored |= {"auxiliary": layout.auxiliary, "licences": network.licences, "weights": network.state_dict()}
    with atomic(path) as file:
        torch.save(stored | details, file)


def load_network(path: Path) -> tuple[PoseNetwork, dict[str, Any]]:
    """The network in a weights file or a model folder, and all that is stored with it. No code in the file is run."""
    path = path / WEIGHTS if path.is_dir() else path
    if not path.is_file():
        raise SynthError(f"{path} does not exist. Give a finished model's folder, or a weights.pt from `synth study`.")
    try:
        stored = _VERSION_1 | torch.load(path, "cpu", weights_only=True)
        refuse_newer(path, stored["format_version"], FORMAT_VERSION)
        points = KEYPOINT_SETS.get(stored["skeleton"])
        if points is None or points.names != stored["names"]:
            points = keypoint_set("custom", "a chosen list of anatomical points", stored["names"])
        network = KINDS[stored["kind"]](Layout(points, tuple(stored["size"]), stored["auxiliary"]), stored["config"])
        network.load_state_dict(stored["weights"])
        network.licences = list(stored["licences"])
    except (SynthError, PermissionError):
        raise
    except Exception:  # torch fails in many ways on a foreign file
        raise SynthError(f"{path} is not a weights file from `synth train` or `synth study`.") from None
    return _on_device(network), stored
