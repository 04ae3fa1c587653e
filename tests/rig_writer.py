"""Saves a fitted motion as BVH or AMASS, under the names and axes of several programs."""

import numpy as np
from scipy.spatial.transform import Rotation

from synth.anatomy.skeleton import PARENTS, SEGMENT, SEGMENTS, forward_kinematics
from synth.body.library import load_body

Y_UP = np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]])
PARTS = [
    "pelvis",
    "abdomen",
    "thorax",
    "neck",
    "head",
    "clavicle",
    "upper_arm",
    "forearm",
    "radius",
    "hand",
    "thigh",
    "shank",
    "foot",
    "toes",
]
NAMES = {
    "mixamo": (
        "mixamorig:{Side}{}",
        "Hips Spine Spine1 Neck Head Shoulder Arm ForeArm ForeArmRoll Hand UpLeg Leg Foot ToeBase",
    ),
    "unreal": (
        "{}_{s}",
        "pelvis spine_01 spine_02 neck head clavicle upperarm lowerarm lowerarm_twist hand thigh calf foot ball",
    ),
    "biped": (
        "Bip01 {S} {}",
        "Pelvis Spine Spine1 Neck Head Clavicle UpperArm Forearm ForeTwist Hand Thigh Calf Foot Toe0",
    ),
    "rigify": (
        "DEF-{}.{S}",
        "hips spine chest neck head shoulder upper_arm forearm forearm.001 hand thigh shin foot toe",
    ),
    "xsens": ("{Side}{}", "Hips Chest Chest2 Neck Head Collar Shoulder Elbow Twist Wrist Hip Knee Ankle Toe"),
    "acclaim": (
        "{s}{}",
        "root lowerback thorax lowerneck head clavicle humerus radius wrist hand femur tibia foot toes",
    ),
    "vrm": (
        "J_Bip_{S}_{}",
        "Hips Spine Chest Neck Head Shoulder UpperArm LowerArm Roll Hand UpperLeg LowerLeg Foot ToeBase",
    ),
    "nameless": ("{S}{}", " ".join(f"Bone{number}" for number in range(14))),
}


def joint_names(rig):
    pattern, words = NAMES[rig]
    own = dict(zip(PARTS, words.split(), strict=True))
    for segment in SEGMENTS:
        side, _, part = segment.partition("_")
        yield pattern.format(own[part], Side=side.title(), S=side[0].upper(), s=side[0]) if part else own[segment]


def _frames(motion):
    bones = load_body(motion.body).bones(motion.shape.joints)
    return forward_kinematics(motion.pose, bones), bones


def bvh(motion, rig="mixamo", world=Y_UP, scale=100, order="ZXY", bone_axes=None):
    """`bone_axes` (segments, 3, 3) turns each bone's own axes, which leaves a rest pose that is no pose."""
    (frames, bones), names = _frames(motion), list(joint_names(rig))
    turns = np.tile(world.T, (len(SEGMENTS), 1, 1)) if bone_axes is None else bone_axes
    axes = world @ frames.axes @ turns
    lines, columns = ["HIERARCHY"], [scale * frames.joints[:, 0] @ world.T]

    def write(joint):
        parent = PARENTS[joint]
        local = axes[:, joint] if parent < 0 else axes[:, parent].swapaxes(1, 2) @ axes[:, joint]
        columns.append(Rotation.from_matrix(local).as_euler(order, degrees=True, suppress_warnings=True))
        channels = ["Xposition", "Yposition", "Zposition"] * (joint == 0) + [f"{axis}rotation" for axis in order]
        offset = " ".join(f"{value:.6f}" for value in scale * bones[joint] @ turns[parent])
        lines.extend([f"{'JOINT' if joint else 'ROOT'} {names[joint]}", "{", f"OFFSET {offset}"])
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        for child in np.flatnonzero(joint == PARENTS).tolist():
            write(child)
        lines.extend(["}"] if joint in PARENTS else ["End Site", "{", "OFFSET 0 0 0", "}", "}"])

    write(0)
    lines += ["MOTION", f"Frames: {len(axes)}", f"Frame Time: {1 / motion.rate:.6f}"]
    return "\n".join(lines + [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns)]) + "\n"


def amass(motion, width=156):
    """The arrays of an AMASS file: a world with Z up, and rotations from a T-pose with Y up."""
    frames, _ = _frames(motion)
    smpl = "pelvis *thigh abdomen *shank abdomen *foot thorax *toes neck *clavicle head *upper_arm *forearm *hand"
    names = [name for word in smpl.split() for name in dict.fromkeys(word.replace("*", s) for s in ("left_", "right_"))]
    parents = [0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
    lowered = [[(-90 if "left" in name else 90) * (index >= 16), 0, 0] for index, name in enumerate(names)]
    axes = frames.axes[:, [SEGMENT[name] for name in names]] @ Rotation.from_rotvec(lowered, True).as_matrix() @ Y_UP.T
    local = np.concatenate([axes[:, :1], axes[:, parents].swapaxes(2, 3) @ axes[:, 1:]], 1)
    poses = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(len(axes), -1)
    return {
        "poses": np.pad(poses, ((0, 0), (0, width - 66))),
        "trans": motion.pose.position + 0.09 * frames.axes[:, 0, :, 2],
        "betas": np.linspace(-1, 1, 16),
        "gender": np.array(b"female"),
        "mocap_frame_rate" if width == 165 else "mocap_framerate": motion.rate,
    }
