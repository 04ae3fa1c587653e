"""Who is in a clip, and where: the main person, those who were recorded with them, and bystanders."""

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
from synth.scene.furniture import yaw
from synth.scene.people import ANYONE, People
from synth.scene.settings import RenderSettings
from synth.scene.shot import Avatar, Person
from synth.scene.supports import needs_support

PERSONAL_SPACE = 0.42
"""Between two people's skeletons, in metres: enough for both bodies and baggy clothes."""
NEAREST_BYSTANDER = 1.2
"""To a camera, in metres."""
ATTEMPTS = 60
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

    def points(self, frames: Array | None = None) -> Points:
        """Keypoints (N, 3) through its own frames, or the given ones."""
        chosen = spread(self.frames if frames is None else frames, 40)
        return (self.scale * self.trial.keypoints[chosen] @ yaw(self.turn).T + self.shift).reshape(-1, 3)

    def skeleton(self) -> Points:
        """Points all along the limbs and trunk."""
        joints = self.points().reshape(-1, len(KEYPOINT), 3)[:, np.array(ANATOMICAL.edges)]
        return np.concatenate([self.points(), np.linspace(joints[:, :, 0], joints[:, :, 1], 5)[1:-1].reshape(-1, 3)])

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
    settings: RenderSettings, clip: Clip, placements: list[PlacedMotion], cameras: list[Camera], random: Random
) -> list[PlacedMotion]:
    """People from any trial of the split, set down so that they overlap the first in the picture."""
    if needs_support(clip.trial.motion, clip.trial.keypoints):  # they might stand in its steps or bicycle
        return []
    centre = placements[0].points().mean(0) * (1, 1, 0)
    ahead = unit((centre - cameras[0].eye) * (1, 1, 0))
    wanted = random.integers(min(settings.group_size), max(settings.group_size) + 1)
    everyone = list(placements)
    for attempt in range(ATTEMPTS):
        if len(everyone) >= wanted or clip.stranger is None:
            break
        trial, frame = clip.stranger(random.random())
        placement = PlacedMotion(
            trial, np.array([frame]), draw_scale(settings, trial, random), random.uniform(0, 2 * np.pi)
        )
        offset = random.uniform(-1.2, 2.2) * ahead + random.normal(0, 0.55) * np.cross(ahead, [0, 0, 1])
        spot = centre + offset * (1 + 2 * attempt / ATTEMPTS)
        placement = replace(placement, shift=spot - placement.points().mean(0) * (1, 1, 0))
        to_camera = min(length(placement.points() - camera.eye).min() for camera in cameras)
        if (
            to_camera > NEAREST_BYSTANDER
            and _apart(placement, everyone)
            and not needs_support(trial.motion, trial.keypoints)
        ):
            everyone.append(placement)
    return everyone[len(placements) :]


def _apart(placement: PlacedMotion, others: list[PlacedMotion]) -> bool:
    own = placement.skeleton()
    return all(
        cdist(own, other.skeleton()).min() > PERSONAL_SPACE * max(placement.scale, other.scale, 1) for other in others
    )
