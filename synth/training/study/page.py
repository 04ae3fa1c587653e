"""A study's report, for people to read."""

from typing import Any

from synth.evaluation.scoring import PCK_SHARE
from synth.reporting.pages import Section, html_page


def conclusion(primary: dict[str, Any]) -> str:
    """The primary outcome as a sentence."""
    start = (
        "Training on occluded joints too changes the error on visible "
        f"joints by {primary['difference']:+.2f}% of the box"
    )
    if primary["low"] is None:
        return f"{start}, which {primary['verdict']}."
    verdict = {"lower": "It helps the visible joints", "higher": "It harms the visible joints"}.get(
        primary["verdict"], "That is within the noise"
    )
    return f"{start} (95% interval {primary['low']:+.2f} to {primary['high']:+.2f}). {verdict}."


def study_page(report: dict[str, Any], tests: list[str]) -> bytes:
    """One HTML file with the arms' errors and differences on each of the named tests."""
    design = (
        f"{report['training_people']} training people, splits by {report['split_by']}, "
        f"{report['epochs']} epochs, {report['seeds']} seed(s)."
    )
    arms = [
        {"arm": arm, "labels": report["labels"][arm], "first loss": runs[0][0], "last loss": runs[0][-1]}
        for arm, runs in report["losses"].items()
    ]
    sections = [Section("Result", f"{report['conclusion']} {design}", arms)]
    units = f"Error in % of the box's longer side; PCK within {PCK_SHARE} of it."
    for name in tests:
        part = report[name]
        intervals = f"95% intervals over seeds and groups, one for each {part['grouped_by']}."
        sections.append(Section(f"On {name}: {part['people']} people", units, part["arms"]))
        sections.append(Section("Paired differences in error", intervals, part["differences"]))
    return html_page("Training with and without occluded joints", sections)
