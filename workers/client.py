"""The service from Python."""

import hashlib
import os
import secrets
import tarfile
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import requests

from synth import progress
from synth.errors import SynthError
from synth.files import file_digest, new_folder, require_empty

DEFAULT_URL = "http://127.0.0.1:8000"
OUTAGE_SECONDS = 60
"""For how long waiting and downloading ride out a service that does not answer."""
MEGABYTE = 2**20
Status = dict[str, Any]


class Unreachable(SynthError):
    pass


class Client:
    """By default for SYNTH_URL, with SYNTH_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.url = (url or os.environ.get("SYNTH_URL") or DEFAULT_URL).rstrip("/")
        self._session = requests.Session()
        self._session.headers["Authorization"] = (
            f"Bearer {(token or os.environ.get('SYNTH_TOKEN', '')).strip() or 'none'}"
        )

    def _request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        try:
            response = self._session.request(method, self.url + path, timeout=(10, 6 * 3600), **arguments)
        except requests.RequestException as error:
            raise Unreachable(
                f"The service at {self.url} does not answer ({type(error).__name__}). "
                "Start `synth serve`, or set SYNTH_URL."
            ) from None
        if not response.ok and response.status_code != 416:
            explained = response.headers.get("Content-Type") == "application/json"
            failure = Unreachable if response.status_code in (502, 503, 504) else SynthError
            raise failure(
                response.json()["detail"]
                if explained
                else f"{self.url} answered {response.status_code} {response.reason}."
            )
        return response

    def _job(self, method: str, job: str, action: str = "", **arguments: Any) -> requests.Response:
        return self._request(method, f"/jobs/{requests.utils.quote(job, safe='')}{action}", **arguments)  # type: ignore[attr-defined]

    def submit(self, sources: Any, **options: Any) -> str:
        """Takes what `synth.generate` takes, uploads the files and packs, and returns the job's id."""
        from synth.pipeline.job import load_job
        from synth.pipeline.report import report_problems

        job = load_job(sources, **options).model_dump(mode="json")
        paths = sorted({Path(path) for entry in job["recordings"] for path in (entry["path"], entry["static"]) if path})
        folders: dict[Path, str] = defaultdict(lambda: secrets.token_hex(8))
        ids, problems = {}, []
        with progress.task("Uploading", len(paths), "files") as advance:
            for path in paths:
                try:
                    with path.open("rb") as file:
                        ids[str(path)] = self._request(
                            "POST", "/recordings", data=file, params={"name": path.name, "folder": folders[path.parent]}
                        ).json()["id"]
                except Unreachable:
                    raise
                except SynthError as error:
                    problems.append(str(error))
                advance(1)
        usable = [
            entry for entry in job["recordings"] if {entry["path"], entry["static"] or entry["path"]} <= ids.keys()
        ]
        report_problems(list(dict.fromkeys(problems)), len(usable))
        job["recordings"] = [
            entry | {"path": ids[entry["path"]], "static": ids.get(entry["static"])} for entry in usable
        ]
        job["assets"] = [self._upload_pack(name) for name in job["assets"]]
        return str(self._request("POST", "/jobs", json=job).json()["id"])

    def _upload_pack(self, name: str) -> str:
        from synth.scene.packs import pack_folder, read_index

        index = read_index(pack_folder(name))
        with tempfile.TemporaryFile() as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                for path in index["files"]:
                    archive.write(pack_folder(name) / path, path)
            file.seek(0)
            return str(
                self._request("POST", "/packs", data=file, params={"name": name, "licence": index["licence"]}).json()[
                    "id"
                ]
            )

    def jobs(self) -> list[Status]:
        return list(self._request("GET", "/jobs").json())

    def status(self, job: str) -> Status:
        return dict(self._job("GET", job).json())

    def cancel(self, job: str) -> Status:
        return dict(self._job("POST", job, "/cancel").json())

    def resume(self, job: str) -> Status:
        return dict(self._job("POST", job, "/resume").json())

    def delete(self, job: str) -> None:
        self._job("DELETE", job)

    def key(self, job: str) -> dict[str, Any]:
        return dict(self._job("GET", job, "/key").json())

    def wait(self, job: str) -> Status:
        """Until the job is finished. If it fails or is cancelled, that is raised."""

        def poll() -> Status:
            time.sleep(0.25)
            status: Status = _patiently(lambda: self.status(job))
            if status["state"] in ("failed", "cancelled"):
                causes = [status.get("error") or "", *status.get("skipped", [])] if status["state"] == "failed" else []
                raise SynthError(
                    "\n".join([f"Job {job} {status['state']}. `synth resume {job}` goes on with it.", *causes]).strip()
                )
            return status

        status = self.status(job)
        while status["images"] is None:
            status = poll()
        with progress.task("Rendering", status["images"], "images", status["images_done"]) as advance:
            while status["state"] != "finished":
                before, status = status, poll()
                advance(status["images_done"] - before["images_done"])
        return status

    def download(
        self,
        job: str,
        out: str | Path,
        wait: bool = False,
        format: str | None = None,
        skeleton: str = "coco",
        occluded: str = "keep",
    ) -> Path:
        """The dataset or, with `format`, an export. An interrupted download goes on where it stopped."""
        out = Path(out).resolve()
        require_empty(out)
        if wait:
            self.wait(job)
        if Path(skeleton).is_file():
            from synth.dataset.convert import skeleton_text

            skeleton = skeleton_text(skeleton)
        query = {"format": format, "skeleton": skeleton, "occluded": occluded}
        head = self._job("GET", job, "/archive", params=query, headers={"Range": "bytes=0-0"})
        size = int(head.headers["Content-Range"].rpartition("/")[2])
        part = out.with_name(f".{out.name}.{hashlib.sha256(head.headers['ETag'].encode()).hexdigest()[:12]}.tar")
        out.parent.mkdir(parents=True, exist_ok=True)
        with (
            part.open("ab") as file,
            progress.task("Downloading", -(-size // MEGABYTE), "MB", file.tell() // MEGABYTE) as advance,
        ):
            while file.tell() < size:
                with _patiently(
                    lambda: self._job(
                        "GET", job, "/archive", params=query, headers={"Range": f"bytes={file.tell()}-"}, stream=True
                    )
                ) as response:
                    before = file.tell()
                    try:
                        for block in response.iter_content(MEGABYTE):
                            file.write(block)
                            advance(1)
                    except requests.RequestException:
                        if file.tell() == before:
                            raise SynthError(
                                "The download keeps breaking off. Run the same command again to go on."
                            ) from None
        try:
            _unpack(part, out)
        except (tarfile.TarError, SynthError) as error:
            part.unlink()
            raise SynthError(f"The download is damaged ({error}). Run the same command again.") from None
        part.unlink()
        return out


def _patiently(attempt: Any) -> Any:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return attempt()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def _unpack(archive: Path, out: Path) -> None:
    with new_folder(out) as folder, tarfile.open(archive) as members:
        members.extractall(folder, filter="data")
        if not (folder / "checksums.sha256").exists():
            raise SynthError("it has no checksums")
        with (folder / "checksums.sha256").open() as lines:
            for checksum, path in (line.rstrip("\n").split("  ", 1) for line in lines):
                if not (folder / path).is_file() or file_digest(folder / path) != checksum:
                    raise SynthError(f"{path} does not match its checksum")
