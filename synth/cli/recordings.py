"""Commands that read and fit recordings."""

import json
from pathlib import Path
from typing import Any

import typer

import synth
from synth.cli import options as o
from synth.reporting import progress

app = typer.Typer()


@app.command()
def inspect(file: Path, as_json: o.AsJson = False, static: o.Static = None, marker_map: o.MarkerMap = None) -> None:
    """Show what a C3D file holds, and how each label is understood."""
    with progress.shown():
        found = synth.inspect(file, static, marker_map)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print(
            f"{file}: {found['frames']} frames at {found['rate']:g} Hz, "
            f"{found['duration']:g} s, in {found['units']}, {found['up']} up"
        )
        for person in found["people"]:
            _print_person(person)
    if problems := [person["problem"] for person in found["people"] if person["problem"]]:
        raise synth.SynthError("\n\n".join(problems))


def _print_person(person: dict[str, Any]) -> None:
    print(
        f"\nPerson {person['name']!r}: {person['marker_set']}, "
        f"{person['markers']} markers, {person['gap_share']:.1%} gaps"
    )
    if person["needs_static_trial"]:
        print("The legs carry clusters only, so a fit needs the static trial (--static).")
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


@app.command()
def fit(
    sources: o.Sources,
    out: o.Out,
    static: o.Static = None,
    marker_map: o.MarkerMap = None,
    hip: o.Hip = None,
    body: o.Body = None,
) -> None:
    """Fit a body to each person's markers. Writes the motion, a report and a picture."""
    with progress.shown():
        fits = synth.fit(sources, out, static=static, marker_map=marker_map, hip=hip, body=body)
    for name, fitted in fits.items():
        print(
            f"{out / name}.npz: marker RMS {fitted.report['marker_rms_mm']:.1f} "
            f"mm, {fitted.report['valid_share']:.0%} of frames valid"
        )
