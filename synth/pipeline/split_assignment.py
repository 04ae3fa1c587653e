"""Gives each new trial its split, and explains the result wherever it is not what the job's shares suggest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from synth.pipeline.scan import PlannedTrial
from synth.pipeline.splits import Windows, cut_in_time, deal, split_at
from synth.pipeline.stored_schedule import LoadTrial, StoredSchedule
from synth.reporting.errors import SynthError
from synth.scene.settings import RenderSettings

WHOLE = 0, 2**31
"""A window that holds every frame."""


def pins(trials: Sequence[PlannedTrial], fixed: Mapping[str, Windows]) -> dict[str, str]:
    """The split that the job pins each group to. A pin may contradict neither another nor the `fixed` trials."""
    first: dict[str, PlannedTrial] = {}
    for trial in trials:
        if trial.entry.split and (other := first.setdefault(trial.group, trial)).entry.split != trial.entry.split:
            raise SynthError(
                f"{other.title} is pinned to {other.entry.split} and {trial.title} to {trial.entry.split}, but they "
                "count as one subject. Remove a pin or, if they are two people, give each a `subject`."
            )
    pinned = {group: str(trial.entry.split) for group, trial in first.items()}
    for trial in trials:
        if trial.group in pinned and (others := fixed.get(trial.id, {}).keys() - {pinned[trial.group]}):
            raise SynthError(
                f"The subject of {trial.title} is pinned to {pinned[trial.group]}, but is in {min(others)} already. "
                "The dataset is left as it is. Remove the pin, or choose another --out."
            )
    return pinned


def assign(
    trials: Sequence[PlannedTrial],
    new: Sequence[PlannedTrial],
    fixed: Mapping[str, Windows],
    settings: RenderSettings,
    load: LoadTrial,
) -> dict[str, Windows]:
    """The windows of the `new` trials among the job's `trials`. One that would leak as a copy of another gets none."""
    shares, pinned = settings.splits.shares, pins(trials, fixed)
    alone = len({trial.group for trial in new}) == 1 or len({trial.recording for trial in new}) == 1
    if alone and len(shares) > 1 and not fixed and not any(trial.group in pinned for trial in new):
        return _within_one_subject(new, settings, load)
    in_use: dict[str, set[str]] = defaultdict(set)
    originals = {}
    for trial in trials:
        if trial.id in fixed:
            in_use[trial.group] |= fixed[trial.id].keys()
            originals[trial.original] = fixed[trial.id]
    windows = {}
    for trial in new:
        earlier = [split for split in shares if split in in_use[trial.group]]
        own = {earlier[0] if earlier else pinned.get(trial.group) or split_at(trial.position, shares): WHOLE}
        if originals.setdefault(trial.original, own).keys() == own.keys():
            windows[trial.id] = own
    return windows


def _within_one_subject(
    trials: Sequence[PlannedTrial], settings: RenderSettings, load: LoadTrial
) -> dict[str, Windows]:
    shares = settings.splits.shares
    recordings = list(dict.fromkeys(trial.recording for trial in sorted(trials, key=lambda each: each.fingerprint)))
    if len(recordings) == 1 and not settings.sequence:
        longest = max(trials, key=lambda trial: len(load(trial.id).still_frames))  # its copies may be trimmed
        people = [load(trial.id) for trial in trials if trial.file == longest.file]
        cut = cut_in_time({each.id: (each.still_frames, each.motion.rate) for each in people}, shares)
        if cut and all(each.seen_at_once for each in people):
            return cut
    splits = deal(recordings, shares)
    return {trial.id: {splits[trial.recording]: WHOLE} for trial in trials}


def _splits_of(stored: StoredSchedule, keys: Mapping[str, str]) -> dict[str, set[str]]:
    """The splits with images that each key's trials are in."""
    filled = {block.split for block in stored.blocks}
    found: dict[str, set[str]] = defaultdict(set)
    for trial in stored.trials:
        found[keys[trial.id]] |= trial.windows.keys() & filled
    return found


def split_level(stored: StoredSchedule, trials: Mapping[str, PlannedTrial]) -> str:
    """The largest unit that no two splits share: subject, trial or time, or none if there is one split."""
    units = {"time": ["id"], "trial": ["group", "subject"]}
    for level, keys in units.items():
        for key in keys:
            splits = _splits_of(stored, {name: getattr(trial, key) for name, trial in trials.items()})
            if max(map(len, splits.values())) > 1:
                return level
    return "subject" if len({block.split for block in stored.blocks}) > 1 else "none"


def explain(stored: StoredSchedule, trials: Mapping[str, PlannedTrial], settings: RenderSettings) -> Iterator[str]:
    """What a user should know about the splits before relying on them. It may name people."""
    scheduled = [trials[trial.id] for trial in stored.trials]
    of_group = _splits_of(stored, {trial.id: trial.group for trial in scheduled})
    if stored.split_by == "time":
        yield (
            "Split by frame, not by subject: the dataset began with one recording, so its splits are separate "
            "stretches of that. Scores on val and test will be too good."
        )
    elif stored.split_by == "trial":
        shared = next((trial for trial in scheduled if len(of_group[trial.group]) > 1), scheduled[0])
        name = shared.entry.subject or shared.name
        yield (
            f"Split by trial, not by subject: the subject of {shared.title}{f' ({name})' if name else ''} is in "
            "several splits, so scores on val and test will be too good. If these recordings are of several people, "
            "give each a `subject` in a job file, and use a new --out."
        )
    assigned = {split for trial in stored.trials for split in trial.windows}
    empty = [split for split in settings.splits.shares if not stored.images(split)]
    if waiting := [split for split in empty if split in assigned]:
        yield f"There is no {' or '.join(waiting)} split yet: the count is too low to give it an image."
    if unfilled := [split for split in empty if split not in assigned]:
        lack = f"There is no {' or '.join(unfilled)} split"
        if len({trial.recording for trial in scheduled}) == 1 or len(of_group) == 1:
            yield f"{lack}: one subject's recordings were too few to fill it. Add other people's."
        else:
            yield (
                f"{lack}: none of the {len(of_group)} subjects falls there, and a subject has the same split in every "
                f"job. Add more subjects or, to put one there, list their recording in a job file as "
                f"`{{path: FILE, split: {unfilled[0]}}}` and use a new --out."
            )
    if stored.split_by == "subject":
        yield from _neighbours_apart(scheduled, trials, of_group)


def _neighbours_apart(
    scheduled: Sequence[PlannedTrial], trials: Mapping[str, PlannedTrial], of_group: Mapping[str, set[str]]
) -> Iterator[str]:
    partners: dict[str, PlannedTrial] = {}
    said = set()
    for trial in scheduled:
        relations = {
            "were recorded together, but are in different splits, so each is shown alone": partners.setdefault(
                trial.file, trial
            ),
            "are in different splits, but their markers are so alike that they may be one person. If so, give both the "
            "same `subject`, and use a new --out": trials[trial.resembles or trial.id],
        }
        for text, other in relations.items():
            pair = text, frozenset((trial.group, other.group))
            if len(of_group[trial.group] | of_group.get(other.group, set())) > 1 and pair not in said:
                said.add(pair)
                yield f"{other.title} and {trial.title} {text}."
