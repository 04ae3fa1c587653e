"""The training loop of `train` and `study`: a budget, checkpoints to resume from, and the best weights."""

import copy
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from synth.processes.pool import usable_cores
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.storage.files import atomic, require_empty, to_json, write_bytes
from synth.training.batches import Batches
from synth.training.network import Batch, PoseNetwork
from synth.vision.torch_setup import best_device

CHECKPOINT = "checkpoint.pt"
CURVES, CURVES_SECONDS = "curves.json", 3
"""The progress so far, for whoever watches a training, and how often it is written."""
CURVE_KEYS = ("round_crops", "losses", "errors")
CHECKPOINT_VERSION = 2
CHECKPOINT_SECONDS = 120
TIMED_ROUNDS = 10
"""Training is validated after each epoch or, with a time limit, so many times."""
WARM_UP = 0.1
"""The share of the budget over which the learning rate rises. It then falls along a cosine."""
STORED_CROPS = 40_000
"""The most crops whose frozen features are kept in memory, at about 20 kB each."""


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever limit comes first."""

    epochs: float = math.inf
    seconds: float = math.inf


@dataclass
class History:
    """How far a training has come. The lists have one entry for each round that ended in a validation."""

    steps: int = 0
    crops: int = 0
    seconds: float = 0
    feeding_seconds: float = 0
    closing_seconds: float = 0
    """The longest that a round's validation and checkpoint have taken."""
    finished: float = 0
    """The share of the budget that is spent."""
    round_crops: list[int] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    recent_losses: list[float] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        """The speed and the curves, for a report."""
        speed = {"crops_per_second": self.crops / self.seconds, "feeding_share": self.feeding_seconds / self.seconds}
        return {key: getattr(self, key) for key in ("crops", "seconds", *CURVE_KEYS)} | speed


class FeatureStore:
    """The latest encoded crops with their labels, to train on again without running the frozen network."""

    def __init__(self) -> None:
        self.tensors: Batch = {}
        self.added = 0

    def add(self, batch: Batch) -> None:
        """Stores a batch, in place of the oldest crops once the store is full."""
        rows = (self.added + torch.arange(len(batch["flags"]))) % STORED_CROPS
        for key, values in batch.items():
            if key not in self.tensors:
                self.tensors[key] = values.new_empty(STORED_CROPS, *values.shape[1:])
            self.tensors[key][rows] = values
        self.added += len(rows)

    def draw(self, count: int) -> Batch:
        """A random batch."""
        rows = torch.randint(min(self.added, STORED_CROPS), (count,))
        return {key: values[rows] for key, values in self.tensors.items()}


def fit(
    network: PoseNetwork,
    batches: Batches,
    budget: Budget,
    folder: Path,
    validate: Callable[[], float] | None = None,
    title: str = "Training",
    encoded: dict[int, Batch] | None = None,
) -> History:
    """Trains the network in place, going on from the folder's checkpoint if it has one.

    `validate` gives the network's present error, and the weights with the lowest are kept; without it, the last are.
    The caller deletes the checkpoint once the weights are saved. Trainings on the same pictures can share `encoded`,
    which keeps the frozen features of each step, so that only the first computes them.
    """
    optimiser = torch.optim.AdamW(network.parameter_groups(), weight_decay=0.05, fused=True)
    rates, history, best = [group["lr"] for group in optimiser.param_groups], History(), None
    if (folder / CHECKPOINT).exists():
        state = torch.load(folder / CHECKPOINT, best_device(), weights_only=True)
        if state.get("format_version") == CHECKPOINT_VERSION:
            network.trainable.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            history, best = History(**state["history"]), state["best"]

    steps, timed = budget.epochs * batches.per_epoch, math.isfinite(budget.seconds)
    rounds = TIMED_ROUNDS if timed else int(budget.epochs)
    workers = 0 if best_device().type == "cpu" else min(8, usable_cores())
    loader = iter(
        torch.utils.data.DataLoader(batches, None, sampler=itertools.count(history.steps), num_workers=workers)
    )
    store, saved = FeatureStore(), time.monotonic()
    began, reported, saving = saved - history.seconds, saved, 0.0
    total, unit = (round(budget.seconds), "s") if timed else (int(steps) * batches.size, "crops")
    with progress.task(title, total, unit, shown := int(history.finished * total)) as advance:
        while history.finished < 1:
            started = time.monotonic()
            batch = next(loader)
            history.feeding_seconds += time.monotonic() - started
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * _schedule(history.finished)
            torch.manual_seed(1_000_003 * batches.seed + history.steps)
            batch = {key: values.to(best_device()) for key, values in batch.items()}
            images = batch.pop("images")
            features = (encoded or {}).get(history.steps) or network.encode(images)
            if encoded is not None and network.updates > 1 and history.crops < STORED_CROPS:
                encoded[history.steps] = features
            history.recent_losses.append(_step(network, optimiser, batch | features, store))

            now = time.monotonic()
            history.steps, history.crops, history.seconds = history.steps + 1, history.crops + batches.size, now - began
            history.finished = min(1, max(history.steps / steps, history.seconds / budget.seconds))
            round_ends = history.finished * rounds + 1e-9 >= len(history.losses) + 1
            if history.seconds + 2 * (now - started) + (1 + round_ends) * history.closing_seconds > budget.seconds:
                history.finished, round_ends = 1, True  # another step would leave no time to close the last round
            if round_ends:
                history.round_crops.append(history.crops)
                history.losses.append(sum(history.recent_losses) / len(history.recent_losses))
                history.recent_losses = []
                if validate:
                    history.errors.append(validate())
                    if history.errors[-1] <= min(history.errors):
                        best = copy.deepcopy(network.trainable.state_dict())
            if round_ends or now > saved + CHECKPOINT_SECONDS:
                validated = time.monotonic()
                history.seconds = validated + saving - began  # taking this checkpoint to be as slow as the last
                history.closing_seconds = max(history.closing_seconds, validated + saving - now)
                state = {"network": network.trainable.state_dict(), "optimiser": optimiser.state_dict(), "best": best}
                with atomic(folder / CHECKPOINT) as file:
                    torch.save(state | {"format_version": CHECKPOINT_VERSION, "history": asdict(history)}, file)
                saved, saving = now, time.monotonic() - validated
            if round_ends or now > reported + CURVES_SECONDS:
                curves = {key: getattr(history, key) for key in ("finished", "crops", *CURVE_KEYS)}
                write_bytes(folder / CURVES, to_json(curves))
                reported = now
            advance(int(history.finished * total) - shown)
            shown = int(history.finished * total)
    if best:
        network.trainable.load_state_dict(best)
    return history


def _schedule(finished: float) -> float:
    return min(1, 0.04 + finished / WARM_UP) * (1 + math.cos(math.pi * finished)) / 2


def _step(network: PoseNetwork, optimiser: torch.optim.Optimizer, batch: Batch, store: FeatureStore) -> float:
    """Learns from a new batch, and perhaps from stored ones. Returns the loss on the new one."""
    if network.updates > 1:
        store.add(batch)
    size, losses = len(batch["flags"]), []
    network.train()
    for update in range(max(1, min(network.updates, store.added // size))):
        loss = network.loss(store.draw(size) if update else batch)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise SynthError("Training diverged: the loss is no longer a number. Try another starting model or seed.")
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.trainable.parameters(), 1.0)
        optimiser.step()
    network.eval()
    return losses[0]


def claim(folder: Path, name: str, settings: dict[str, Any]) -> None:
    """Records a run's settings in its folder, so that only the same run ever goes on from the weights there."""
    mark = folder / name
    if not mark.exists():
        require_empty(folder)
    elif mark.read_bytes() != to_json(settings) and any(folder.rglob("*.pt")):
        raise SynthError(
            f"{folder} holds a run with other data or other settings, which is left as it is. Choose another --out."
        )
    write_bytes(mark, to_json(settings))
