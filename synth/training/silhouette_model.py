"""The classical baseline: a Gaussian mixture that maps a silhouette's features to keypoints and a posture."""

from collections.abc import Callable, Hashable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from synth.anatomy.keypoints import COCO
from synth.dataset.layout import DESCRIPTION, Dataset, records
from synth.dataset.records import region
from synth.geometry.arrays import Array, Points, length, unit
from synth.reporting import progress
from synth.reporting.errors import SynthError
from synth.reporting.problems import log
from synth.training.frames import Frame, read_frames
from synth.training.prediction_files import Prediction
from synth.training.silhouettes import Background, Silhouette

POSTURES = ("standing", "striding", "bending", "crouching", "lying", "upside_down")
FEWEST_PEOPLE, MOST_IMAGES = 10, 5000
DIMENSIONS = 20
PEOPLE_FOR_A_COMPONENT, MOST_COMPONENTS = 150, 16
NOISE = 0.05
"""The variance that is added to each whitened feature, since a subtracted silhouette is rougher than a true mask."""
TOLERANCE = 0.1
"""A keypoint's confidence is the chance that it is within this share of the silhouette's size."""
_View = Callable[[Frame], tuple[str, Hashable]]


def posture(points: Points) -> str:
    """One of `POSTURES`, from COCO's keypoints (17, 3) in the world. Sitting counts as crouching."""
    shoulders, hips, knees, ankles = (points[row : row + 2] for row in (5, 11, 13, 15))
    trunk, legs = unit((shoulders - hips).mean(0))[2], length(hips - knees) + length(knees - ankles)
    raised = ((hips - ankles)[:, 2] / legs).max()
    if trunk < -0.5 and raised < 0.4:
        return "upside_down"
    if raised < 0.75:
        return "lying" if trunk < 0.4 and raised < 0.35 else "crouching"
    if trunk < 0.8:
        return "bending"
    return "striding" if length(ankles[0] - ankles[1]) > 0.45 * legs.mean() else "standing"


class SilhouetteModel:
    """Gaussian mixture regression, fitted on the masks and keypoints of a dataset's train split."""

    def __init__(self, dataset: Dataset) -> None:
        examples = list(_examples(dataset))
        if len(examples) < 2 * FEWEST_PEOPLE:
            raise SynthError(
                f"The train split of {dataset.root} shows {len(examples) // 2} people whole, and the silhouette model "
                f"needs {FEWEST_PEOPLE}. Give a larger dataset as --fit."
            )
        features, keypoints, postures = map(np.array, zip(*examples, strict=True))
        size = min(DIMENSIONS, len(examples) // 4)
        self._reduce = make_pipeline(StandardScaler(), PCA(size, whiten=True, svd_solver="full")).fit(features)
        joint = np.c_[self._reduce.transform(features), keypoints / TOLERANCE, postures[:, None] == POSTURES]
        components = int(np.clip(len(examples) // PEOPLE_FOR_A_COMPONENT, 1, MOST_COMPONENTS))
        mixture = GaussianMixture(components, reg_covar=NOISE, random_state=0).fit(joint)
        (self._given, self._mean), spread = np.hsplit(mixture.means_, [size]), mixture.covariances_
        self._weights = mixture.weights_
        self._densities = list(map(multivariate_normal, self._given, spread[:, :size, :size]))
        self._slopes = np.linalg.solve(spread[:, :size, :size], spread[:, :size, size:])
        left = spread[:, size:, size:] - spread[:, size:, :size] @ self._slopes
        self._variances = np.diagonal(left, axis1=1, axis2=2)

    def __call__(self, mask: Array) -> tuple[Array, str]:
        """A silhouette's keypoints (17, 3), as x and y in pixels and a confidence, and its posture."""
        silhouette = Silhouette.of(mask)
        given = self._reduce.transform(silhouette.features[None])[0]
        shares = softmax(np.log(self._weights) + [density.logpdf(given) for density in self._densities])
        means = self._mean + np.einsum("cf,cfk->ck", given - self._given, self._slopes)
        mean, chances = np.split(shares @ means, [-len(POSTURES)])
        variance = (shares @ (self._variances + (means - shares @ means) ** 2))[: len(mean)].reshape(-1, 2).mean(1)
        pixels = silhouette.centroid + TOLERANCE * silhouette.size * mean.reshape(-1, 2)
        return np.c_[pixels, 1 - np.exp(-0.5 / variance)], POSTURES[chances.argmax()]


def _examples(dataset: Dataset) -> Iterator[tuple[Array, Array, str]]:
    """The features, keypoints and posture of each person whom nothing cuts off or hides, and of their mirror image."""
    dataset.annotation_file("train")
    step = -(-dataset.sizes["train"] // MOST_IMAGES)
    with progress.task("Fitting the mixture", dataset.sizes["train"], "images") as advance:
        for _, people in islice(dataset.read("train", "coco"), 0, None, step):
            advance(step)
            for person in people:
                if person["num_keypoints"] < len(COCO.names) or {"object", "person"} & set(person["occlusion"]):
                    continue
                mask, pixels = coco_mask.decode(person["segmentation"]), np.reshape(person["keypoints"], (-1, 3))[:, :2]
                mirror_image = mask[:, ::-1], pixels[COCO.flips] * (-1, 1) + (mask.shape[1] - 1, 0)
                for shown, points in (mask, pixels), mirror_image:
                    found = Silhouette.of(np.ascontiguousarray(shown))
                    relative = (points - found.centroid) / found.size
                    yield found.features, relative.ravel(), posture(np.array(person["keypoints_3d"]))


def predict_silhouettes(paths: list[Path], split: str | None, fit: str | Path | None) -> Iterator[Prediction]:
    """Each frame's people. The model is fitted on the dataset `fit`, or else on the one that the frames come from."""
    dataset = Dataset(paths[0]) if (paths[0] / DESCRIPTION).exists() else None
    if not (fitted_on := Dataset(fit) if fit else dataset):
        raise SynthError("The silhouette model is fitted on a dataset. Name one with --fit.")
    view = _views(dataset)
    if dataset and dataset.root == fitted_on.root and (split == "train" or dataset.splits == ["train"]):
        log.warning("The silhouette model is fitted on the images that it predicts, so its scores will be too good.")
    return _predictions(SilhouetteModel(fitted_on), lambda: read_frames(paths, split)[1], view)


def _predictions(model: SilhouetteModel, read: Callable[[], Iterator[Frame]], view: _View) -> Iterator[Prediction]:
    """Each view is read twice, so that its first frame has the background of all of them."""
    for (_, first_pass), (name, frames) in zip(groupby(read(), view), groupby(read(), view), strict=True):
        background = Background((frame.pixels for frame in first_pass), name[0])
        for frame in frames:
            masks = background.silhouettes(frame.pixels)
            found = [model(mask) for mask in masks]
            more: list[dict[str, Any]] = [
                {**region(mask), "posture": posture} for mask, (_, posture) in zip(masks, found, strict=True)
            ]
            yield frame, np.reshape([points for points, _ in found], (-1, len(COCO.names), 3)), more


def _views(dataset: Dataset | None) -> _View:
    """A function that is equal for the frames of one fixed view: a sequence, a video, or a folder's pictures."""
    if dataset is None:
        return lambda frame: (
            str(Path(frame.file_name).parent) if frame.index is None else frame.file_name,
            frame.pixels.shape,
        )
    images = (image for split in dataset.splits for image in records(dataset.annotation_file(split, "coco"), "images"))
    sequences = {image["id"]: image.get("sequence_id") for image in images}
    if None in sequences.values():
        raise SynthError(
            f"{dataset.root} is of stills, and a silhouette needs a fixed camera. Generate it with `sequence: true`."
        )
    return lambda frame: (f"sequence {sequences[frame.image_id]}", None)
