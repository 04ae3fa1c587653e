"""Decides which images a run adds to a dataset, and stores that before any of them is made."""

import io
from collections.abc import Callable, Mapping
from math import ceil

from synth.body.motion import Motion
from synth.pipeline.defaults import Defaults
from synth.pipeline.plan import Plan
from synth.pipeline.split_assignment import WHOLE, assign, explain, split_level
from synth.pipeline.splits import rule_name, split_at
from synth.pipeline.stored_schedule import LoadTrial, ScheduledTrial, StoredSchedule, trial_loader
from synth.pipeline.workspace import Workspace
from synth.reporting.errors import SynthError
from synth.scene.clip import FittedTrial
from synth.scene.common_view import into_view
from synth.scene.schedule import Block, Pool, Schedule
from synth.scene.sequences import apportion
from synth.scene.settings import DEFAULT_COUNT, MAX_IMAGES, RenderSettings


def update_schedule(
    workspace: Workspace, plan: Plan, tick: Callable[[], None] = lambda: None
) -> tuple[StoredSchedule, list[str], list[str]]:
    """Once every trial is fitted or refused: the stored schedule, why any more trials are skipped, and notes."""
    job = plan.job
    stored = StoredSchedule.read(workspace) or StoredSchedule(
        settings=job.fixed_settings(), defaults=Defaults.of(job), packs=plan.packs
    )
    read, fixed = trial_loader(workspace, job, plan.trials.values()), {t.id: t.windows for t in stored.trials}

    def load(name: str) -> FittedTrial:
        tick()
        return read(name)

    fitted = [plan.trials[name] for name in plan.rendered if name not in fixed and workspace.report(name)]
    new, skipped, notes = [], [], []
    for trial in fitted:
        tick()
        try:
            if job.scene.calibration:
                _bring_into_view(workspace, job, trial.id)
        except SynthError as error:
            skipped.append(f"{trial.title} does not suit the calibrated cameras. {error}")
            continue
        if cause := workspace.report(trial.id).get("moved"):
            notes.append(f"Moved: {trial.title} is put into the cameras' common view, on their floor, since {cause}.")
        new.append(trial)
    if not new and not fixed:
        raise SynthError("\n\n".join(skipped) or "None of the recordings could be fitted.")

    windows = assign(list(plan.trials.values()), new, fixed, job, load) if new else {}
    notes += [
        f"Not rendered: {t.title} is a copy of another recording, and would leak between splits."
        for t in new
        if t.id not in windows
    ]
    added = [plan.scheduled(trial.id, windows[trial.id], load) for trial in new if trial.id in windows]
    grown, pools = _grow(stored.model_copy(update={"trials": stored.trials + added}), job, load)
    if pools:
        stored = grown
    elif added:
        notes.append(
            f"Not rendered: {plan.titles(trial.id for trial in added)}. The dataset's {stored.images()} images were "
            "planned without them. Run it again with a higher count to add images of them."
        )
    if job.count and pools and stored.images() > job.count:
        notes.append(f"Making {stored.images()} images, so that all {job.views} cameras show every moment.")
    by_rule = all(list(t.windows) == [split_at(plan.trials[t.id].position, job.splits.shares)] for t in stored.trials)
    level = split_level(stored, plan.trials)
    stored = stored.model_copy(
        update={"split_by": level, "split_rule": rule_name(job.splits.shares) if by_rule else None}
    )
    stored.write(workspace, pools)
    return stored, skipped, [*notes, *explain(stored, plan.trials, job)]


def _bring_into_view(workspace: Workspace, settings: RenderSettings, name: str) -> None:
    """Store a trial's motion where the calibrated cameras see it, and in its report why it was moved.

    Raises SynthError if they see it nowhere.
    """
    motion = Motion.load(io.BytesIO(workspace.motion(name).read()))
    if moved := into_view(motion, settings):
        workspace.write_report(name, workspace.report(name) | {"moved": moved[1]})
        workspace.motion(name).write(moved[0].to_bytes())


def _grow(
    stored: StoredSchedule, settings: RenderSettings, load: LoadTrial
) -> tuple[StoredSchedule, dict[Block, Pool]]:
    """Add the images that the job asks for. They go to the splits and trials that are furthest behind their share."""
    members = {
        split: own for split in settings.splits.shares if (own := [t for t in stored.trials if split in t.windows])
    }
    counts: dict[str, int | None]
    if settings.sequence and settings.count is None:
        weights = {split: {trial.id: 1.0 for trial in own if not trial.drawn} for split, own in members.items()}
        counts = {split: None for split in members if weights[split]}
    else:
        counts = dict(_counts(stored, settings, {split: settings.splits.shares[split] for split in members}))
        weights = {
            split: _weights(members[split], split, stored.images(split) + (images or 0))
            for split, images in counts.items()
        }
    return stored.with_batch(settings, counts, weights, load) if counts else (stored, {})


def _counts(stored: StoredSchedule, settings: RenderSettings, shares: Mapping[str, float]) -> dict[str, int]:
    """How many images each split gets in this run. Stills come in whole moments."""
    have, earlier = stored.images(), sum(bool(trial.drawn) for trial in stored.trials)
    wanted = settings.count or min(max(DEFAULT_COUNT, have * len(stored.trials) // max(earlier, 1)), MAX_IMAGES)
    if wanted <= have:
        return {}
    unit = 1 if settings.sequence else settings.views
    behind = [max(wanted * share / sum(shares.values()) - stored.images(split), 0) for split, share in shares.items()]
    counts = apportion(ceil((wanted - have) / unit), behind)
    return {split: count * unit for split, count in zip(shares, counts, strict=True) if count}


def _weights(trials: list[ScheduledTrial], split: str, images: int) -> dict[str, float]:
    """How far each trial is behind its share of a split's `images`, from 0 to 1."""
    fair = images / sum(trial.size for trial in trials)
    behind = {trial.id: max(fair - trial.drawn.get(split, 0) / trial.size, 0) for trial in trials}
    most = max(behind.values())
    return {name: round(value / most, 3) for name, value in behind.items()}


def unsplit_schedule(settings: RenderSettings, trials: list[FittedTrial]) -> Schedule:
    """A schedule that puts all these trials in train and stores nothing, for previews, tests and benchmarks."""
    by_id = {trial.id: trial for trial in trials}
    scheduled = [
        ScheduledTrial(
            id=t.id, subject=t.subject, file=t.file, content="", person=0, inputs="", windows={"train": WHOLE}
        )
        for t in trials
    ]
    stored, pools = _grow(StoredSchedule(trials=scheduled), settings, by_id.__getitem__)
    return Schedule(settings, stored.blocks, pools.__getitem__, by_id.__getitem__)
