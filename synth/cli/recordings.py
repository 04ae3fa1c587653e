"""Commands that read and fit recordings."""

import json
from collections import Counter
from typing import Annotated, Any

import typer

import synth
from synth.cli import options as o
from synth.reporting import progress

app = typer.Typer()


@app.command()
def inspect(
    sources: o.Sources, as_json: o.AsJson = False, static: o.Static = None, marker_map: o.MarkerMap = None
) -> None:
    """Show what recordings hold, how each label is understood, and the verdict on each fit."""
    with progress.shown():
        found = synth.inspect(sources[0] if len(sources) == 1 else sources, static, marker_map)
    if as_json:
        print(json.dumps(found, indent=2))
    elif isinstance(found, list):
        _print_verdicts(found)
    else:
        print(
            f"{found['file']}: {found['frames']} frames at {found['rate']:g} Hz, "
            f"{found['duration']:g} s, in {found['units']}, {found['up']} up"
        )
        for person in found["people"]:
            _print_person(person)
    if isinstance(found, dict) and (problems := [person["problem"] for person in found["people"] if person["problem"]]):
        raise synth.SynthError("\n\n".join(problems))


def _print_verdicts(files: list[dict[str, Any]]) -> None:
    verdicts: Counter[str] = Counter()
    for file in files:
        for person in file["people"] or [{"verdict": "refused", "warnings": [file["problem"]], "notes": []}]:
            name = f" ({person['name']})" if len(file["people"]) > 1 else ""
            _print_verdict(f"{file['file']}{name}: {person['verdict']}", person)
            verdicts[person["verdict"]] += 1
    print(f"{verdicts['good']} good, {verdicts['check']} to check, {verdicts['refused']} refused.")


def _print_verdict(heading: str, report: dict[str, Any]) -> None:
    print(
        heading,
        *(f"  Warning: {text}" for text in report["warnings"]),
        *(f"  Note: {text}" for text in report["notes"]),
        sep="\n",
    )


def _print_person(person: dict[str, Any]) -> None:
    print(
        f"\nPerson {person['name']!r}: {person['marker_set']}, "
        f"{person['markers']} markers, {person['gap_share']:.1%} gaps"
    )
    ignored: dict[str, list[str]] = {}
    for label, meaning in person["labels"].items():
        if meaning.startswith("ignored"):
            ignored.setdefault(meaning, []).append(label)
        else:
            gap = person["gaps"].get(label)
            note = f"gaps {gap['share']:.0%}, longest {gap['longest_seconds']:g} s" if gap else ""
            print(f"  {label:<24} {meaning:<26} {note}".rstrip())
    for meaning, labels in ignored.items():
        print(f"  {meaning}: {', '.join(labels)}")
    _print_verdict(f"Verdict: {person['verdict']}", person)
    if person["needs_static_trial"]:
        print("The legs carry clusters only, so a fit needs the static trial (--static).")


@app.command()
def fit(
    sources: o.Sources,
    out: o.Out,
    static: o.Static = None,
    marker_map: o.MarkerMap = None,
    hip: o.Hip = None,
    body: o.Body = None,
    opensim: Annotated[
        bool, typer.Option("--opensim", help="Also write keypoints as TRC and joint angles as MOT, and plot the gait.")
    ] = False,
) -> None:
    """Fit a body to each person's markers or skeleton. Writes each motion, report and picture, and a summary."""
    with progress.shown():
        fits = synth.fit(sources, out, opensim=opensim, static=static, marker_map=marker_map, hip=hip, body=body)
    for name, fitted in fits.items():
        report = fitted.report
        figures = f"marker RMS {report['marker_rms_mm']:.1f} mm, {report['valid_share']:.0%} of frames valid"
        _print_verdict(f"{out / name}.npz: {report['verdict']}, {figures}", report)
    print(f"Summary: {out / 'summary.html'}")
