"""What `dataset.json` holds."""

from typing import Any, NotRequired, TypedDict

PUBLISHED_FIT = (
    "marker_set",
    "frames",
    "rate",
    "marker_rms_mm",
    "valid_share",
    "rejected_share",
    "joint_centres",
    "verdict",
)
"""The part of a fit's report that a dataset may show. Its warnings and labels can name a person."""
FLATTERS = (
    "The camera's pose was fitted to an estimator's keypoints, so the labels share any error that all its joints have. "
    "Scores on them flatter that estimator, and models that were trained from it."
)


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


class VideoAlignment(TypedDict):
    """How one real video was tied to its recording. Times are in seconds."""

    camera: str
    offset: float  # the recording's time at the video's first frame
    offset_found: bool
    offset_error: float | None  # the standard error of one that was found
    margin: float | None  # the error at the best clearly different offset, as a multiple of the error at this one
    pose_found: bool
    error_mm: float | None  # the median distance between the labels and the estimator's keypoints
    warnings: list[str]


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
    real_video: NotRequired[list[VideoAlignment]]  # from `synth label`: one for each sequence
    estimator: NotRequired[str]  # that aligned or checked those videos


class Description(Provenance):
    """The content of `dataset.json`."""

    format_version: int
    counts: Counts
