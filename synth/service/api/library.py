"""The uploaded recordings as a library: what users say about each, and what fitting finds, kept up to date."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from functools import cache, partial
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from synth.config.userfiles import Strict, validate
from synth.mocap.marker_map import MarkerMap
from synth.pipeline.job import RecordingEntry
from synth.processes.worker import TIMEOUT, Crashed, Stopped, WorkerProcess
from synth.reporting.errors import SynthError, refuse_newer
from synth.reporting.problems import log
from synth.service.api.uploads import inspect_recording, pair_statics
from synth.service.queue.jobstore import RECORDING, JobStore, is_pack, reaching_store, upload_checksum, upload_name
from synth.storage.files import digest, fit_cache, source_digest
from synth.storage.store import Store

FORMAT_VERSION = 1
WATCHED_SECONDS = 30
"""Recordings are examined only for so long after someone has last asked for the library."""
_VERDICTS = ("good", "check", "refused")


class Notes(Strict):
    """What a user has said about a recording. The page copies it into the entries of each new job."""

    name: Annotated[str, Field(max_length=255)] | None = None
    """The file's own name, where its id could not keep it."""
    subject: Annotated[str, Field(max_length=100)] | None = None
    """Any name, the same for all of one person's recordings."""
    split: Literal["train", "val", "test"] | None = None
    static: Annotated[str, Field(pattern=f"^{RECORDING}$")] | None = None
    """The id of its static trial, in place of the one that is found."""
    marker_map: MarkerMap | None = None


_NO_NOTES = Notes()


class LibraryEntry(BaseModel):
    """A recording in the library. While it is examined again, it keeps its earlier verdict."""

    id: str
    name: str
    notes: Notes
    state: Literal["reading", "fitting", "ready"]
    static: str | None = Field(description="The id of its static trial, stated or found.")
    calibrates: int = Field(description="How many recordings it is the static trial of.")
    verdict: Literal["good", "check", "refused"] | None = Field(None, description="The worst of its people's.")
    needs_static_trial: bool = False
    warnings: list[str] = []
    duration: float | None = Field(None, description="In seconds.")
    marker_set: str | None = None
    marker_rms_mm: float | None = None


@cache
def _code() -> str:
    return source_digest("synth.mocap", "synth.fitting", "synth.pipeline")


def _key(*entries: RecordingEntry) -> str:
    """Changes with anything that could change what is found."""
    return digest(_code(), [entry.model_dump() for entry in entries])


def _summary(found: dict[str, Any]) -> dict[str, Any]:
    people = found["people"]
    return {
        "verdict": max((person["verdict"] for person in people), key=_VERDICTS.index, default="refused"),
        "needs_static_trial": any(person["needs_static_trial"] for person in people),
        "warnings": [text for person in people for text in person["warnings"]] if people else [found["problem"]],
        "duration": found.get("duration"),
        "marker_set": people[0]["marker_set"] if people else None,
        "marker_rms_mm": max((person["fit"]["marker_rms_mm"] for person in people if "fit" in person), default=None),
    }


class Library:
    """Notes are in the store. Findings are made by a thread and a process of its own, and cached beside the fits."""

    def __init__(self, store: JobStore) -> None:
        self._store, self._lock = store, threading.RLock()
        self._notes: dict[str, Notes] | None = None
        self._statics: dict[str, tuple[str, dict[str, str]]] = {}
        """For each folder: its key when it was last read, and each recording's static trial."""
        self._summaries: dict[str, dict[str, Any]] = {}
        self._due: deque[Callable[[], None]] = deque()
        self._asked, self._closing, self._process = 0.0, threading.Event(), WorkerProcess()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def names(self) -> dict[str, str]:
        """Each recording's name, by its id. Unlike `entries`, it starts no fit."""
        with self._lock:
            recordings = (each for each in self._store.list_uploads() if not is_pack(each))
            return {each: self._notes_of(each).name or upload_name(each) for each in recordings}

    def entries(self) -> list[LibraryEntry]:
        """Every recording as it is known now. Whatever is out of date is queued to be examined."""
        with self._lock:
            names = self.names()
            listed, reads, fits = list[dict[str, Any]](), [], []
            for folder, members in groupby(names, lambda name: name.partition("/")[0]):
                stated = [self._stated(name) for name in members]
                key, statics = self._statics.get(folder, ("", {}))
                if unread := key != _key(*stated):
                    reads.append(partial(self._read, folder, stated))
                for entry in stated:
                    summary, notes = self._summary(entry.path), self._notes_of(entry.path)
                    found = statics.get(entry.path)
                    if found and len({notes.subject, self._notes_of(found).subject} - {None}) > 1:
                        found = None
                    paired = entry.model_copy(update={"static": entry.static or found})
                    state = "reading" if unread else "ready" if summary.get("key") == _key(paired) else "fitting"
                    fits += [partial(self._fit, paired)] * (state == "fitting")
                    own = {"id": entry.path, "name": names[entry.path], "notes": notes}
                    listed.append(summary | own | {"state": state, "static": paired.static})
            self._due, self._asked = deque([*reads, *fits]), time.monotonic()
        users = Counter(each["static"] for each in listed)
        return [LibraryEntry(**each, calibrates=users[each["id"]]) for each in listed]

    def findings(self, recording: str) -> dict[str, Any] | None:
        """What `inspect_recording` last found, with the recording's static trial and marker map."""
        file = self._cached(recording)
        return dict(file.read_json()["found"]) if file.exists() else None

    def change(self, recording: str, changes: dict[str, Any]) -> None:
        """Replace some of a recording's notes."""
        with self._lock, reaching_store():
            notes = validate(Notes, self._notes_of(recording).model_dump() | changes, "The notes")
            for name in filter(None, (recording, notes.static)):
                if not (self._store.uploads / name).exists():
                    raise SynthError(f"The recording {upload_name(name)} is not on the service. Upload it first.")
            self._note_file(recording).write_json({"format_version": FORMAT_VERSION} | notes.model_dump())
            self._all_notes()[recording] = notes

    def forget(self, uploads: Collection[str]) -> None:
        """Remove all that names these uploads, which have been deleted."""
        with self._lock, reaching_store():
            notes, gone = self._all_notes(), {name for name in uploads if not is_pack(name)}
            for name in gone & notes.keys():
                self._note_file(name).remove()
                del notes[name]
            for name in [name for name, each in notes.items() if each.static in gone]:
                self.change(name, {"static": None})
            for name in gone | {name for name, each in self._summaries.items() if each.get("static") in gone}:
                self._cached(name).remove()
                self._summaries.pop(name, None)
            for name in gone:
                self._statics.pop(name.partition("/")[0], None)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _note_file(self, recording: str) -> Store:
        return self._store.uploads / "notes" / f"{recording.replace('/', '_')}.json"

    def _all_notes(self) -> dict[str, Notes]:
        if self._notes is None:
            folder, notes = self._store.uploads / "notes", {}
            with reaching_store():
                self._store.require()
                for name in folder.names():
                    stored = (folder / name).read_json()
                    refuse_newer(folder, stored.pop("format_version"), FORMAT_VERSION)
                    notes[name.removesuffix(".json").replace("_", "/", 1)] = Notes(**stored)
            self._notes = notes
        return self._notes

    def _notes_of(self, recording: str) -> Notes:
        return self._all_notes().get(recording, _NO_NOTES)

    def _stated(self, recording: str) -> RecordingEntry:
        """Without the subject, which would part a recording from a static trial that has not been given one yet."""
        notes = self._notes_of(recording)
        return RecordingEntry(path=recording, static=notes.static, marker_map=notes.marker_map)

    def _cached(self, recording: str) -> Store:
        return Store.at(fit_cache(upload_checksum(recording)) / f"{digest(recording)}.findings.json")

    def _summary(self, recording: str) -> dict[str, Any]:
        if recording not in self._summaries:
            file = self._cached(recording)
            self._summaries[recording] = file.read_json()["summary"] if file.exists() else {}
        return self._summaries[recording]

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._process.call(function, self._store, *arguments, stop=self._closing.is_set, timeout=TIMEOUT)

    def _read(self, folder: str, stated: list[RecordingEntry]) -> None:
        if self._statics.get(folder, ("",))[0] != _key(*stated):
            try:
                statics = self._call(pair_statics, stated)
            except (Crashed, SynthError):  # the file that is at fault says so when it is fitted
                statics = {}
            self._statics[folder] = _key(*stated), statics

    def _fit(self, entry: RecordingEntry) -> None:
        if self._summaries.get(entry.path, {}).get("key") == _key(entry):
            return
        try:
            found = self._call(inspect_recording, entry.path, entry.static, entry.marker_map)
        except (Crashed, SynthError) as error:
            found = {"people": [], "problem": str(error).strip().splitlines()[-isinstance(error, Crashed)]}
        with self._lock, reaching_store():
            if all((self._store.uploads / name).exists() for name in (entry.path, entry.static) if name):
                summary = self._summaries[entry.path] = _summary(found) | {"key": _key(entry), "static": entry.static}
                self._cached(entry.path).write_json({"summary": summary, "found": found}, private=True)

    def _work(self) -> None:
        with self._process:
            while not self._closing.is_set():
                watched = time.monotonic() < self._asked + WATCHED_SECONDS
                with self._lock:
                    step = self._due.popleft() if watched and self._due else None
                try:
                    step() if step else self._closing.wait(0.1)
                except (OSError, Stopped) as error:  # the next request queues it again
                    log.debug("A recording cannot be examined for now: %s", error)
                    self._closing.wait(2)
                except Exception:
                    log.exception("The library will try again.")
                    self._closing.wait(WATCHED_SECONDS)
                if not watched:
                    self._process.close()
