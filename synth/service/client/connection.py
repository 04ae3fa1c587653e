"""Requests to the service, with failures that users can read."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import requests

from synth.reporting.errors import SynthError

DEFAULT_URL = "http://127.0.0.1:8000"
OUTAGE_SECONDS = 60
"""For how long waiting and downloading ride out a service that does not answer."""
TIMEOUTS = (10, 6 * 3600)
"""Seconds to connect, and to wait for an answer, which may be a large export."""
Result = TypeVar("Result")


class Unreachable(SynthError):
    pass


class Connection:
    def __init__(self, url: str | None, token: str | None) -> None:
        self.url = (url or os.environ.get("SYNTH_URL") or DEFAULT_URL).rstrip("/")
        token = (token or os.environ.get("SYNTH_TOKEN", "")).strip() or "none"
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"

    def request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        try:
            response = self._session.request(method, self.url + path, timeout=TIMEOUTS, **arguments)
        except requests.RequestException as error:
            raise Unreachable(
                f"The service at {self.url} does not answer ({type(error).__name__}). "
                "Start `synth serve`, or set SYNTH_URL."
            ) from None
        if response.ok:
            return response
        failure = Unreachable if response.status_code in (502, 503, 504) else SynthError
        if response.headers.get("Content-Type") == "application/json":
            raise failure(response.json()["detail"])
        raise failure(f"{self.url} answered {response.status_code} {response.reason}.")


def patiently(attempt: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return attempt()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
