"""The service's store: uploads, jobs and their states."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import BaseModel

from synth.pipeline.workspace import Workspace
from synth.reporting.errors import refuse_newer
from synth.storage.store import Store

FORMAT_VERSION = 1
State = Literal["reading", "fitting", "rendering", "assembling", "finished", "failed", "cancelled"]
ENDED = ("finished", "failed", "cancelled")


class Status(BaseModel):
    """What any token may see of a job."""

    id: str
    created: float
    state: State = "reading"
    images: int | None = None
    images_done: int = 0
    trials: int = 0
    trials_done: int = 0
    images_per_second: float | None = None
    seconds_left: float | None = None


class FullStatus(Status):
    """With the causes, which can name files."""

    error: str | None = None
    skipped: list[str] = []
    notes: list[str] = []
    retries: list[str] = []


@contextmanager
def reaching_store() -> Iterator[None]:
    """An S3 client's failures as the OSError that a disk would give."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.split(".")[0] in ("botocore", "aiobotocore", "aiohttp"):
            raise OSError(f"the store cannot be reached: {error}") from error
        raise


@dataclass(frozen=True)
class JobStore:
    root: Store

    @classmethod
    def from_environment(cls) -> "JobStore":
        return cls(Store.at(os.environ.get("SYNTH_STORE") or user_data_path("mocap-synth") / "store"))

    @property
    def uploads(self) -> Store:
        return self.root / "uploads"

    @property
    def mark(self) -> Store:
        return self.root / "store.json"

    def open(self) -> dict[str, Any]:
        """The store's own settings, which the first start makes."""
        with reaching_store():
            if not self.mark.exists():
                if self.root.is_local:
                    Path(self.root.url).mkdir(mode=0o700, parents=True, exist_ok=True)
                tokens = {name: secrets.token_hex(24) for name in ("token", "read_token")}
                previous = os.umask(0o077)
                try:
                    self.mark.write_json({"format_version": FORMAT_VERSION} | tokens)
                finally:
                    os.umask(previous)
            settings: dict[str, Any] = self.mark.read_json()
        refuse_newer(self.root, settings["format_version"], FORMAT_VERSION)
        return settings

    def folder(self, job: str) -> Store:
        return self.root / "jobs" / job

    def submitted(self, job: str) -> Store:
        return self.folder(job) / "job.json"

    def workspace(self, job: str) -> Workspace:
        return Workspace(self.folder(job) / "dataset", self.folder(job) / "key.json", self.uploads)

    def save(self, status: FullStatus) -> None:
        with reaching_store():
            (self.folder(status.id) / "status.json").write_json(status.model_dump())

    def statuses(self) -> list[FullStatus]:
        files = [self.folder(job) / "status.json" for job in (self.root / "jobs").names()]
        return [FullStatus(**file.read_json()) for file in files if file.exists()]
