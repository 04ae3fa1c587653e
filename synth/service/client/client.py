"""The service from Python."""

import secrets
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import requests

from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.service.client.connection import Connection, Unreachable, patiently
from synth.storage.files import require_empty

POLL_SECONDS = 0.25
Status = dict[str, Any]


class Client:
    """By default for SYNTH_URL, with SYNTH_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        connection = Connection(url, token)
        self.url, self._request = connection.url, connection.request

    def _job(self, method: str, job: str, action: str = "", **arguments: Any) -> requests.Response:
        return self._request(method, f"/jobs/{quote(job, safe='')}{action}", **arguments)

    def submit(self, sources: Any, **options: Any) -> str:
        """Takes what `synth.generate` takes, uploads the files and packs, and returns the job's id."""
        from synth.pipeline.job import load_job
        from synth.reporting.problems import report_problems

        job = load_job(sources, **options).model_dump(mode="json")
        paths = sorted({Path(path) for entry in job["recordings"] for path in (entry["path"], entry["static"]) if path})
        ids, problems = self._upload_recordings(paths)
        usable = [each for each in job["recordings"] if {each["path"], each["static"] or each["path"]} <= ids.keys()]
        report_problems(list(dict.fromkeys(problems)), len(usable))
        job["recordings"] = [
            entry | {"path": ids[entry["path"]], "static": ids.get(entry["static"])} for entry in usable
        ]
        job["assets"] = [self._upload_pack(name) for name in job["assets"]]
        return str(self._request("POST", "/jobs", json=job).json()["id"])

    def _upload_recordings(self, paths: list[Path]) -> tuple[dict[str, str], list[str]]:
        """Each path's id, and why any has none. Files of one folder stay together, to find their static trials."""
        folders: dict[Path, str] = defaultdict(lambda: secrets.token_hex(8))
        ids, problems = {}, []
        with progress.task("Uploading", len(paths), "files") as advance:
            for path in paths:
                try:
                    with path.open("rb") as file:
                        ids[str(path)] = self._upload("/recordings", file, name=path.name, folder=folders[path.parent])
                except Unreachable:
                    raise
                except SynthError as error:
                    problems.append(str(error))
                advance(1)
        return ids, problems

    def _upload(self, route: str, file: IO[bytes], **parameters: str) -> str:
        return str(self._request("POST", route, data=file, params=parameters).json()["id"])

    def _upload_pack(self, name: str) -> str:
        from synth.packs.library import pack_folder, read_index

        index = read_index(pack_folder(name))
        with tempfile.TemporaryFile() as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                for path in index["files"]:
                    archive.write(pack_folder(name) / path, path)
            file.seek(0)
            return self._upload("/packs", file, name=name, licence=index["licence"])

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
            time.sleep(POLL_SECONDS)
            status = patiently(lambda: self.status(job))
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
        """The dataset or, with any of `export`'s options, an export. An interrupted one goes on where it stopped."""
        from synth.service.client.fetching import fetch_archive

        out = Path(out).resolve()
        require_empty(out)
        if wait:
            self.wait(job)
        if Path(skeleton).is_file():
            from synth.dataset.convert import skeleton_text

            skeleton = skeleton_text(skeleton)
        query = {"format": format, "skeleton": skeleton, "occluded": occluded}
        fetch_archive(lambda **arguments: self._job("GET", job, "/archive", params=query, **arguments), out)
        return out
