"""Where a job's files are. The store is the truth: every step reads its input here and leaves its result here."""

from dataclasses import dataclass
from pathlib import Path

from synth.dataset.shards import Shards
from synth.packs.library import INDEX, pack_folder, read_index
from synth.storage.store import Store

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Workspace:
    dataset: Store
    key: Store
    """The job with its files' names, and which trial is whose. It is never inside the dataset."""
    uploads: Store | None = None
    """In the service: what the job's paths and packs are relative to."""

    @classmethod
    def local(cls, out: Path) -> "Workspace":
        return cls(Store.at(out.resolve()), Store.at(f"{out.resolve()}.key.json"))

    @property
    def work(self) -> Store:
        """What resuming needs. It holds no name, and downloads leave it out."""
        return self.dataset / ".work"

    @property
    def shards(self) -> Shards:
        return Shards(self.dataset, self.work / "shards")

    @property
    def manifest(self) -> Store:
        return self.work / "manifest.jsonl"

    def motion(self, trial: str) -> Store:
        return self.work / f"motions/{trial}.npz"

    def quality(self, trial: str) -> Store:
        """Written after the motion, or alone and empty if the fit was refused."""
        return self.work / f"fits/{trial}.json"

    def fetch(self, path: str) -> Path:
        return (self.uploads / path).local_path() if self.uploads else Path(path)

    def pack(self, name: str) -> Path:
        if self.uploads is None:
            return pack_folder(name)
        remote = self.uploads / name / "pack"
        folder = (remote / INDEX).local_path().parent
        for path in read_index(folder)["files"]:
            if not (folder / path).exists():
                (remote / path).copy_to(Store.at(folder / path))
        return folder
