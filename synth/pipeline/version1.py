"""Takes over a job that release 0.1.0 began or finished.

That release stored no schedule. It shuffled the subjects by the job's seed each time that it ran. Here that shuffle
is repeated once and stored, so every image that exists keeps its split, and from then on the job is like any other.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import numpy as np

from synth.dataset.layout import DESCRIPTION
from synth.pipeline.growth import JobFiles, refusal
from synth.pipeline.job import Job
from synth.pipeline.split_assignment import WHOLE
from synth.pipeline.splits import Windows, cut_in_time, deal
from synth.pipeline.stored_schedule import LoadTrial, ScheduledTrial, StoredSchedule, trial_loader
from synth.pipeline.workspace import Workspace
from synth.scene.clip import FittedTrial
from synth.scene.common_view import why_move
from synth.scene.sequences import apportion
from synth.scene.settings import DEFAULT_COUNT
from synth.storage.files import digest

RELEASE = "0.1.0"


def read_trials(workspace: Workspace, files: JobFiles) -> list[ScheduledTrial]:
    """The trials that the release fitted, as yet without their splits. `files` are those of the present job."""
    if not workspace.key.exists():
        raise refusal(workspace, f"from release {RELEASE} that needs its key", f"Put the key back as {workspace.key}")
    key = workspace.key.read_json()
    if key["format_version"] > 1:
        raise refusal(workspace, f"that has lost {workspace.schedule}", "Restore that file")
    paths = _present_paths(workspace, key, files)
    return [
        ScheduledTrial(
            **{name: trial[name] for name in ("id", "subject", "person", "file")},
            content=digest(files.checksums[paths[trial["entry"]["path"]]]),
            inputs=files.inputs.get(paths[trial["entry"]["path"]], ""),
            windows={},
        )
        for trial in key["trials"]
        if workspace.report(trial["id"])
    ]


def take_over(
    workspace: Workspace, job: Job, trials: list[ScheduledTrial], groups: Mapping[str, str]
) -> StoredSchedule:
    """Store the schedule of the release's job, which `job` may extend. `groups` says whose each trial is."""
    key = workspace.key.read_json()
    begun = job.model_copy(update={"count": key["job"]["count"]})
    with_cameras, fitted = trial_loader(workspace, begun, trials), {trial.id for trial in trials}

    def load(name: str) -> FittedTrial:  # the release did not ask what calibrated cameras see
        return replace(with_cameras(name), cameras=())

    keyed = [trial for trial in key["trials"] if trial["id"] in fitted]
    windows = _windows(begun, keyed, load)
    if len({trial["group"] for trial in keyed}) > 1 and not (workspace.dataset / DESCRIPTION).exists():
        first: dict[str, Windows] = {}  # it may have taken one person for two: they go to the split that is made first
        for name in sorted(windows, key=lambda name: list(job.splits.shares).index(min(windows[name]))):
            windows[name] = first.setdefault(groups[name], windows[name])
    sizes = {trial.id: int(load(trial.id).motion.valid.sum()) if job.sequence else 1 for trial in trials}
    trials = [t.model_copy(update={"windows": windows[t.id], "size": sizes[t.id]}) for t in trials if t.id in windows]
    weights = {}
    for split in job.splits.shares:
        if own := [trial.id for trial in trials if split in trial.windows]:
            suitable = own if job.sequence else [name for name in own if not why_move(load(name).motion, job)]
            weights[split] = dict.fromkeys(suitable or own, 1.0)
    images = apportion(begun.count or DEFAULT_COUNT, [job.splits.shares[split] for split in weights])
    every_frame = job.sequence and begun.count is None
    counts = {split: None if every_frame else count for split, count in zip(weights, images, strict=True) if count}
    stored = StoredSchedule(settings=job.fixed_settings(), packs=list(key["packs"].values()), trials=trials)
    stored, pools = stored.with_batch(begun, counts, weights, load)
    stored.write(workspace, pools)
    return stored


def _windows(job: Job, trials: list[dict[str, Any]], load: LoadTrial) -> dict[str, Windows]:
    """The splits that the release gave the trials in its key."""
    shares = job.splits.shares
    counts = apportion(job.count or DEFAULT_COUNT, list(shares.values()))
    shares = {split: share for (split, share), count in zip(shares.items(), counts, strict=True) if count}
    for unit in "group", "recording":
        units = np.random.default_rng([job.seed, 0]).permutation(sorted({trial[unit] for trial in trials})).tolist()
        if len(units) > 1:
            splits = deal(units, shares)
            return {trial["id"]: {splits[trial[unit]]: WHOLE} for trial in trials}
    people = [load(trial["id"]) for trial in trials]
    cut = (
        not job.sequence
        and len(shares) > 1
        and cut_in_time({t.id: (t.still_frames, t.motion.rate) for t in people}, shares)
    )
    return cut or {trial.id: {next(iter(shares)): WHOLE} for trial in people}


def _present_paths(workspace: Workspace, key: dict[str, Any], files: JobFiles) -> dict[str, str]:
    """For each path in the key, the job's path to the same file, which may have moved to another folder."""
    by_name = defaultdict(list)
    for path in sorted(files.checksums):
        by_name[PurePath(path).name].append(path)
    entries = key["job"]["recordings"]
    paths = {
        old: max(by_name[PurePath(old).name], key=lambda new: _shared_ending(old, new), default="")
        for old in {path for entry in entries for path in (entry["path"], entry["static"]) if path}
    }
    if workspace.uploads:  # an upload's name begins with the digest of its content
        unchanged = all(paths[trial["entry"]["path"]] for trial in key["trials"])
    else:
        recordings = sorted(
            digest(
                [files.checksums.get(paths.get(entry[name], "")) for name in ("path", "static")],
                {name: entry[name] for name in ("subject", "marker_map")},
            )
            for entry in entries
        )
        settings = {
            name: value for name, value in key["job"].items() if name not in ("recordings", "static", "marker_map")
        }
        identity = digest(settings, recordings, [key["packs"][name] for name in settings["assets"]], RELEASE)
        unchanged = identity == workspace.mark.read_json()["job"]
    if not unchanged:
        raise refusal(
            workspace,
            f"from release {RELEASE} whose recordings this job does not all have",
            "Give the same files, under the names that its key lists",
        )
    return paths


def _shared_ending(first: str, second: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, reversed(first), reversed(second)))))
