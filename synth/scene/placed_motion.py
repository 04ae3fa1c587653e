"""Who is in a clip, and where: the main person, those who were recorded with them, and bystanders."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from synth.anatomy.keypoints import ANATOMICAL, KEYPOINT
from synth.anatomy.skeleton import MOVED_BY, SEGMENT, Pose, forward_kinematics
from synth.appearance.posture import past_frames
from synth.body import activity, growth
from synth.body.contact import BodySurface
from synth.body.library import load_body
from synth.body.model import KEYPOINT_SEGMENTS
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, length, spread, to_matrices, to_vectors, unit
from synth.geometry.camera import Camera
from synth.scene.clip import Clip, FittedTrial
from synth.scene.furniture import Furniture, yaw
from synth.scene.people import ANYONE, People
from synth.scene.settings import RenderSettings
from synth.scene.shot import Avatar, Person
from synth.surfaces.mesh import Mesh

PERSONAL_SPACE = 0.42
"""Between two people's skeletons, in metres: enough for both bodies and baggy clothes."""
NEAREST_BYSTANDER = 1.2
"""To a camera, in metres."""
STRANGERS_TRIED, SPOTS_TRIED = 12, 16
_TRUNK = [KEYPOINT[name] for name in ("pelvis", "thoracic", "cervical", "atlas")]
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class PlacedMotion:
    """Frames of a trial, scaled about the origin, turned about the vertical (radians) and moved (metres)."""

    trial: FittedTrial
    frames: Array
    scale: float = 1.0
    turn: float = 0.0
    shift: Points | float = 0.0
    avatar: Avatar | None = None
    """Who it shows, if the pose was made for one body."""
    furniture: tuple[Mesh, ...] = ()
    """The seat or couch of such a pose, before it is turned and moved."""

    def points(self, frames: Array | None = None) -> Points:
        """Keypoints (N, 3) through its own frames, or the given ones."""
        chosen = spread(self.frames if frames is None else frames, 40)
        return (self.scale * self.trial.keypoints[chosen] @ yaw(self.turn).T + self.shift).reshape(-1, 3)

    def placed_furniture(self) -> list[Mesh]:
        """The seat or couch, where the person is."""
        return Furniture("", "", self.furniture).moved(self.turn, np.zeros(3) + self.shift)

    def skeleton(self) -> Points:
        """Points all along the limbs and trunk, and the corners of any seat."""
        joints = self.points().reshape(-1, len(KEYPOINT), 3)[:, np.array(ANATOMICAL.edges)]
        along = np.linspace(joints[:, :, 0], joints[:, :, 1], 5)[1:-1].reshape(-1, 3)
        return np.concatenate([self.points(), along, *(mesh.vertices for mesh in self.placed_furniture())])

    def person(self, avatar: Avatar, step: int, track: int) -> Person:
        """The avatar in the pose of frame number `step` of its frames."""
        frame, motion = int(self.frames[step]), self.trial.motion
        pose = motion.pose[past_frames(frame, motion.rate, motion.valid)]
        if self.turn:
            turned = Rotation.from_rotvec([0, 0, self.turn]) * Rotation.from_rotvec(pose.angles[:, 0])
            pose.angles[:, 0] = turned.as_rotvec()
        pose = Pose(pose.angles, self.scale * pose.position @ yaw(self.turn).T + self.shift)
        source = {"subject": self.trial.subject, "trial": self.trial.id, "frame": frame, **self.trial.changes}
        since = self.frames[step - 1] if step else frame - 1  # a sequence may skip frames
        events = tuple((name, origin) for at, name, origin in motion.events if since < at <= frame)
        person = Person(avatar, pose[-1:], motion.measured[frame], source, track, events, pose)
        return _on_a_walker(person) if avatar.appearance.gear.aid == "walker" else person


def _on_a_walker(person: Person) -> Person:
    """The person with both arms held ahead, where a walker's grips are. No marker informs those arms."""
    angles, arms = person.pose.angles.copy(), MOVED_BY[:, [SEGMENT[f"{side}_clavicle"] for side in SIDES]].any(1)
    angles[0, arms] = 0
    thorax = forward_kinematics(person.pose, np.zeros((len(SEGMENT), 3))).axes[0, SEGMENT["thorax"]]
    heading = yaw(activity.facing(angles[0, 0]))
    for side, sign in SIDES.items():
        upper_arm = heading @ to_matrices(np.radians([13.0 * sign, -10, 0]))
        angles[0, SEGMENT[f"{side}_upper_arm"]] = to_vectors(thorax.T @ upper_arm)
        angles[0, [SEGMENT[f"{side}_forearm"], SEGMENT[f"{side}_hand"]], 1] = np.radians([-32, 30])
    measured, source = person.measured & ~arms[KEYPOINT_SEGMENTS], person.source | {"varied": "walker"}
    return replace(person, pose=Pose(angles, person.pose.position), measured=measured, source=source)


def draw_scale(settings: RenderSettings, trial: FittedTrial, random: Random) -> float:
    """The factor that brings a trial to the job's statures or ages. Scaled about the floor, feet do not slide."""
    recorded = load_body(trial.motion.body).stature(trial.motion.shape)
    if settings.stature:
        return growth.leg_scale(recorded, random.uniform(*settings.people.statures(settings.stature)))
    ages = settings.people.age
    return growth.leg_scale(recorded, growth.draw_stature(ages, recorded, random)) if ages else 1.0


def out_of_the_floor(placement: PlacedMotion, avatar: Avatar) -> PlacedMotion:
    """A still's placement, raised if the avatar sits or lies on the floor and is too broad for the recorded pose."""
    if placement.points()[_TRUNK, 2].min() > 0.3 * placement.scale:
        return placement
    surface = BodySurface(load_body(avatar.body), avatar.shape)
    depth = max(-surface.posed(placement.person(avatar, 0, 0).pose)[:, 2].min(), 0)
    return replace(placement, shift=placement.shift + np.array([0, 0, depth]))


def companions(clip: Clip, lead: PlacedMotion, people: People = ANYONE) -> list[PlacedMotion]:
    """The others in the same file, where they really were, unless they would touch or are too old or young."""
    placements = [lead]
    for partner in clip.partners:
        stature = growth.scaled_stature(load_body(partner.motion.body).stature(partner.motion.shape), lead.scale)
        if partner.motion.valid[clip.frames].all() and people.could_be(stature):
            placement = PlacedMotion(partner, clip.frames, lead.scale)
            moments = (
                [replace(each, frames=frame[None]) for each in (placement, *placements)]
                for frame in spread(clip.frames, 200)
            )
            if all(_apart(first, others) for first, *others in moments):
                placements.append(placement)
    return placements[1:]


def bystanders(
    group_size: tuple[int, int],
    stranger: Callable[[], PlacedMotion | None],
    placements: list[PlacedMotion],
    cameras: list[Camera],
    random: Random,
) -> list[PlacedMotion]:
    """People whom `stranger` draws, set down so that they overlap the first in the picture."""
    centre = placements[0].points().mean(0) * (1, 1, 0)
    ahead = unit((centre - cameras[0].eye) * (1, 1, 0))
    wanted, everyone = random.integers(min(group_size), max(group_size) + 1), list(placements)
    for _ in range(STRANGERS_TRIED + wanted):
        if len(everyone) >= wanted:
            break
        if (drawn := stranger()) is None:
            continue
        for reach in np.linspace(1, 3, SPOTS_TRIED):
            offset = random.uniform(-1, 2) * ahead + random.normal(0, 0.5) * np.cross(ahead, [0, 0, 1])
            turned = replace(drawn, turn=random.uniform(0, 2 * np.pi))
            placement = replace(turned, shift=centre + reach * offset - turned.points().mean(0) * (1, 1, 0))
            to_camera = min(length(placement.points() - camera.eye).min() for camera in cameras)
            if to_camera > NEAREST_BYSTANDER and _apart(placement, everyone):
                everyone.append(placement)
                break
    return everyone[len(placements) :]


def _apart(placement: PlacedMotion, others: list[PlacedMotion]) -> bool:
    own = placement.skeleton()
    return all(
        cdist(own, other.skeleton()).min() > PERSONAL_SPACE * max(placement.scale, other.scale, 1) for other in others
    )
