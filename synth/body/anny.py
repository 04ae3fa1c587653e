"""Anny as a Rig: the principal components of a seeded population of its phenotypes."""

import numpy as np

from synth.anatomy.keypoints import COCO
from synth.body.rig import Rig
from synth.geometry.arrays import Array

POPULATION = 900
COMPONENTS = 44
BODY_VERTICES = 13380
EYE_VERTICES = (14598, 14742)

GIRTHS = (
    "measure-upperarm-circ-incr", "measure-wrist-circ-incr", "measure-ankle-circ-incr", "measure-calf-circ-incr",
    "measure-knee-circ-incr", "measure-thigh-circ-incr", "measure-neck-circ-incr", "measure-waist-circ-incr",
    "measure-hips-circ-incr", "measure-bust-circ-incr", "hip-scale-horiz-incr", "hip-scale-depth-incr",
    "torso-scale-depth-incr", "torso-scale-horiz-incr", "buttocks-volume-incr",
)  # fmt: skip
FEATURES = (
    "head-scale-horiz-incr", "head-scale-depth-incr", "head-scale-vert-incr", "head-fat-incr", "chin-width-incr",
    "chin-prominent-incr", "chin-height-incr", "nose-scale-horiz-incr", "nose-scale-depth-incr",
    "nose-scale-vert-incr", "mouth-scale-horiz-incr", "mouth-scale-vert-incr", "forehead-nubian-incr",
)  # fmt: skip


def anny_rig() -> Rig:
    """Builds the rig from Anny's own model, which takes about a minute and 4 GB."""
    import anny
    import torch
    from anny.keypoints import KeypointsRegressor

    model = anny.Anny(topology="anny-quads-full", local_changes="default", skinning_method="lbs")
    phenotypes, changes = _population()
    blend = model.get_phenotype_blendshape_coefficients(
        **{name: torch.from_numpy(values) for name, values in phenotypes.items()},
        local_changes={name: torch.from_numpy(values) for name, values in changes.items()},
    ).numpy()

    count = len(model.template_vertices)
    template = np.concatenate([model.template_vertices.numpy(), model.template_bone_heads.numpy()])
    shapes = np.concatenate([model.blendshapes.numpy(), model.bone_heads_blendshapes.numpy()], axis=1)
    template, shapes = template - template[count], shapes - shapes[:, count, None]
    directions, people = _principal_components(
        blend - blend.mean(0), shapes[:, :BODY_VERTICES].reshape(len(shapes), -1)
    )
    stack = np.tensordot(np.vstack([blend.mean(0), directions]), shapes, 1)
    stack[0] += template

    quads = np.asarray(model.faces)
    shown = np.isin(quads, np.r_[:BODY_VERTICES, slice(*EYE_VERTICES)]).all(1)
    halves = [0, 1, 2, 0, 2, 3]
    uv = model.texture_coordinates.numpy()[model.face_texture_coordinate_indices.numpy()]
    return Rig(
        vertices=stack[:, :count],
        heads=stack[:, count:],
        faces=quads[shown][:, halves].reshape(-1, 3),
        weights=model.dense_vertex_bone_weights.numpy(),
        names=list(model.bone_labels),
        parents=np.array(model.bone_parents),
        people=people,
        femininity=phenotypes["gender"],
        annotator=KeypointsRegressor.coco(model, COCO.names).regression_weights.numpy(),
        uv=uv[shown][:, halves].reshape(-1, 3, 2),
    )


def _population() -> tuple[dict[str, Array], dict[str, Array]]:
    """Adults of every build, and a fifth children. Stored shapes rest on these very numbers."""
    random = np.random.RandomState(2)  # the legacy generator, since NumPy promises never to change its stream
    size = POPULATION
    child = random.rand(size) < 0.2
    phenotypes = {
        "gender": np.abs(random.randint(2, size=size) - random.uniform(0, 0.2, size)),
        "age": np.where(child, random.uniform(0.12, 0.6, size), random.uniform(0.64, 1, size)),
        "muscle": random.beta(3, 3, size),
        "weight": random.beta(2, 1.5, size),
        "height": random.normal(0.38, 0.12, size).clip(0, 1),
        "proportions": random.beta(3, 3, size),
    }
    heavy = np.maximum(phenotypes["weight"] - 0.7, 0) * 2.5  # the weight phenotype alone stops short of obesity
    changes = {name: (random.normal(0, 0.22, size) + 0.6 * heavy).clip(-1, 1) for name in GIRTHS}
    changes |= {name: random.normal(0, 0.3, size).clip(-1, 1) for name in FEATURES}
    changes["stomach-pregnant-incr"] = heavy * random.uniform(0, 0.6, size)
    return phenotypes, changes


def _principal_components(blend: Array, shapes: Array) -> tuple[Array, Array]:
    """Blend-shape weights of each component, and each person's coefficients, which have unit variance."""
    scores = np.linalg.eigh(blend @ (shapes @ shapes.T) @ blend.T)[1][:, ::-1][:, :COMPONENTS]
    scores = scores * np.sign(scores[np.abs(scores).argmax(0), np.arange(COMPONENTS)]) * np.sqrt(len(blend))
    return scores.T @ blend / len(blend), scores
