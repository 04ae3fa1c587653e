"""A job's plan: its recordings sorted into trials and subjects. It names them, so it is stored only in the key."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from synth.pipeline.job import Job
from synth.pipeline.scan import PlannedTrial, TrialIdentity
from synth.pipeline.splits import Windows
from synth.pipeline.stored_schedule import LoadTrial, ScheduledTrial
from synth.pipeline.subject_matching import rows_by_key
from synth.pipeline.workspace import FORMAT_VERSION, Workspace
from synth.reporting.errors import refuse_newer

MOST_NAMED = 20
ANOTHER_SIZE = 0.04
"""Shanks that differ by this share are two people's, or a growing child's."""


class Plan(BaseModel, frozen=True):
    """The content of a dataset's key."""

    job: Job
    trials: dict[str, PlannedTrial]
    problems: dict[str, str]
    """Why each other file cannot be used."""
    packs: list[str]
    """The checksum of each asset pack."""
    inputs: dict[str, str]
    """For each path, a digest of the recording with the static trial and marker map that the job gives it."""

    @classmethod
    def read(cls, workspace: Workspace) -> "Plan | None":
        """None if there is no key, or only one of format version 1."""
        key: dict[str, Any] = workspace.key.read_json() if workspace.key.exists() else {"format_version": 0}
        refuse_newer(workspace.key, key["format_version"], FORMAT_VERSION)
        if key["format_version"] < FORMAT_VERSION:
            return None
        return cls.model_validate(key | {"trials": {trial["id"]: trial for trial in key["trials"]}})

    def write(self, workspace: Workspace) -> None:
        """Store it as the key, which only its owner can read."""
        content = self.model_dump(mode="json") | {"inputs": self.inputs}  # pydantic alters keys that are not UTF-8
        content |= {"trials": list(content["trials"].values())}
        workspace.key.write_json({"format_version": FORMAT_VERSION} | content, private=True)

    @property
    def rendered(self) -> list[str]:
        """The ids of the trials that are to be fitted and shown."""
        return [name for name, trial in self.trials.items() if trial.rendered]

    def scheduled(self, name: str, windows: Windows, load: LoadTrial) -> ScheduledTrial:
        """A trial as the schedule stores it, without anything that names it."""
        trial = self.trials[name]
        return ScheduledTrial(
            **trial.model_dump(include=set(TrialIdentity.model_fields)),
            inputs=self.inputs[trial.entry.path],
            windows=windows,
            size=int(load(name).motion.valid.sum()) if self.job.sequence else 1,
        )

    def titles(self, trials: Iterable[str]) -> str:
        """The files of these trials, for a message."""
        titles = [self.trials[name].title for name in trials]
        return ", ".join(titles[:MOST_NAMED]) + f" and {len(titles) - MOST_NAMED} more" * (len(titles) > MOST_NAMED)

    def notes(self) -> Iterator[str]:
        """The scan's guesses that decide what is rendered, and who is one subject."""
        for trial in self.trials.values():
            if not trial.rendered:
                yield f"Not rendered: {trial.title} is a static trial that calibrates other recordings."
        named = [trial for trial in self.trials.values() if trial.name and trial.shank and not trial.entry.subject]
        for rows in rows_by_key(trial.group for trial in named):
            ends = [pick((named[row] for row in rows), key=lambda trial: trial.shank or 0) for pick in (min, max)]
            if (ends[1].shank or 0) > (1 + ANOTHER_SIZE) * (ends[0].shank or 0):
                yield (
                    f"{ends[0].title} and {ends[1].title} differ in size, but both give the name '{ends[0].name}', so "
                    "they count as one subject, in one split. If they are two people, give each a `subject` in a "
                    "job file."
                )
