"""SMPL-X as a Rig, from the model file that the user has licensed."""

import os
from pathlib import Path

import numpy as np

from synth.body.rig import Rig
from synth.config.tables import mirrored
from synth.geometry.arrays import Array
from synth.reporting.errors import SynthError

BETAS = 16
POPULATION = 400


def model_file() -> Path:
    """The file that SYNTH_SMPLX names, itself or as the folder that holds the neutral model."""
    path = Path(os.environ.get("SYNTH_SMPLX", "")).expanduser()
    if path.is_dir() and path.name:
        path /= "SMPLX_NEUTRAL.npz"
    if not path.is_file() or path.suffix != ".npz":
        raise SynthError(
            "The SMPL-X body needs its model file. Download SMPLX_NEUTRAL.npz from https://smpl-x.is.tue.mpg.de "
            "and set SYNTH_SMPLX to its path."
        )
    return path


def smplx_rig() -> Rig:
    """The licensed model with its first 16 shape components, and left and right joints made alike."""
    path = model_file()
    try:
        from smplx import SMPLX
        from smplx.joint_names import JOINT_NAMES
    except ImportError:
        raise SynthError("The SMPL-X body needs the smplx package: pip install '.[smplx]' in the checkout.") from None
    try:
        model = SMPLX(str(path), num_betas=BETAS, use_pca=False, flat_hand_mean=True)
    except Exception as error:  # the package checks nothing, so a wrong file fails in any way
        raise SynthError(f"{path} is not an SMPL-X model ({error}). Set SYNTH_SMPLX to SMPLX_NEUTRAL.npz.") from error
    vertices = np.concatenate([model.v_template.numpy()[None], model.shapedirs.numpy().transpose(2, 0, 1)])
    vertices, names = vertices.astype(float), JOINT_NAMES[: len(model.parents)]
    return Rig(
        vertices=vertices,
        heads=_symmetric(model.J_regressor.numpy() @ vertices, names, vertices[..., 0].mean(1)),
        faces=model.faces.astype(int),
        weights=model.lbs_weights.numpy().astype(float),
        names=names,
        parents=model.parents.numpy(),
        people=np.random.RandomState(2).normal(0, 0.8, (POPULATION, len(vertices) - 1)),
        femininity=np.full(POPULATION, 0.5),
        annotator=np.zeros((0, vertices.shape[1])),
        uv=np.zeros((0, 3, 2)),
    )


def _symmetric(joints: Array, names: list[str], midline: Array) -> Array:
    """The mean of a stack of joints and its mirror image about the plane X = midline.

    The official regressor is lopsided by up to 3 cm, which would make one thigh 2 cm longer than the other.
    """
    mirror_image = joints[:, [names.index(mirrored(name)) for name in names]]
    mirror_image[..., 0] = 2 * midline[:, None] - mirror_image[..., 0]
    return (joints + mirror_image) / 2
