"""The service's store: uploads, jobs and their states."""

import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import orjson
from platformdirs import user_data_path
from pydantic import BaseModel, Field

from synth.pipeline.workspace import Workspace
from synth.reporting.errors import refuse_newer
from synth.storage.files import private_folder
from synth.storage.store import Store

FORMAT_VERSION = 1
Kind = Literal["dataset", "sample", "training"]
State = Literal["reading", "fitting", "rendering", "assembling", "training", "finished", "failed", "cancelled"]
ENDED = ("finished", "failed", "cancelled")
FOLDER = r"[0-9a-f]{16}"
RECORDING = rf"{FOLDER}/[0-9a-f]{{12}}_[\w.-]{{1,60}}"
"""An uploaded recording's id: its folder, the start of its SHA-256, and its file's name."""
PACK = r"pack-[0-9a-f]{24}"


class Status(BaseModel):
    """What any token may see of a job."""

    id: str
    created: float
    kind: Kind = "dataset"
    name: str = ""
    description: str = ""
    state: State = "reading"
    images: int | None = None
    images_done: int = 0
    trials: int = 0
    trials_done: int = 0
    images_per_second: float | None = None
    seconds_left: float | None = None
    datasets: list[str] = Field(default=[], description="Of a training: the jobs whose datasets it learns from.")
    trained: float | None = Field(default=None, description="Of a training: the share that is done, from 0 to 1.")

    @property
    def title(self) -> str:
        """How messages refer to it."""
        return f"{self.id} ({self.name})" if self.name else self.id


class FullStatus(Status):
    """What the full token sees of a job: also the messages, which can name files."""

    error: str | None = Field(default=None, description="Why the job failed.")
    stalled: str | None = Field(
        default=None, description="Why the job cannot go on for now. It goes on once that is mended."
    )
    skipped: list[str] = []
    notes: list[str] = []
    retries: list[str] = []


def new_status(kind: Kind, name: str, description: str) -> FullStatus:
    """The status of a job that begins now, with a new id."""
    return FullStatus(id=secrets.token_hex(6), created=time.time(), kind=kind, name=name, description=description)


@contextmanager
def reaching_store() -> Iterator[None]:
    """Raise an S3 client's failures as the OSError that a disk would give."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.split(".")[0] in ("botocore", "aiobotocore", "aiohttp"):
            raise OSError(f"the store cannot be reached: {error}") from error
        raise


def is_pack(upload: str) -> bool:
    """Whether an upload's id is an asset pack's and not a recording's."""
    return upload.startswith("pack-")


def upload_checksum(recording: str) -> str:
    """The start of an uploaded recording's SHA-256, from its id."""
    return recording.partition("/")[2].partition("_")[0]


def upload_name(recording: str) -> str:
    """An uploaded recording's file name, from its id."""
    return recording.partition("_")[2]


def named_uploads(job: dict[str, Any]) -> set[str]:
    """The ids of the recordings, static trials and packs in a job's JSON."""
    recordings = {entry.get(key) for entry in job["recordings"] for key in ("path", "static")}
    return (recordings - {None}) | set(job.get("assets", ()))


@dataclass(frozen=True)
class TrainingFiles:
    """The layout of a training job's folder."""

    root: Store

    @property
    def settings(self) -> Store:
        return self.root / "training.json"

    @property
    def unfinished(self) -> Store:
        """The model's folder as it last was, from which any worker can go on."""
        return self.root / "unfinished"

    @property
    def model(self) -> Store:
        return self.root / "model"

    @property
    def manifest(self) -> Store:
        """The model's files and their sizes. It is written last."""
        return self.root / "manifest.jsonl"

    def curves(self) -> dict[str, Any]:
        """The latest `curves.json`. Its lists are empty until the first round has ended."""
        with reaching_store():
            for folder in self.unfinished, self.model:
                with suppress(FileNotFoundError):
                    return dict((folder / "curves.json").read_json())
        return {"finished": 0, "crops": 0, "round_crops": [], "losses": [], "errors": []}


@dataclass(frozen=True)
class JobStore:
    """The layout of SYNTH_STORE. A job exists from when its status.json does, and until that is removed."""

    root: Store

    @classmethod
    def from_environment(cls) -> "JobStore":
        return cls(Store.at(os.environ.get("SYNTH_STORE") or user_data_path("mocap-synth") / "store"))

    @property
    def uploads(self) -> Store:
        return self.root / "uploads"

    @property
    def mark(self) -> Store:
        """The store's version and tokens."""
        return self.root / "store.json"

    def require(self) -> None:
        """Raise OSError if the store is away, which would otherwise look as if it were empty."""
        with reaching_store():
            self.mark.read()

    def open(self) -> dict[str, Any]:
        """Return the store's version and tokens, which the first start makes, and close it to other users."""
        with reaching_store():
            if self.root.is_local:
                Path(self.root.url).mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.mark.exists():
                tokens = {name: secrets.token_hex(24) for name in ("token", "read_token")}
                self.mark.write_json({"format_version": FORMAT_VERSION} | tokens, private=True)
            settings: dict[str, Any] = self.mark.read_json()
        refuse_newer(self.root, settings["format_version"], FORMAT_VERSION)
        if self.root.is_local:
            with suppress(PermissionError):  # the file system has no modes
                Path(self.mark.url).chmod(0o600)
            for name in "uploads", "jobs":
                private_folder(Path(self.root.url, name))
        return settings

    def folder(self, job: str) -> Store:
        return self.root / "jobs" / job

    def submitted(self, job: str) -> Store:
        return self.folder(job) / "job.json"

    def exports(self, job: str) -> Store:
        return self.folder(job) / "exports"

    def workspace(self, job: str) -> Workspace:
        return Workspace(self.folder(job) / "dataset", self.folder(job) / "key.json", self.uploads)

    def training(self, job: str) -> TrainingFiles:
        return TrainingFiles(self.folder(job))

    @property
    def starting_models(self) -> Store:
        """A folder for each further model that the service's operator lets trainings start from."""
        return self.root / "starting-models"

    def pack(self, upload: str) -> Store:
        return self.uploads / upload / "pack"

    def save(self, status: FullStatus) -> None:
        with reaching_store():
            (self.folder(status.id) / "status.json").write_json(status.model_dump(exclude={"stalled"}))

    def statuses(self) -> list[FullStatus]:
        files = [self.folder(job) / "status.json" for job in (self.root / "jobs").names()]
        return [FullStatus(**file.read_json()) for file in files if file.exists()]

    def save_job(self, job: str, content: dict[str, Any]) -> None:
        """Store what a job is to make. If that replaces an earlier version, its uploads stay the job's."""
        with reaching_store():
            if earlier := sorted(self.uploads_of(job)):
                (self.folder(job) / "uploads.json").write_json({"format_version": FORMAT_VERSION, "uploads": earlier})
            self.submitted(job).write(orjson.dumps(content))

    def uploads_of(self, job: str) -> set[str]:
        """The ids of the uploads that a job uses, or used before it was extended."""
        uploads: set[str] = set()
        with reaching_store():
            self.require()
            with suppress(FileNotFoundError):
                uploads |= named_uploads(self.submitted(job).read_json())
                uploads |= set((self.folder(job) / "uploads.json").read_json()["uploads"])
        return uploads

    def list_uploads(self) -> list[str]:
        """The ids of all uploaded recordings and packs."""
        with reaching_store():
            self.require()
            names = self.uploads.names()
            folders = [name for name in names if re.fullmatch(FOLDER, name)]
            recordings = [f"{folder}/{name}" for folder in folders for name in (self.uploads / folder).names()]
        return recordings + [name for name in names if re.fullmatch(PACK, name)]

    def remove_uploads(self, uploads: Iterable[str]) -> None:
        """Remove uploads, and tell the workers to drop their copies."""
        try:
            with reaching_store():
                self.require()
                for folder, group in groupby(sorted(uploads), lambda upload: upload.partition("/")[0]):
                    if is_pack(folder):
                        (self.uploads / folder).remove()
                    else:
                        (self.uploads / folder).remove_files({upload.partition("/")[2] for upload in group})
        finally:
            with suppress(OSError), reaching_store():  # on a full disk, the workers' next regular sweep does it
                self.require()
                (self.root / "last-deletion").write(secrets.token_hex().encode())

    def last_deletion(self) -> bytes:
        """A value that changes whenever uploads are removed."""
        with reaching_store(), suppress(FileNotFoundError):
            return (self.root / "last-deletion").read()
        return b""

    def remove_job(self, job: str) -> None:
        """Remove a job's files. Its status goes last, so a deletion that fails can be repeated."""
        with reaching_store():
            for name in set(self.folder(job).names()) - {"status.json"}:
                (self.folder(job) / name).remove()
            self.folder(job).remove()
