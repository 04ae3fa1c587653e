"""Where a job's files are. The store is the truth: every step reads its input here and leaves its result here."""

import secrets
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.dataset.shards import Shards
from synth.packs.library import INDEX, pack_folder, read_index
from synth.storage.store import Store

FORMAT_VERSION = 2
"""Of the key and of `.work`."""


@dataclass(frozen=True)
class Workspace:
    """The locations of one job's dataset, key and working files."""

    dataset: Store
    key: Store
    """The job with its files' names, and which trial is whose. It is never inside the dataset."""
    uploads: Store | None = None
    """In the service: what the job's paths and packs are relative to."""

    @classmethod
    def local(cls, out: Path) -> "Workspace":
        """For a dataset on this machine, with its key beside it."""
        return cls(Store.at(out.resolve()), Store.at(f"{out.resolve()}.key.json"))

    @property
    def work(self) -> Store:
        """What resuming, repairing and extending need. It holds no name, and downloads leave it out."""
        return self.dataset / ".work"

    @property
    def shards(self) -> Shards:
        """The labels of the images that are done."""
        return Shards(self.dataset, self.work)

    @property
    def mark(self) -> Store:
        """Says that the folder is a job's, and in which format."""
        return self.work / "job.json"

    @property
    def schedule(self) -> Store:
        """The splits, and what each image draws on."""
        return self.work / "schedule.json"

    def pool(self, first_image: int) -> Store:
        """The pool of the block that begins with this image."""
        return self.work / f"pools/{first_image}.npz"

    def revision(self) -> bytes:
        """Changes when the key or the schedule does, so that workers can keep what they have read until then."""
        return (self.work / "revision").read()

    def revise(self) -> None:
        """Tell the workers that the key or the schedule has changed."""
        (self.work / "revision").write(secrets.token_hex(8).encode())

    @property
    def manifest(self) -> Store:
        """The finished dataset's files and their sizes."""
        return self.work / "manifest.jsonl"

    def motion(self, trial: str) -> Store:
        """A trial's fitted motion."""
        return self.work / f"motions/{trial}.npz"

    def write_report(self, trial: str, report: dict[str, Any]) -> None:
        """Store the nameless part of a fit's report, after its motion. A refusal has an empty one."""
        (self.work / f"fits/{trial}.json").write_json(report)

    def report(self, trial: str) -> dict[str, Any]:
        """What `write_report` stored. It is empty unless the trial has been fitted."""
        file = self.work / f"fits/{trial}.json"
        return dict(file.read_json()) if file.exists() else {}

    def forget_fits(self, keep: Container[str]) -> None:
        """Delete the motions and reports of all trials but these."""
        for folder in self.work / "fits", self.work / "motions":
            for name in folder.names():
                if Path(name).stem not in keep:
                    (folder / name).remove()

    def fetch(self, path: str) -> Path:
        """The file on this machine for a path in the job."""
        return (self.uploads / path).local_path() if self.uploads else Path(path)

    def pack(self, name: str) -> Path:
        """The folder on this machine for an asset pack that the job names."""
        if self.uploads is None:
            return pack_folder(name)
        remote = self.uploads / name / "pack"
        folder = (remote / INDEX).local_path().parent
        for path in read_index(folder)["files"]:
            if not (folder / path).exists():
                (remote / path).copy_to(Store.at(folder / path))
        return folder
