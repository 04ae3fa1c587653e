"""Checks of how markers were read, where they sit and what body they give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from synth.anatomy.landmarks import LANDMARKS
from synth.anatomy.skeleton import JOINT, PARENTS, SEGMENT, SEGMENTS
from synth.config.tables import SIDES, mirrored
from synth.fitting.assignment.assign import Assignment
from synth.fitting.assignment.geometry import LIMB_JOINTS
from synth.fitting.assignment.options import DECIDES
from synth.fitting.rules import WAND_EFFECT
from synth.fitting.subject import OFF_THE_BODY, Calibration
from synth.geometry.arrays import length, median
from synth.mocap.marker_map import ESSENTIAL, has_whole_feet, missing_landmarks
from synth.mocap.names import SURE, segment_of

LIMBS = {
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "upper arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}

PROPORTIONS = {
    ("shank", "thigh"): (0.8, 1.2),
    ("forearm", "upper arm"): (0.68, 1.18),
    ("upper arm", "thigh"): (0.52, 0.97),
}
"""The range of the first's length as a share of the second's."""

STATURES = 0.7, 2.2

UNEVEN, VERY_UNEVEN = 0.03, 0.05
"""Differences between left and right bones, in metres."""

LARGEST_SKEW = 0.035
"""Along the bone, between the two markers of one joint."""

MANY_UNUSED, MANY_GUESSED = 8, 4


@dataclass(frozen=True)
class Finding:
    """A warning, and the joints that cannot be called measured because of it."""

    text: str
    joints: tuple[str, ...] = ()
    misfits: tuple[str, ...] = ()
    """The joints whose markers do not suit a body, which tells against the way in which they were read."""


def _words(names: Iterable[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)


def guessed_labels(assignment: Assignment) -> list[str]:
    """The labels of markers on the pelvis, knees and ankles that geometry alone put there."""
    return [label for place, label in assignment.guessed.items() if place in ESSENTIAL and place in DECIDES]


def _off_the_body(calibration: Calibration) -> list[str]:
    return [label for label, why in calibration.unused.items() if why == OFF_THE_BODY]


def check_reading(assignment: Assignment, calibration: Calibration, bends: bool) -> Iterator[Finding]:
    """Where geometry went against the labels, or could not decide. `bends` says that both knees move."""
    if assignment.mirrored:
        yield Finding(
            "The file's axes are left-handed, so they were mirrored and each side keeps its name. "
            "If instead every left label is on the right side, correct the labels."
        )
    sites = {marker.label: site for marker, site in zip(calibration.markers, calibration.model.sites, strict=True)}
    swapped = []
    for given, read in zip(assignment.proposed, assignment.trial.markers, strict=True):
        if given.certainty < SURE or not given.place:
            continue
        if (site := sites.get(given.label)) is None:
            why = calibration.unused.get(given.label)
            if why and (given.place in LANDMARKS or why == OFF_THE_BODY):
                yield Finding(f"{given.label} ({_words([given.place])}) was ignored: {why}.")
        elif read.place and read.place not in given.meanings and mirrored(read.place) in given.meanings:
            swapped.append(given.label)
        elif site.landmark and site.landmark not in given.meanings:
            yield Finding(f"{given.label} is at the {_words([site.landmark])}, not the {_words([given.place])}.")
        elif given.place in LANDMARKS and not site.landmark:
            nearby = site.segment in (segment := LANDMARKS[given.place].segment, PARENTS[segment])
            if given.place in DECIDES or not (nearby or read.place in given.meanings):
                rides = f"rides on the {_words([SEGMENTS[site.segment]])}"
                yield Finding(f"{given.label} is not at the {_words([given.place])}, but {rides}.")
    if swapped:
        yield Finding(f"These markers are on the other side than their labels say: {', '.join(swapped)}.")
    if guessed := guessed_labels(assignment):
        text = f"The pelvis and legs rest on markers that were placed by position alone: {', '.join(guessed)}."
        # Only motion, or a pair of markers across each, shows which markers are at the joints.
        confirmed = bends or all(f"{joint}_medial" in calibration.at for joint in LIMB_JOINTS[2:6])
        yield Finding(text, tuple(LIMB_JOINTS) * (len(guessed) > MANY_GUESSED and not confirmed))
    yield from _unnamed_wrists(assignment)
    if assignment.doubts:
        text = f"Another reading of the markers fits nearly as well, and moves the {_words(assignment.doubts)}"
        yield Finding(f"{text} by up to {1000 * max(assignment.doubts.values()):.0f} mm.", tuple(assignment.doubts))


def _unnamed_wrists(assignment: Assignment) -> Iterator[Finding]:
    """A lone marker on the hand or forearm looks much like one on the wrist. A label or a pair tells them apart."""
    for side in SIDES:
        wrist, distal = f"{side}_wrist", (SEGMENT[f"{side}_radius"], SEGMENT[f"{side}_hand"])
        pairs = zip(assignment.proposed, assignment.trial.markers, strict=True)
        near = [(given, read.place) for given, read in pairs if read.place and segment_of(read.place) in distal]
        paired = sum(place in DECIDES for _, place in near) == 2 and f"{side}_elbow" not in assignment.doubts
        if near and not paired and not any(given.meanings for given, _ in near):
            yield Finding(f"No label says which markers are at the {side} wrist.", (wrist,))


def check_placement(calibration: Calibration, bends: bool) -> Iterator[Finding]:
    """Markers that are not where their landmarks are."""
    labels = {marker.place: marker.label for marker in calibration.markers}
    for marker, site, offset in zip(
        calibration.markers, calibration.model.sites, calibration.model.offsets, strict=True
    ):
        if site.landmark in DECIDES and length(offset) > 0.02 + 2 * LANDMARKS[site.landmark].reach:
            text = (
                f"{marker.label} is {1000 * length(offset):.0f} mm from where the {_words([site.landmark])} should be."
            )
            yield Finding(text, DECIDES[site.landmark], DECIDES[site.landmark])
    heights = {
        site.landmark: offset[2]
        for site, offset in zip(calibration.model.sites, calibration.model.offsets, strict=True)
    }
    for joint in LIMB_JOINTS:
        lateral, medial = f"{joint}_lateral", f"{joint}_medial"
        if heights.keys() >= {lateral, medial} and (skew := abs(heights[lateral] - heights[medial])) > LARGEST_SKEW:
            text = f"{labels[lateral]} and {labels[medial]} are {1000 * skew:.0f} mm out of level"
            yield Finding(f"{text} across the {_words([joint])}, so one of them is misplaced.", (joint,), (joint,))
    if missing_landmarks(set(calibration.at)) and has_whole_feet({place for place in labels if place}):
        text = "No markers are on the knees or ankles, so those joints are estimates. A static trial would place them."
        yield Finding(text, tuple(LIMB_JOINTS[2:6]))
    for wand, away in calibration.rejected_wands.items():
        side, joint = wand.partition("_")[0], "knee" if "thigh" in wand else "ankle"
        instead = "the motion and the leg's girth" if bends else "the leg's girth alone"
        text = f"The wand {labels[wand]} would move the {side} {joint} by {1000 * away:.0f} mm and was rejected"
        below = [joint] + ["ankle"] * (f"{side}_ankle_medial" not in labels)  # its chord starts from the knee
        doubtful = () if bends or away < WAND_EFFECT else tuple(f"{side}_{name}" for name in below)
        yield Finding(f"{text}, so that joint comes from {instead}.", doubtful)
    if calibration.rules.is_too_wide(calibration.at):
        text = f"{labels['left_asis']} and {labels['right_asis']} are farther apart than a pelvis of this size is wide"
        yield Finding(f"{text}, so the hips are estimates.", ("left_hip", "right_hip"))
    if len(off := _off_the_body(calibration)) >= MANY_UNUSED:
        yield Finding(f"{len(off)} markers are not on this body, and may be another person's: {', '.join(off[:20])}.")


def check_proportions(calibration: Calibration) -> Iterator[Finding]:
    """Bones that no body has. Sides are compared on the markers, since the skeleton is drawn toward symmetry."""
    tracks = calibration.at | {name: centre.track for name, centre in calibration.centres.items()}

    def end(joint: str) -> str | None:
        choices = joint, f"{joint}_lateral", f"{joint}_back"
        return next((name for name in choices if all(f"{side}_{name}" in tracks for side in SIDES)), None)

    joints, bones = calibration.model.shape.joints, {}
    for limb, ends in LIMBS.items():
        upper, lower = map(end, ends)
        if not (upper and lower):
            continue
        bones[limb] = float(length(joints[JOINT[f"left_{ends[0]}"]] - joints[JOINT[f"left_{ends[1]}"]]))
        left, right = (median(length(tracks[f"{side}_{upper}"] - tracks[f"{side}_{lower}"])) for side in SIDES)
        if abs(left - right) > UNEVEN:
            joints_below = tuple(f"{side}_{ends[1]}" for side in SIDES)
            text = f"The left {limb} measures {1000 * left:.0f} mm and the right one {1000 * right:.0f} mm."
            yield Finding(text, joints_below * bool(abs(left - right) > VERY_UNEVEN), joints_below)
    for (limb, other), (least, most) in PROPORTIONS.items():
        if bones.keys() >= {limb, other} and not least < bones[limb] / bones[other] < most:
            own, theirs = (round(1000 * bones[name]) for name in (limb, other))
            text = f"The {limb} is {own} mm long, which is implausible beside the {other}'s {theirs} mm."
            doubtful = tuple(f"{side}_{joint}" for side in SIDES for joint in LIMBS[limb])
            yield Finding(text, doubtful, doubtful)
    if not STATURES[0] < (stature := calibration.model.body.stature(calibration.model.shape)) < STATURES[1]:
        yield Finding(f"The body is {stature:.2f} m tall. Check the file's units.")
