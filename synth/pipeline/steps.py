"""The five steps of a job. Each reads its input from the workspace, and can be run again on any machine."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from synth.body.library import load_body
from synth.config.tables import table
from synth.dataset.description import PUBLISHED_FIT, Provenance
from synth.dataset.layout import ANNOTATION_FILES
from synth.dataset.records import Labels
from synth.dataset.shards import ShardEntry
from synth.labels.annotate import annotate
from synth.packs.library import Assets, read_index
from synth.pipeline import growth, version1
from synth.pipeline.job import Job
from synth.pipeline.motion_cache import fit_planned
from synth.pipeline.plan import Plan
from synth.pipeline.repair import set_aside_faults
from synth.pipeline.scan import scan
from synth.pipeline.scheduling import unsplit_schedule, update_schedule
from synth.pipeline.split_assignment import pins
from synth.pipeline.stored_kinetics import kinetics_loader, store_kinetics
from synth.pipeline.stored_schedule import ShardIndex, StoredSchedule, trial_loader
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.render.gpus import GpuLink
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.scene.pack_usage import usable_packs
from synth.scene.posing import pose_people
from synth.scene.sampler import SceneSampler

if TYPE_CHECKING:
    from synth.render.renderer import Renderer

Tick = Callable[[], None]
"""Called as a step makes progress, to show that it is alive."""


class StepResult(TypedDict):
    """What a step tells the orchestrator, as JSON. The texts are for the user, and can name files and people."""

    skipped: NotRequired[list[str]]
    notes: NotRequired[list[str]]
    to_fit: NotRequired[list[str]]
    scheduled: NotRequired[int]
    batches: NotRequired[list[int]]


def plan(workspace: Workspace, job: Job) -> StepResult:
    """Step 1: check the job against any dataset that is there, read the recordings, and write the key."""
    job, planned = growth.check_settings(workspace, job), Plan.read(workspace)
    if not (workspace.uploads and planned and planned.job == job):  # uploads never change, but a user's files may
        planned = _scan(workspace, job)
    workspace.revise()
    stored = StoredSchedule.read(workspace)
    scheduled = {trial.id for trial in stored.trials} if stored else set()
    return {
        "to_fit": [name for name in planned.rendered if name not in scheduled],
        "scheduled": len(scheduled),
        "skipped": list(planned.problems.values()),
        "notes": [*_used_packs(workspace, job)[1], *planned.notes()],
    }


def _scan(workspace: Workspace, job: Job) -> Plan:
    files, packs = growth.JobFiles.read(workspace, job), growth.pack_checksums(workspace, job)
    stored = StoredSchedule.read(workspace) or StoredSchedule()
    if released := not stored.trials and workspace.shards.begun():
        stored = StoredSchedule(trials=version1.read_trials(workspace, files))
    growth.check_recordings(workspace, stored, files)
    trials, problems = scan(job.recordings, workspace.fetch, stored.trials)
    trials += growth.unread_trials(stored, trials, job, files)
    if not trials:
        raise SynthError("\n\n".join(problems.values()))
    if any(trial.entry.path not in files.checksums for trial in trials):  # it was unreadable a moment ago
        files = growth.JobFiles.read(workspace, job)
    if released:
        stored = version1.take_over(workspace, job, stored.trials, {trial.id: trial.group for trial in trials})
    fixed = {trial.id: trial.windows for trial in stored.trials}
    pins(trials, fixed)
    workspace.forget_fits(keep=fixed)  # until a trial is scheduled, its id may pass to another
    by_id = {trial.id: trial for trial in trials}
    planned = Plan(job=job, trials=by_id, problems=problems, packs=packs, inputs=files.inputs)
    workspace.mark.write_json({"format_version": FORMAT_VERSION})
    planned.write(workspace)
    return planned


@lru_cache(maxsize=4)
def _plan(workspace: Workspace, _revision: bytes) -> Plan:
    if planned := Plan.read(workspace):
        return planned
    raise SynthError(f"The key {workspace.key} has gone. Run the job again, which writes it anew.")


def _used_packs(workspace: Workspace, job: Job) -> tuple[list[Path], list[str]]:
    """The folders of the job's packs that it can draw on, and notes on what it cannot use."""
    names, notes = usable_packs(job, job.body, {name: read_index(workspace.pack(name)) for name in job.assets})
    return [workspace.pack(name) for name in names], notes


def _stored(workspace: Workspace) -> StoredSchedule:
    if stored := StoredSchedule.read(workspace):
        return stored
    raise SynthError(f"{workspace.schedule} has gone. Run the job again.")


def fit(workspace: Workspace, name: str) -> StepResult:
    """Step 2: fit one trial. A refusal is not an error, since the other trials go on."""
    if workspace.report(name):
        return {}
    planned = _plan(workspace, workspace.revision())
    load_body(planned.job.body)  # its failure is the job's, not the trial's
    trial = planned.trials[name]
    try:
        fitted = fit_planned(trial, planned.trials[trial.reference], planned.job.fit_options, workspace.fetch)
    except SynthError as error:
        workspace.write_report(name, {})
        return {"skipped": [str(error)]}
    with workspace.motion(name).writer() as file:
        fitted.motion.save(file)
    measured = store_kinetics(workspace, planned.job, trial, fitted.motion)
    workspace.write_report(name, {key: fitted.report[key] for key in PUBLISHED_FIT})
    kinds = {"warnings": "Check", "notes": "Note on"}
    notes = [f"{word} {trial.title}: {text}" for kind, word in kinds.items() for text in fitted.report[kind]]
    return {"notes": notes + measured}


def schedule(workspace: Workspace, tick: Tick = lambda: None) -> StepResult:
    """Step 3: fix the splits and what each new image draws on, and find the images that must be made again."""
    planned = _plan(workspace, workspace.revision())
    stored, skipped, notes = update_schedule(workspace, planned, tick)
    workspace.revise()
    notes += set_aside_faults(workspace, stored, stored.open(workspace, planned.job), tick)
    return {"batches": stored.batches, "skipped": skipped, "notes": notes}


@lru_cache(maxsize=2)
def _sampler(workspace: Workspace, revision: bytes) -> tuple[SceneSampler, ShardIndex]:
    job, stored = _plan(workspace, revision).job, _stored(workspace)
    if growth.pack_checksums(workspace, job) != stored.packs:
        raise SynthError(
            "An asset pack has changed since this job began. Restore it, or start the job in a new folder."
        )
    assets = Assets.from_packs(_used_packs(workspace, job)[0])
    return SceneSampler(stored.open(workspace, job), assets), ShardIndex(stored.batches)


def scene_sampler(workspace: Workspace) -> SceneSampler:
    """The sampler of a job that has been scheduled."""
    return _sampler(workspace, workspace.revision())[0]


def trial_run(workspace: Workspace, count: int) -> SceneSampler:
    """A sampler for `count` images with a scheduled job's settings and trials, all in train. It stores nothing."""
    settings, trials = scene_sampler(workspace).settings.model_copy(update={"count": count}), _stored(workspace).trials
    load = trial_loader(workspace, settings, trials)
    return SceneSampler(unsplit_schedule(settings, [load(trial.id) for trial in trials]))


@cache
def renderer(gpus: GpuLink | None = None) -> "Renderer":
    """This process's renderer. Only the processes that render import it."""
    from synth.render.renderer import Renderer

    return Renderer(gpus)


def warm_up(body: str) -> None:
    """Load what this process will need for its first image."""
    renderer()
    load_body(body)


def make_shard(workspace: Workspace, number: int, gpus: GpuLink | None = None, tick: Tick = lambda: None) -> StepResult:
    """Step 4: render and label the images of one shard that are not there yet. `tick` is called for each image."""
    if workspace.shards.has(number):
        return {}
    sampler, index = _sampler(workspace, workspace.revision())
    kept = workspace.shards.sound_entries(number)
    done = {entry["image"]["id"] - 1 for entry in kept}
    kinetics = kinetics_loader(workspace, sampler.settings.truth)

    def images() -> Iterator[tuple[str, bytes, Labels]]:
        for image in index.images(number):
            if image not in done:
                shot = sampler.shot(image)
                people = pose_people(shot)
                jpeg = renderer(gpus).jpeg(shot, people, sampler.settings.quality)
                yield shot.split, jpeg, annotate(shot, people, sampler.settings.truth, kinetics)
            tick()

    workspace.shards.write(number, images(), kept)
    return {}


def assemble(workspace: Workspace, tick: Tick = lambda: None) -> StepResult:
    """Step 5: join the shards into annotation files, check them, and write the card and dataset.json."""
    from synth.dataset import assembly  # its plots need Matplotlib, which no worker should wait for

    planned, stored = _plan(workspace, workspace.revision()), _stored(workspace)
    index = ShardIndex(stored.batches)
    with progress.task("Assembling", stored.images(), "images") as advance:

        def entries(split: str) -> Iterator[ShardEntry]:
            for images in (block.indices for block in stored.blocks if block.split == split):
                for entry in workspace.shards.entries(range(index.shard(images[0]), index.shard(images[-1]) + 1)):
                    if entry["image"]["id"] - 1 in images:
                        yield entry
                        advance(1)
                        tick()

        splits = {split: (n, entries(split)) for split in planned.job.splits.shares if (n := stored.images(split))}
        description = assembly.assemble(
            workspace.dataset, workspace.manifest, splits, _provenance(workspace, planned, stored)
        )
    unseen = [trial["id"] for trial in description["trials"] if not trial["annotations"]]
    return {"notes": [f"No image shows {planned.titles(unseen)}. A higher count would add some."] * bool(unseen)}


def _provenance(workspace: Workspace, planned: Plan, stored: StoredSchedule) -> Provenance:
    job, body = planned.job, table(f"bodies/{planned.job.body}")
    packs = [read_index(folder) for folder in _used_packs(workspace, job)[0]]
    scheduled = {trial.id for trial in stored.trials}
    reports = {name: workspace.report(name) for name in scheduled.union(planned.rendered)}
    trials: list[dict[str, Any]] = [
        {
            "id": trial.id,
            "subject": trial.subject,
            "fingerprint": planned.trials[trial.id].fingerprint or None,
            "verdict": "unchecked",
        }
        | reports[trial.id]
        for trial in stored.trials
    ]
    refused = len(planned.problems) + sum(not report for report in reports.values())
    recordings = [
        {"path": trial.id, "subject": trial.subject}
        | ({"split": min(trial.windows)} if stored.split_by in ("subject", "none") else {})
        for trial in stored.trials
    ]
    return {
        "job": job.settings() | {"recordings": recordings, "assets": [pack["name"] for pack in packs]},
        "versions": {
            name: version(name)
            for name in ("mocap-synth", "bpy", "embreex", "numba", "anny", "numpy", "scipy", "opencv-python-headless")
        },
        "licences": {
            "recordings": "on the terms of the lab that made them",
            "body": body["licence"],
            "panoramas": "CC0, by Greg Zaal of Poly Haven, as bundled with Blender",
            **{f"assets ({pack['name']})": pack["licence"] for pack in packs},
        },
        "assets": {pack["name"]: pack["sha256"] for pack in packs},
        "anatomy_verified": body["anatomy_verified"],
        "annotation_files": [
            kind for kind in ANNOTATION_FILES if kind != "coco-annotator" or len(load_body(job.body).annotator)
        ],
        "split_by": stored.split_by,
        "split_rule": stored.split_rule,
        "batches": stored.batches,
        "verdicts": {"good": 0, "check": 0, "refused": refused, **Counter(trial["verdict"] for trial in trials)},
        "trials": trials,
    }
