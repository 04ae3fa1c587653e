"""The four steps of a job. Each can be run again, anywhere, and gives the same result."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from synth.body.library import load_body
from synth.body.motion import Motion
from synth.config.tables import table
from synth.dataset import assembly
from synth.dataset.layout import ANNOTATION_FILES
from synth.dataset.records import Labels
from synth.labels.annotate import annotate
from synth.packs.library import Assets, read_index
from synth.pipeline.job import Job
from synth.pipeline.motion_cache import fit_planned
from synth.pipeline.scan import PlannedTrial, scan
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.render.threads import hold_to_one_thread
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.scene.posing import pose_people
from synth.scene.sampler import SceneSampler
from synth.scene.splits import Source

if TYPE_CHECKING:
    from synth.render.renderer import Renderer

_NEUTRAL = ("marker_set", "frames", "rate", "marker_rms_mm", "valid_share", "rejected_share", "joint_centres")
"""The part of a fit's report that a dataset may show."""


@dataclass(frozen=True)
class Plan:
    job: Job
    trials: dict[str, PlannedTrial]
    problems: dict[str, str]
    packs: dict[str, str]
    """The checksum of each pack of assets."""

    @property
    def rendered(self) -> list[str]:
        return [name for name, trial in self.trials.items() if trial.rendered]


def plan(workspace: Workspace, job: Job) -> Plan:
    """Step 1: read the recordings, and write the key."""
    packs = {name: read_index(workspace.pack(name))["sha256"] for name in job.assets}
    trials, problems = scan(job.recordings, workspace.fetch)
    if not trials:
        raise SynthError("\n\n".join(problems.values()))
    roles, known = [trial.model_dump(exclude={"entry", "name"}) for trial in trials], workspace.work / "trials.json"
    if known.exists() and known.read_json() != roles:
        raise SynthError(
            "The recordings now sort into other subjects than when this job began. Put them back as they were."
        )
    known.write_json(roles)
    content = {
        "job": job.model_dump(mode="json"),
        "trials": [trial.model_dump(mode="json") for trial in trials],
        "problems": problems,
        "packs": packs,
    }
    workspace.key.write_json({"format_version": FORMAT_VERSION} | content)
    read_plan.cache_clear()
    return read_plan(workspace)


@lru_cache(maxsize=4)
def read_plan(workspace: Workspace) -> Plan:
    key = workspace.key.read_json()
    trials = {trial["id"]: PlannedTrial(**trial) for trial in key["trials"]}
    return Plan(Job(**key["job"]), trials, key["problems"], key["packs"])


def fit(workspace: Workspace, trial: str) -> str | None:
    """Step 2. Returns the reason if the fit is refused, which may name the file and so is not stored here."""
    if workspace.motion(trial).exists() and workspace.quality(trial).exists():
        return None
    planned = read_plan(workspace)
    load_body(planned.job.body)  # its failure is the job's, not the trial's
    own = planned.trials[trial]
    try:
        fitted = fit_planned(own, planned.trials[own.reference], planned.job.fit_options, workspace.fetch)
    except SynthError as error:
        workspace.quality(trial).write_json({})
        return str(error)
    workspace.motion(trial).write(fitted.motion.to_bytes())
    workspace.quality(trial).write_json({key: fitted.report[key] for key in _NEUTRAL})
    return None


def _fitted(workspace: Workspace) -> dict[str, dict[str, Any]]:
    return {
        trial: quality for trial in read_plan(workspace).rendered if (quality := workspace.quality(trial).read_json())
    }


@lru_cache(maxsize=2)
def scene_sampler(workspace: Workspace) -> SceneSampler:
    """Once every trial has been fitted or refused."""
    planned = read_plan(workspace)
    sources = [
        Source(
            trial.id,
            trial.subject,
            trial.group,
            trial.recording,
            trial.file,
            Motion.load(io.BytesIO(workspace.motion(trial.id).read())),
        )
        for trial in map(planned.trials.__getitem__, _fitted(workspace))
    ]
    if not sources:
        raise SynthError("None of the recordings could be fitted.")
    folders = [workspace.pack(name) for name in planned.packs]
    if [read_index(folder)["sha256"] for folder in folders] != list(planned.packs.values()):
        raise SynthError(
            "An asset pack has changed since this job began. Restore it, or start the job in a new folder."
        )
    return SceneSampler(planned.job, sources, Assets.from_packs(folders))


@dataclass(frozen=True)
class Layout:
    images: int
    shard_size: int

    @property
    def shards(self) -> int:
        return -(-self.images // self.shard_size)

    def indices(self, shard: int) -> range:
        return range(shard * self.shard_size, min((shard + 1) * self.shard_size, self.images))

    def remaining(self, finished: set[int]) -> tuple[list[int], int]:
        """The shards that are still to be made, and how many images the others hold."""
        missing = sorted(set(range(self.shards)) - finished)
        return missing, self.images - sum(len(self.indices(number)) for number in missing)


def layout(workspace: Workspace) -> Layout:
    """Small jobs get small shards, to keep every worker busy to the end."""
    total = scene_sampler(workspace).schedule.total
    return Layout(total, min(max(total // 100, 2), 20))


@cache
def renderer(device: str) -> "Renderer":
    try:
        hold_to_one_thread()
        from synth.render.renderer import Renderer
    except ImportError as error:
        raise SynthError(
            f"Blender cannot be loaded: {error}. Run `make setup`, which installs its system libraries."
        ) from None
    return Renderer(device)


def device_name(device: str) -> str:
    return renderer(device).blender_scene.device


def make_shard(
    workspace: Workspace, number: int, device: str = "auto", tick: Callable[[], None] = lambda: None
) -> None:
    """Step 3. `tick` is called for each image."""
    if workspace.shards.has(number):
        return
    shots, job = scene_sampler(workspace), read_plan(workspace).job

    def images() -> Iterator[tuple[str, bytes, Labels]]:
        for index in layout(workspace).indices(number):
            shot = shots.shot(index)
            people = pose_people(shot)
            yield (
                shot.split,
                renderer(device).jpeg(shot, people, job.quality),
                annotate(shot, people, job.truth),
            )
            tick()

    workspace.shards.write(number, images())


def assemble(workspace: Workspace, tick: Callable[[], None] = lambda: None) -> None:
    """Step 4."""
    planned, sizes, fitted = read_plan(workspace), layout(workspace), _fitted(workspace)
    job, body = planned.job, table(f"bodies/{planned.job.body}")
    packs = [read_index(workspace.pack(name)) for name in planned.packs]
    facts = {
        "job": job.settings()
        | {"recordings": [{"path": name, "subject": planned.trials[name].subject} for name in fitted]},
        "versions": {
            name: version(name) for name in ("mocap-synth", "bpy", "anny", "numpy", "scipy", "opencv-python-headless")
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
        "split_by": scene_sampler(workspace).schedule.division.by,
        "trials": [{"id": name, "subject": planned.trials[name].subject} | quality for name, quality in fitted.items()],
    }
    with progress.task("Assembling", sizes.images, "images") as advance:

        def entries() -> Iterator[dict[str, Any]]:
            for number in range(sizes.shards):
                yield from workspace.shards.entries([number])
                advance(len(sizes.indices(number)))
                tick()

        assembly.assemble(workspace.dataset, workspace.manifest, entries(), sizes.images, facts)
