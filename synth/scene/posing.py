"""A shot as posed triangles. Pixels and labels both come from these, so they cannot disagree."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from synth.anatomy.skeleton import Frames, forward_kinematics
from synth.appearance.dressing import dress
from synth.appearance.facewear import facewear
from synth.appearance.markers import Markers, markers
from synth.appearance.objects import held_objects, worn_objects
from synth.appearance.posture import pull_on_cloth
from synth.appearance.rest_body import RestBody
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
def _dressed(avatar: Avatar) -> tuple[tuple[SkinnedMesh, ...], Markers | None]:
    rest_body, appearance = RestBody(load_body(avatar.body), avatar.shape), avatar.appearance
    parts = dress(rest_body, appearance)
    parts += tuple(facewear(rest_body, parts[0], appearance))
    return parts, markers(rest_body, parts, appearance)


def skeleton(person: Person) -> tuple[Frames, Points]:
    """The person's segments, and their anatomical keypoints."""
    body, shape = load_body(person.avatar.body), person.avatar.shape
    frames = forward_kinematics(person.pose, body.bones(shape.joints))
    return frames, frames.to_world(KEYPOINT_SEGMENTS, body.local_keypoints(shape))[0]


def pose_people(shot: Shot) -> tuple[PosedPerson, ...]:
    """Dress and pose everyone in the shot."""
    return tuple(map(_posed, shot.people))


def _posed(person: Person) -> PosedPerson:
    avatar, (frames, keypoints) = person.avatar, skeleton(person)
    body, (parts, marked) = load_body(avatar.body), _dressed(avatar)
    pull = pull_on_cloth(body, avatar.shape, person.past)
    meshes = tuple(part.posed(body, avatar.shape, person.pose, pull) for part in parts)
    objects = held_objects(avatar.appearance, frames, keypoints, body.stature(avatar.shape))
    objects += worn_objects(avatar.appearance, frames, parts, meshes)
    if marked:
        parts, meshes = (*parts, marked.part), (*meshes, marked.posed(meshes))
    return PosedPerson(person, body, parts, meshes, frames, keypoints, tuple(objects))


@lru_cache(maxsize=2)
def surroundings(where: Place) -> MeshIntersector:
    """For casting rays at a place."""
    return MeshIntersector(where.meshes)
