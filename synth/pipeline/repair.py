"""Finds the images that are damaged, lost or at odds with the schedule, so that they are made again."""

import re
from collections.abc import Callable

import numpy as np

from synth.dataset.layout import DESCRIPTION
from synth.dataset.shards import ShardEntry, release
from synth.pipeline.splits import Windows
from synth.pipeline.stored_schedule import ShardIndex, StoredSchedule
from synth.pipeline.workspace import Workspace
from synth.scene.schedule import Schedule


def set_aside_faults(
    workspace: Workspace, stored: StoredSchedule, schedule: Schedule, tick: Callable[[], None] = lambda: None
) -> list[str]:
    """Mark every shard with a fault as unfinished, keeping its sound images. Returns notes for the user."""
    shards, index, finished = workspace.shards, ShardIndex(stored.batches), (workspace.dataset / DESCRIPTION).exists()
    windows = {trial.id: trial.windows for trial in stored.trials}
    _remove_misplaced(workspace, schedule)
    sound, older, faults = np.zeros(schedule.total, bool), np.zeros(schedule.total, bool), 0
    for number in shards.begun():
        entries, own = shards.sound_entries(number, checksums=finished), index.images(number)
        kept = [e for e in entries if e["image"]["id"] - 1 in own and _as_scheduled(e, schedule, windows)]
        for entry in kept:
            sound[entry["image"]["id"] - 1], older[entry["image"]["id"] - 1] = True, entry.get("release") != release()
        if len(kept) < max(len(own), len(entries), 1):
            faults += len(own) - len(kept)
            shards.set_aside(number, kept)
        tick()
    notes = [f"Making {faults} damaged or missing image(s) again."] * bool(faults)

    # Another release draws other people and places, so it cannot complete a clip that this one began.
    redrawn, end = set(), 0
    for image in np.flatnonzero(older).tolist():
        if image >= end and (end := (clip := schedule.clip_images(image)).stop) and not sound[clip.start : end].all():
            redrawn |= set(clip)
    for number in {index.shard(image) for image in redrawn if sound[image]}:
        shards.set_aside(number, [e for e in shards.sound_entries(number) if e["image"]["id"] - 1 not in redrawn])
    if older.any() and not sound.all():
        again = sum(sound[image] for image in redrawn)
        notes.append(
            "An earlier release began this dataset. Its subjects keep their splits and fits, and new images are drawn "
            "by this release."
            + f" So are {again} images of sequences or moments that it left incomplete."
            * bool(again)
        )
    return notes


def _as_scheduled(entry: ShardEntry, schedule: Schedule, windows: dict[str, Windows]) -> bool:
    image, index, split = entry["image"], entry["image"]["id"] - 1, entry["split"]
    for source in (annotation["source"] for annotation in entry["annotations"]):
        if source["frame"] not in range(*windows.get(source["trial"], {}).get(split, (0, 0))):
            return False
    return split == schedule.block(index).split and (
        not schedule.settings.sequence
        or (image["sequence_id"], image["frame_index"]) == (schedule.sequence_id(index), schedule.locate(index)[2])
    )


def _remove_misplaced(workspace: Workspace, schedule: Schedule) -> None:
    """Delete the pictures that a run which was stopped under another schedule left in the wrong split."""
    for kind in "images", *schedule.settings.truth:
        for split in (workspace.dataset / kind).names():
            for name in (workspace.dataset / kind / split).names() if split in schedule.settings.splits.shares else ():
                if re.fullmatch(r"\d{8}\.(jpg|png)", name):
                    image = int(name[:8]) - 1
                    if image >= schedule.total or schedule.block(image).split != split:
                        (workspace.dataset / kind / split / name).remove()
