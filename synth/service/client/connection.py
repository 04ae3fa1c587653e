"""Requests to the service, with failures that users can read."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import requests

from synth.reporting.errors import SynthError
from synth.service.tokens import clean_token

DEFAULT_URL = "http://127.0.0.1:8000"
OUTAGE_SECONDS = 60
"""For how long waiting and downloading ride out a service that does not answer."""
TIMEOUTS = (10, 6 * 3600)
"""Seconds to connect, and to wait for an answer, which may be a large export."""
Result = TypeVar("Result")


class Unreachable(SynthError):
    """The service, or its store, does not answer for now."""


class BadContent(SynthError):
    """The service refuses what was sent, and would take something else."""


_FAILURES = dict.fromkeys((502, 503, 504), Unreachable) | dict.fromkeys((413, 422), BadContent)


class Connection:
    """A session with the service at `url` or SYNTH_URL, with `token` or SYNTH_TOKEN."""

    def __init__(self, url: str | None, token: str | None) -> None:
        self.url = (url or os.environ.get("SYNTH_URL") or DEFAULT_URL).rstrip("/")
        token = clean_token(token or os.environ.get("SYNTH_TOKEN", ""), "The token" if token else "SYNTH_TOKEN")
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token or 'none'}"

    def request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        """Like `requests.request`, but any failure raises a SynthError with the service's explanation."""
        try:
            response = self._session.request(method, self.url + path, timeout=TIMEOUTS, **arguments)
        except requests.RequestException as error:
            raise Unreachable(
                f"The service at {self.url} does not answer ({type(error).__name__}). "
                "Start `synth serve`, or set SYNTH_URL."
            ) from None
        if response.ok:
            return response
        failure = _FAILURES.get(response.status_code, SynthError)
        if response.headers.get("Content-Type") == "application/json":
            detail = response.json()["detail"]
            faults = [] if isinstance(detail, str) else [f"{each['loc'][-1]}: {each['msg']}" for each in detail]
            raise failure("\n".join(faults) or detail)
        raise failure(f"{self.url} answered {response.status_code} {response.reason}.")


def with_retries(attempt: Callable[[], Result]) -> Result:
    """Call it again each second while the service is unreachable, for up to OUTAGE_SECONDS."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return attempt()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
