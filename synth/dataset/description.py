"""What `dataset.json` holds."""

from typing import Any, NotRequired, TypedDict


class SplitCounts(TypedDict):
    """The size of one split, and the neutral ids of the subjects in it."""

    images: int
    annotations: int
    subjects: list[str]


class Counts(TypedDict):
    """The size of a dataset, and of each split that is not empty."""

    images: int
    annotations: int
    splits: dict[str, SplitCounts]


class Provenance(TypedDict):
    """How a dataset was made: the part of its description that is known before its images are counted."""

    job: dict[str, Any]
    versions: dict[str, str]
    licences: dict[str, str]
    assets: dict[str, str]
    anatomy_verified: bool
    annotation_files: list[str]
    split_by: str
    split_rule: NotRequired[str | None]  # equal in datasets that put any one person in the same split
    batches: NotRequired[list[int]]  # the images of the first run, and of each extension
    verdicts: NotRequired[dict[str, int]]
    trials: list[dict[str, Any]]


class Description(Provenance):
    """The content of `dataset.json`."""

    format_version: int
    counts: Counts
