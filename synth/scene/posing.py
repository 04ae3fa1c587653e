"""A shot as posed triangles. Pixels and labels both come from these, so they cannot disagree."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from synth.anatomy.skeleton import Frames, forward_kinematics
from synth.appearance.dressing import dress
from synth.appearance.skinned_mesh import SkinnedMesh
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS, Body
from synth.geometry.arrays import Points
from synth.scene.shot import Avatar, Person, Place, Shot
from synth.surfaces.mesh import Mesh
from synth.surfaces.rays import MeshIntersector


@dataclass(frozen=True, eq=False)
class PosedPerson:
    """A person's meshes, segments and anatomical keypoints in the world, with the rest-pose `parts` behind them."""

    person: Person
    body: Body
    parts: tuple[SkinnedMesh, ...]
    meshes: tuple[Mesh, ...]
    """One for each part."""
    frames: Frames
    keypoints: Points
    objects: tuple[Mesh, ...] = ()
    """What the person holds or walks with. It is drawn with them, but is labelled as the surroundings are."""

    @cached_property
    def intersector(self) -> MeshIntersector:
        """For casting rays at this person."""
        return MeshIntersector(self.meshes)


@lru_cache(maxsize=12)
def _dressed(avatar: Avatar) -> tuple[SkinnedMesh, ...]:
    return dress(load_body(avatar.body), avatar.shape, avatar.appearance)


def skeleton(person: Person) -> tuple[Frames, Points]:
    """The person's segments, and their anatomical keypoints."""
    body, shape = load_body(person.avatar.body), person.avatar.shape
    frames = forward_kinematics(person.pose, body.bones(shape.joints))
    return frames, frames.to_world(KEYPOINT_SEGMENTS, body.local_keypoints(shape))[0]


def pose_people(shot: Shot) -> tuple[PosedPerson, ...]:
    """Dress and pose everyone in the shot."""
    posed = []
    for person in shot.people:
        body, parts = load_body(person.avatar.body), _dressed(person.avatar)
        meshes = tuple(part.posed(body, person.avatar.shape, person.pose) for part in parts)
        posed.append(PosedPerson(person, body, parts, meshes, *skeleton(person)))
    return tuple(posed)


@lru_cache(maxsize=2)
def surroundings(where: Place) -> MeshIntersector:
    """For casting rays at a place."""
    return MeshIntersector(where.meshes)
