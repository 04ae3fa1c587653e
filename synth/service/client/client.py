"""The service from Python."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.service.client.connection import Connection, with_retries
from synth.storage.files import require_empty

POLL_SECONDS = 0.25
Status = dict[str, Any]


class Client:
    """Submits jobs to a running `synth serve`, watches them and downloads what they make. Failures raise SynthError.

    Args:
        url: The service's address. By default SYNTH_URL, or else http://127.0.0.1:8000.
        token: The full or the read-only token. By default SYNTH_TOKEN.

    Example:
        client = synth.Client()
        job = client.submit("recordings/", count=10_000)
        client.download(job, "ds", wait=True)
        client.delete(job)
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._connection = Connection(url, token)
        self.url, self._request = self._connection.url, self._connection.request

    def _job(self, method: str, job: str, action: str = "", **arguments: Any) -> requests.Response:
        return self._request(method, f"/jobs/{quote(job, safe='')}{action}", **arguments)

    def submit(self, sources: Any, extend: str | None = None, **options: Any) -> str:
        """Upload a job's recordings and asset packs, queue it, and return its id.

        Args:
            sources: Recordings, folders of them, or a job file, as for `synth.generate`.
            extend: The id of a job that has ended, whose dataset is to grow. Give all its recordings and settings
                again, with a higher `count` or more recordings.
            options: A job's keys, which override the file's.
        """
        from synth.pipeline.job import load_job
        from synth.service.client.submission import submit_job

        job = load_job(sources, **options)
        if extend:
            self.status(extend)  # a wrong id fails before anything is uploaded
        return submit_job(self._connection, job, f"/jobs/{quote(extend, safe='')}/extend" if extend else "/jobs")

    def train(self, datasets: str | Sequence[str], **options: Any) -> str:
        """Queue a training on the service's workers, and return its id. `download` then gets the model's folder.

        Args:
            datasets: The ids of finished dataset jobs.
            options: `name`, `description`, and `skeleton`, `occluded`, `minutes`, `epochs`, `batch`, `seed` and
                `different_people` as for `synth.train`. `start` is `mediapipe`, a finished training's id, or the name
                of a model that the service's operator has added.

        Example:
            model = client.download(client.train(job, minutes=30), "model", wait=True)
        """
        content = {"datasets": [datasets] if isinstance(datasets, str) else list(datasets)}
        content |= {key: value for key, value in options.items() if value is not None}
        return str(self._request("POST", "/trainings", json=content).json()["id"])

    def curves(self, job: str) -> dict[str, Any]:
        """A training's mean `losses` and validation `errors` so far, with the crops seen by each (`round_crops`)."""
        return dict(self._job("GET", job, "/curves").json())

    def jobs(self) -> list[Status]:
        """The `status` of every job."""
        return list(self._request("GET", "/jobs").json())

    def status(self, job: str) -> Status:
        """A job's `name`, `kind`, `state`, progress and `seconds_left`, and for the full token its messages.

        A dataset's progress is `images_done` of `images`, and a training's is the share `trained`.
        """
        return dict(self._job("GET", job).json())

    def cancel(self, job: str) -> Status:
        """Stop a job, and keep what it has made."""
        return dict(self._job("POST", job, "/cancel").json())

    def resume(self, job: str) -> Status:
        """Go on with a cancelled or failed job."""
        return dict(self._job("POST", job, "/resume").json())

    def rename(self, job: str, name: str, description: str = "") -> Status:
        """Replace a job's name and description, which both tokens see."""
        return dict(self._job("PATCH", job, json={"name": name, "description": description}).json())

    def delete(self, job: str, keep_uploads: bool = False) -> None:
        """Remove a job, all that it has made and, unless they are kept, the uploads that no other job uses."""
        self._job("DELETE", job, params={"keep_uploads": keep_uploads})

    def key(self, job: str) -> dict[str, Any]:
        """Which trial and subject each of a job's recordings became."""
        return dict(self._job("GET", job, "/key").json())

    def uploads(self) -> list[dict[str, Any]]:
        """Every recording and asset pack on the service: its `id`, its `name` and the `jobs` that use it."""
        return [upload for route in ("/recordings", "/packs") for upload in self._request("GET", route).json()]

    def recordings(self) -> list[dict[str, Any]]:
        """The library: each recording's `id`, `name`, `notes`, `static` trial, `verdict` and `warnings`.

        It waits until every recording has been fitted.
        """
        while True:
            found = list(self._request("GET", "/library").json())
            if all(each["state"] == "ready" for each in found):
                return found
            time.sleep(4 * POLL_SECONDS)

    def set_notes(self, recording: str, **notes: Any) -> None:
        """Give a recording in the library a `subject`, `split`, `static` trial or `marker_map`. None removes one.

        Example:
            client.set_notes(client.recordings()[0]["id"], subject="anna", marker_map={"markers": {"Ball": "ignore"}})
        """
        self._request("PATCH", f"/library/{quote(recording)}", json=notes)

    def delete_upload(self, upload: str) -> None:
        """Remove the recording or asset pack with this id, if it is still there. No running job may be using it."""
        self._request("DELETE", f"/{'recordings' if '/' in upload else 'packs'}/{quote(upload)}")

    def wait(self, job: str) -> Status:
        """Log a job's messages until it is finished, and return its status. Raises if it fails or is cancelled."""
        logged: set[str] = set()

        def checked(status: Status) -> Status:
            if status["state"] in ("failed", "cancelled"):
                causes = [status.get("error") or "", *status.get("skipped", [])] if status["state"] == "failed" else []
                raise SynthError(
                    "\n".join([f"Job {job} {status['state']}. `synth resume {job}` goes on with it.", *causes]).strip()
                )
            skipped = [f"Skipped: {cause.splitlines()[0]}" for cause in status.get("skipped", [])]
            for message in filter(None, [*skipped, *status.get("notes", []), status.get("stalled")]):
                if message not in logged:
                    log.warning("%s", message)
                    logged.add(message)
            return status

        def poll() -> Status:
            time.sleep(POLL_SECONDS)
            return checked(with_retries(lambda: self.status(job)))

        status = checked(self.status(job))
        while status["state"] in ("reading", "fitting"):
            status = poll()
        training = status.get("kind") == "training"
        title, total, unit = ("Training", 100, "%") if training else ("Rendering", status["images"], "images")

        def done(status: Status) -> int:
            return int(100 * status["trained"] if training else status["images_done"])

        with progress.task(title, total, unit, done(status)) as advance:
            while status["state"] != "finished":
                before, status = status, poll()
                advance(done(status) - done(before))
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
        """Download a job's dataset, an export of it or its model, check it, and return `out`. Called again, it resumes.

        Args:
            job: The job's id.
            out: A folder that is absent or empty.
            wait: Wait for the job to finish first.
            format, skeleton, occluded: As for `synth.export`. With any of them, that export is downloaded.
        """
        from synth.service.client.download import fetch_archive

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
