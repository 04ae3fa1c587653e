"""The folder that `synth fit` writes: each fit's motion, report and picture, and a summary of them all."""

import csv
import io
import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from synth.body.motion import FORMAT_VERSION
from synth.fitting.fit import Fit
from synth.mocap.formats import is_own_export
from synth.mocap.recording import printable
from synth.pipeline.opensim_files import PLOTTED, gait_cycle, write_mot, write_trc
from synth.pipeline.scan import PlannedTrial
from synth.reporting.pages import render_template
from synth.storage.files import atomic, file_digest, require_writable, to_json, write_bytes

VERDICTS = "refused", "check", "good"
COLUMNS = (
    "verdict",
    "recording",
    "person",
    "static_trial",
    "marker_set",
    "frames",
    "marker_rms_mm",
    "valid_share",
    "stature_m",
)
SAME_BONES_MM = 10
OPENSIM_WRITERS = {".trc": write_trc, ".mot": write_mot}
Report = dict[str, Any]


class FitFolder:
    """Adds fits to a folder without replacing another recording's, or any other file."""

    def __init__(self, path: Path, opensim: bool = False) -> None:
        require_writable(path)
        self._path, self._opensim = path, opensim
        self._reports: dict[str, Report] = {}
        for file in path.glob("*.json"):
            with suppress(ValueError):
                if isinstance(report := json.loads(file.read_bytes()), dict) and report.get("verdict") in VERDICTS:
                    self._reports[file.stem] = report
        self._taken = {file.stem.casefold() for file in path.glob("*") if file.suffix in (".json", ".npz", ".png")}
        self._foreign = {
            file.stem.casefold()
            for file in path.glob("*")
            if file.suffix.lower() in OPENSIM_WRITERS and not is_own_export(file)
        }
        self._added: set[str] = set()

    def add(self, name: str, recording: str, trial: PlannedTrial | None, result: Fit | str, picture: bytes) -> str:
        """Writes a fit, or the report of a refusal. Returns its name, which has a number added if `name` was taken."""
        report: Report = (
            {
                "format_version": FORMAT_VERSION,
                "verdict": "refused",
                "warnings": ["\n".join(map(printable, result.splitlines()))],
            }
            if isinstance(result, str)
            else dict(result.report)
        )
        report["recording"] = printable(recording)
        if trial:
            static = trial.entry.static and printable(Path(trial.entry.static).name)
            report |= {"recording_sha256": file_digest(Path(recording)), "person_index": trial.person}
            report |= {"person": trial.name, "static_trial": static}
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        name = next(
            each
            for each in names
            if (each.casefold() not in self._taken or self._replaces(each, report))
            and not (self._opensim and each.casefold() in self._foreign)
        )
        if isinstance(result, Fit):
            for suffix, write in OPENSIM_WRITERS.items():
                if self._opensim or is_own_export(self._path / f"{name}{suffix}"):  # an earlier one would be stale
                    with atomic(self._path / f"{name}{suffix}") as file:
                        write(file, result.motion)
                    report["gait_cycle"] = gait_cycle(result.motion)
            with atomic(self._path / f"{name}.npz") as file:
                result.motion.save(file)
            write_bytes(self._path / f"{name}.png", picture)
        write_bytes(self._path / f"{name}.json", to_json(report))
        self._reports[name] = report
        self._taken.add(name.casefold())
        self._added.add(name)
        return name

    def _replaces(self, name: str, new: Report) -> bool:
        """Is the report of this name an earlier try at the same recording? A refusal never replaces a fit."""
        old = self._reports.get(name)
        if old is None or name in self._added:
            return False
        if "refused" in (old["verdict"], new["verdict"]):
            return old["verdict"] == "refused" and old["recording"] == new["recording"]
        bones = zip(old["segment_lengths_mm"].values(), new["segment_lengths_mm"].values(), strict=True)
        exported_again = old["recording"] == new["recording"] and all(abs(a - b) < SAME_BONES_MM for a, b in bones)
        same_file = old["recording_sha256"] == new["recording_sha256"]
        return old["person_index"] == new["person_index"] and (same_file or exported_again)

    def write_summary(self) -> None:
        """summary.csv and summary.html, of every report in the folder, the worst verdicts first."""
        ordered = sorted(self._reports.items(), key=lambda item: (VERDICTS.index(item[1]["verdict"]), item[0]))
        rows = [
            {"name": name, **{column: report.get(column) for column in COLUMNS}, "warnings": report["warnings"]}
            for name, report in ordered
        ]
        text = io.StringIO()
        table = csv.writer(text)
        table.writerow(["name", *COLUMNS, "warnings"])
        table.writerows(map(_cell, (row | {"warnings": " ".join(row["warnings"])}).values()) for row in rows)
        write_bytes(self._path / "summary.csv", text.getvalue().encode("utf-8-sig"))
        cycles = {name: report["gait_cycle"] for name, report in ordered if "gait_cycle" in report}
        page = render_template(
            "fit_summary.html", rows=rows, verdicts=VERDICTS, link=quote, cycles=cycles, plotted=PLOTTED
        )
        write_bytes(self._path / "summary.html", page.encode())


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
