"""Gathers a fit's warnings, and decides when it is refused."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from synth.anatomy.skeleton import SEGMENT
from synth.config.tables import SIDES
from synth.fitting.assignment.geometry import LIMB_JOINTS
from synth.fitting.assignment.options import DECIDES
from synth.fitting.findings import (
    MANY_GUESSED,
    Finding,
    check_placement,
    check_proportions,
    check_reading,
    guessed_labels,
)
from synth.fitting.rules import BENT
from synth.fitting.static import SAME_MARKERS
from synth.fitting.subject import INSIDE, OFF_THE_BODY, Calibration, Subject
from synth.fitting.tracking import Tracking
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError

NOISY_MM, POOR_RMS_MM, WORST_RMS_MM = 30, 12, 25
SOME_REJECTED, MOST_REJECTED = 0.02, 0.2
FEW_VALID, FEWEST_VALID = 0.8, 0.5
WORST_DOUBT = 0.06


@dataclass(frozen=True)
class Quality:
    """How closely a fit follows its markers."""

    rms_mm: float | None
    marker_mm: dict[str, float | None]
    """The RMS of each marker, by its label."""
    valid_share: float
    rejected_share: float


def warnings(subject: Subject, calibration: Calibration, tracking: Tracking, quality: Quality) -> list[Finding]:
    """Everything that is unusual about a fit. With none of these, its verdict is `good`."""
    assignments = [subject.own, *([subject.static] if subject.static else [])]
    knees = tracking.pose.angles[tracking.valid][:, [SEGMENT[f"{side}_shank"] for side in SIDES], 1]
    bends = bool((np.ptp(knees, axis=0) > BENT).all())
    found = [
        *map(Finding, subject.own.trial.warnings),
        *(finding for each in assignments for finding in check_reading(each, calibration, bends)),
        *check_placement(calibration, bends),
        *check_proportions(calibration),
        *_following(quality),
    ]
    if subject.static_difference > SAME_MARKERS:
        text = f"Distances between markers differ from the static trial's by {1000 * subject.static_difference:.0f} mm."
        found.append(Finding(f"{text} Check that it shows this person, with the markers unmoved."))
    return [_widened(finding, subject) for finding in dict.fromkeys(found)]


def _widened(finding: Finding, subject: Subject) -> Finding:
    """Where geometry alone placed a joint's markers, a misfit there condemns the reading of the whole limb.

    Raises SynthError if that is the pelvis or a leg, and no label vouches for the rest.
    """
    assignment = subject.static or subject.own
    joints = {joint for place in assignment.guessed for joint in DECIDES.get(place, ())}.intersection(finding.misfits)
    if not joints:
        return finding
    if joints.intersection(LIMB_JOINTS[:6]) and len(guessed := guessed_labels(assignment)) > MANY_GUESSED:
        raise SynthError(
            f"{subject.own.trial.path} cannot be placed on a body: the likeliest reading of its markers does not fit. "
            f"{finding.text} Say where {', '.join(guessed)} sit with --marker-map."
        )
    limbs = (LIMB_JOINTS[start + side : start + 6 : 2] for start in (0, 6) for side in (0, 1))
    whole = [joint for limb in limbs if joints.intersection(limb) for joint in limb[1:]]
    return replace(finding, joints=(*finding.joints, *whole))


def refuse_if_poor(subject: Subject, calibration: Calibration, quality: Quality, seen: Array, valid: Array) -> None:
    """Raises SynthError if no part of the fit can be trusted. `seen` (F, sites) is true where a marker has a sample."""
    complete = seen.sum(1) >= 0.9 * seen.sum(1).max()
    guessed = guessed_labels(subject.own)
    left_over = [label for label, why in calibration.unused.items() if why in (OFF_THE_BODY, INSIDE)]
    spare = 0.08 if len(guessed) > MANY_GUESSED else 0.16  # the share of markers that may be on props
    if not valid.any():
        cause = "in no frame do the markers determine the pelvis and both legs"
    elif (quality.rms_mm or 0) > WORST_RMS_MM:
        cause = f"the markers lie {quality.rms_mm:.0f} mm (RMS) from the body, and the limit is {WORST_RMS_MM}"
    elif quality.rejected_share > MOST_REJECTED:
        cause = f"{quality.rejected_share:.0%} of the samples are far from the body"
    elif valid[complete].mean() < FEWEST_VALID:
        cause = f"only {valid[complete].mean():.0%} of the frames with all their markers give a possible pose"
    elif subject.own.ambiguity > WORST_DOUBT and not subject.static:
        cause = (
            f"its markers can be read in several ways, which put the legs {1000 * subject.own.ambiguity:.0f} mm apart"
        )
    elif guessed and len(left_over) > max(3, spare * len(subject.own.proposed)):
        cause = f"some labels are unknown, and the best reading has no place for {', '.join(left_over[:10])}"
    else:
        return
    worst = sorted(quality.marker_mm, key=lambda label: -(quality.marker_mm[label] or 0))[:3]
    remedy = (
        f"Say where {', '.join(guessed)} sit with --marker-map."
        if guessed
        else f"Check the labels of {', '.join(worst)} first, in the capture software."
    )
    raise SynthError(f"{subject.own.trial.path} gives a fit too poor to trust: {cause}. {remedy}")


def _following(quality: Quality) -> Iterator[Finding]:
    """Where the body could not follow the markers."""
    if (quality.rms_mm or 0) > POOR_RMS_MM:
        yield Finding(f"The markers lie {quality.rms_mm:.0f} mm (RMS) from the body.")
    if noisy := [f"{label} ({mm:.0f} mm)" for label, mm in quality.marker_mm.items() if mm and mm > NOISY_MM]:
        yield Finding(f"These markers are far from the body: {', '.join(noisy)}.")
    if quality.rejected_share > SOME_REJECTED:
        yield Finding(f"{quality.rejected_share:.0%} of the samples were rejected as mislabelled.")
    if quality.valid_share < FEW_VALID:
        yield Finding(f"Only {quality.valid_share:.0%} of the frames have the markers for a trustworthy pose.")
