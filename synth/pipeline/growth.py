"""Checks that a job continues or extends the dataset that is there, and is not another job."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from synth.packs.library import read_index
from synth.pipeline.defaults import Defaults, changed_settings
from synth.pipeline.job import Job
from synth.pipeline.scan import PlannedTrial, TrialIdentity
from synth.pipeline.stored_schedule import StoredSchedule
from synth.pipeline.workspace import Workspace
from synth.reporting.errors import SynthError
from synth.storage.files import digest, file_digest


@dataclass(frozen=True)
class JobFiles:
    """What a job's paths hold, whatever they are called."""

    checksums: dict[str, str]
    """The SHA-256 of each recording and static trial that can be read."""
    inputs: dict[str, str]
    """For each recording, a digest of it with its static trial and marker map.

    A map can hold a name. To guess it from this digest takes the recording's checksum, which is never stored.
    """

    @classmethod
    def read(cls, workspace: Workspace, job: Job) -> "JobFiles":
        """Hash the files."""
        checksums = {}
        for path in {path for entry in job.recordings for path in (entry.path, entry.static) if path}:
            with suppress(FileNotFoundError, PermissionError, IsADirectoryError):  # the scan reports these
                checksums[path] = file_digest(workspace.fetch(path))
        inputs = {
            entry.path: digest(
                [checksums.get(path or "") for path in (entry.path, entry.static)],
                entry.model_dump(include={"marker_map"}, exclude_defaults=True),
                *filter(None, [job.emg_map | entry.emg_map]),
            )
            for entry in job.recordings
        }
        return cls(checksums, inputs)


def pack_checksums(workspace: Workspace, job: Job) -> list[str]:
    """The checksum of each asset pack that the job names."""
    return [read_index(workspace.pack(name))["sha256"] for name in job.assets]


def refusal(workspace: Workspace, cause: str, remedy: str) -> SynthError:
    """The error for a job that does not fit the dataset."""
    where, other = (
        ("This job", "submit a new job") if workspace.uploads else (workspace.dataset, "choose another --out")
    )
    return SynthError(f"{where} holds a dataset {cause}. It is left as it is. {remedy}, or {other}.")


def check_settings(workspace: Workspace, job: Job) -> Job:
    """Refuse a job with other settings or asset packs than the dataset's, or with a lower count. No recording is read.

    Returns the job to go on with, which has the dataset's own values where a default or a preset has changed since.
    """
    if stored := StoredSchedule.read(workspace):
        settings, packs, images = stored.settings, stored.packs, stored.images()
    elif workspace.shards.finished() and workspace.key.exists():  # of format version 1
        key = workspace.key.read_json()
        settings, packs, images = key["job"], list(key["packs"].values()), key["job"]["count"] or 0
    else:
        return job
    begun = Job.model_validate({"poses": {}} | settings | {"recordings": "any"})
    if changed := changed_settings(job, begun, (stored and stored.defaults) or Defaults.of_first_release(begun)):
        raise refusal(workspace, f"with other settings ({', '.join(changed)})", "Give the same settings to extend it")
    if packs != pack_checksums(workspace, job):
        raise refusal(workspace, "with other asset packs, or ones that have changed since", "Give the same packs")
    if job.count and job.count <= images - (1 if job.sequence else job.views):
        raise refusal(workspace, f"of {images} images, and a dataset never shrinks", "Give a count as high as that")
    return job.model_copy(update={key: getattr(begun, key) for key in job.fixed_settings()})


def check_recordings(workspace: Workspace, stored: StoredSchedule, files: JobFiles) -> None:
    """Refuse a job that lacks a recording of the dataset, or would fit it differently."""
    given = {(digest(files.checksums.get(path)), inputs) for path, inputs in files.inputs.items()}
    contents = {content for content, _ in given}
    for trial in stored.trials:
        if (trial.content, trial.inputs) not in given:
            known = workspace.key.read_json()["trials"] if workspace.key.exists() else []
            name = next((each["entry"]["path"] for each in known if each["id"] == trial.id), trial.id)
            if trial.content in contents:
                raise refusal(
                    workspace,
                    f"in which {name} had another static trial, marker map or emg_map",
                    "Give those only to new recordings",
                )
            raise refusal(
                workspace,
                f"made with {name}, which this job lacks, cannot read, or has in a changed form",
                "To extend it, give all its recordings along with the new ones",
            )


def unread_trials(
    stored: StoredSchedule, found: list[PlannedTrial], job: Job, files: JobFiles
) -> Iterator[PlannedTrial]:
    """The dataset's trials that this release does not find in their files. Their stored motions still serve."""
    entries = {digest(files.checksums.get(entry.path)): entry for entry in job.recordings}
    ids = {trial.id for trial in found}
    for trial in (trial for trial in stored.trials if trial.id not in ids):
        own = trial.model_dump(include=set(TrialIdentity.model_fields))
        own |= dict.fromkeys(("recording", "original", "reference"), trial.id)
        yield PlannedTrial(**own, entry=entries[trial.content], group=trial.subject, rendered=True)
