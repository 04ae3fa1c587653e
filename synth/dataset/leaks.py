"""Checks that datasets can be used together without one's val or test people being in another's train split."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, product

from synth.dataset.layout import Dataset
from synth.reporting.errors import SynthError
from synth.storage.files import digest

_REMEDY = "Generate one dataset from all the recordings, or pin each person to the same split in both jobs."


class _Division:
    """How a dataset divides its recordings. Subject and trial ids mean nothing outside it, but fingerprints do."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, description = dataset, dataset.description
        self.by, self.rule = description["split_by"], description.get("split_rule")
        self.keeps_people_whole = self.by not in ("trial", "time")
        self.splits: dict[str, set[str]] = defaultdict(set)
        for split, counts in description["counts"]["splits"].items():
            for subject in counts["subjects"]:
                self.splits[subject].add(split)
        self.trials = defaultdict(list)
        for trial in description["trials"]:
            # Release 0.1.0 stored no fingerprint, but two recordings never have the same figures for their fit.
            fit = {key: value for key, value in trial.items() if key not in ("id", "subject", "annotations")}
            self.trials[trial.get("fingerprint") or digest(fit)].append(trial)

    def splits_of(self, fingerprint: str) -> set[str]:
        """The splits that show the people of a recording."""
        return {split for trial in self.trials[fingerprint] for split in self.splits[trial["subject"]]}

    def splits_of_others(self, fingerprints: set[str]) -> set[str]:
        """The splits that show anyone who is in none of these recordings."""
        known = {trial["subject"] for fingerprint in fingerprints for trial in self.trials[fingerprint]}
        return {split for subject, splits in self.splits.items() if subject not in known for split in splits}

    @cached_property
    def frames(self) -> dict[str, dict[str, tuple[int, int]]]:
        """By trial and split, the first and last frame shown."""
        found: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        for split in self.dataset.splits:
            for source in (person["source"] for _, people in self.dataset.read(split, "coco") for person in people):
                frames = (source["frame"], *found[source["trial"]].get(split, ()))
                found[source["trial"]][split] = min(frames), max(frames)
        return found

    def stretches(self, fingerprint: str) -> list[tuple[str, float, float]]:
        """Each split that uses a recording, and from which frame to which."""
        return [
            (split, first, last) if self.by == "time" else (split, 0, math.inf)
            for trial in self.trials[fingerprint]
            for split, (first, last) in self.frames[trial["id"]].items()
        ]


def refuse_leaks(datasets: Sequence[Dataset], different_people: bool = False) -> None:
    """Raises if two datasets put one person, trial or moment in different splits, or may have done so.

    `different_people` says that two datasets share nobody unless they share a recording, which we cannot tell.
    """
    for one, other in combinations(map(_Division, datasets), 2):
        both, shared = f"{one.dataset.root} and {other.dataset.root}", one.trials.keys() & other.trials.keys()
        by_person = one.keeps_people_whole or other.keeps_people_whole
        for fingerprint in sorted(shared):
            if by_person:
                # A copy that names another subject gives a recording two splits, which is no leak if both agree.
                first, second = one.splits_of(fingerprint), other.splits_of(fingerprint)
                agreed = first == second and one.keeps_people_whole and other.keeps_people_whole
                pairs = [] if agreed else list(product(first, second))
            else:
                stretches = product(one.stretches(fingerprint), other.stretches(fingerprint))
                pairs = [(a[0], b[0]) for a, b in stretches if a[1] <= b[2] and b[1] <= a[2]]
            if clash := min((pair for pair in pairs if pair[0] != pair[1]), default=None):
                trial = one.trials[fingerprint][0]
                raise SynthError(
                    f"{both} would leak into each other: {trial['subject']} ({trial['id']}) is in {clash[0]} in the "
                    f"first, and in {clash[1]} in the second. {_REMEDY}"
                )
        unchecked = product(one.splits_of_others(shared), other.splits_of_others(shared))
        same_rule = one.rule is not None and one.rule == other.rule
        if by_person and not (same_rule or different_people) and any(a != b for a, b in unchecked):
            raise SynthError(
                f"{both} were not split by the same rule, so someone who was recorded for both could be trained on in "
                f"one and tested on in the other. If nobody is in both, add --different-people. Otherwise: {_REMEDY}"
            )
