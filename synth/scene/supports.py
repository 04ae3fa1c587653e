"""What holds a person up besides the floor: steps, a treadmill, an exercise bicycle, a seat or a couch."""

from dataclasses import replace

import numpy as np

from synth.body import activity
from synth.body.activity import both
from synth.body.motion import Motion
from synth.geometry.arrays import Array, Points, axes_from, bounds, length, runs, unit
from synth.scene.furniture import Furniture, draw_furniture, with_finish, yaw
from synth.scene.presets import Surface
from synth.scene.solids import solid
from synth.surfaces.mesh import Mesh

TREAD = 0.27
SEAT_UNDER_HIPS = 0.1
"""From the hip centres down to what a person sits on, in metres."""
UNDER_LANDMARKS = 0.02
"""From the lowest bony landmark of someone who lies down to what they lie on, in metres."""
_STEP = Surface(finish="wood", colours=["b89870", "a0a0a0"])
_FRAME, _RUBBER = Surface(finish="paint", colours=["any"]), Surface(finish="paint", colours=["262628"])
_PADDING = Surface(finish="carpet", colours=["any"])
Random = np.random.Generator


def needs_support(motion: Motion, keypoints: Points) -> bool:
    """Would this person float or sit on air if they were set down on a bare floor?"""
    pedalling = activity.crank_centre(keypoints) is not None
    resting = activity.sittings(keypoints, motion.rate) or activity.lying_above_floor(keypoints, motion.rate)
    return bool((motion.support > 0).any() or pedalling or resting)


def supports(motion: Motion, keypoints: Points, frames: Array, scale: float, random: Random) -> list[Mesh]:
    """All that the motion rests on, for a clip of these `frames`, scaled about the origin as the person is."""
    if (crank := activity.crank_centre(keypoints)) is not None:
        meshes = _bicycle(motion, keypoints, crank, frames, random)
    else:
        meshes = _steps(motion, keypoints, random) + _stools(motion, keypoints, random)
        meshes += _couch(motion, keypoints, random)
    if (belt := activity.belt_velocity(motion, keypoints)) is not None:
        middle = motion.pose.position[motion.valid].mean(0) * (1, 1, 0)
        meshes += draw_furniture("treadmill", random).moved(activity.bearing(-belt), middle)
    return [replace(mesh, vertices=mesh.vertices * scale) for mesh in meshes]


def _steps(motion: Motion, keypoints: Points, random: Random) -> list[Mesh]:
    """One under each raised footfall."""
    meshes, seed = [], random.integers(2**32)
    heels, balls = both(keypoints, "heel"), both(keypoints, "mtp")
    for foot in range(2):
        for stance in runs(motion.support[:, foot] > 0):
            level, middle = motion.support[stance.start, foot], ((stance.start + stance.stop) // 2, foot)
            centre = (balls[middle] - 0.05 * unit(balls[middle] - heels[middle])) * (1, 1, 0)
            step = solid("box", np.array([0, 0, level / 2]), np.array([TREAD, 1.1, level]), _STEP.finish)
            step = with_finish(step, _STEP, np.random.default_rng(seed))
            meshes += Furniture("", "", (step,)).moved(activity.facing(motion.pose.angles[stance, 0]), centre)
    return meshes


def _stools(motion: Motion, keypoints: Points, random: Random) -> list[Mesh]:
    meshes: list[Mesh] = []
    placed: list[Points] = []
    for sitting in activity.sittings(keypoints, motion.rate):
        hips = np.median(motion.pose.position[sitting], axis=0)
        if all(length(hips - other) > 0.5 for other in placed):
            stool = draw_furniture("stool", random)
            to_height = 1, 1, (hips[2] - SEAT_UNDER_HIPS) / stool.bounds[1, 2]
            moved = stool.moved(activity.facing(motion.pose.angles[sitting, 0]), hips * (1, 1, 0))
            meshes += [replace(mesh, vertices=mesh.vertices * to_height) for mesh in moved]
            placed.append(hips)
    return meshes


def _couch(motion: Motion, keypoints: Points, random: Random) -> list[Mesh]:
    """Under the longest spell of lying above the floor."""
    spells = activity.lying_above_floor(keypoints, motion.rate)
    if not spells:
        return []
    body = np.median(keypoints[max(spells, key=lambda spell: spell.stop - spell.start)], axis=0)
    turn = activity.bearing((both(body[None], "shoulder") - both(body[None], "hip")).mean((0, 1)))
    low, high = bounds(body @ yaw(turn))
    couch = platform(np.array([low[:2] - 0.08, high[:2] + 0.08]), low[2] - UNDER_LANDMARKS, random)
    return Furniture("", "", couch).moved(turn, np.zeros(3))


def _bicycle(motion: Motion, keypoints: Points, crank: Points, frames: Array, random: Random) -> list[Mesh]:
    """Made to the rider's saddle, grip and crank. The surroundings do not move, so only a still has pedals."""
    turn = activity.facing(motion.pose.angles[motion.valid, 0])
    ahead, left, up = yaw(turn).T
    saddle = np.median(motion.pose.position[motion.valid], axis=0) - (SEAT_UNDER_HIPS + 0.03) * up
    grips = np.median(both(keypoints, "knuckle_2")[motion.valid], axis=0) - 0.035 * up
    if (grips @ ahead).min() < saddle @ ahead + 0.35:  # the hands are not on a handlebar
        grips = saddle + 0.7 * ahead + np.outer((0.22, -0.22), left)
    axle, head = crank - 0.045 * up, grips.mean(0) - 0.12 * up - 0.06 * ahead
    back, front = (axle * (1, 1, 0) + way * ahead + 0.025 * up for way in (-0.5, 0.7))
    frame = [(axle, saddle), (axle, head), (head, front), (head, grips.mean(0)), (back, front), (axle, back)]
    frame += [(foot - 0.28 * left, foot + 0.28 * left) for foot in (back, front)]
    wheel = front - 0.2 * ahead + 0.25 * up
    rubber = [(grips[0], grips[1], 0.03), (wheel - 0.02 * left, wheel + 0.02 * left, 0.42)]
    rubber.append((axle - 0.04 * left, axle + 0.04 * left, 0.22))
    for pedal in both(keypoints[frames], "mtp")[0] - 0.045 * up if len(frames) == 1 else ():
        side = np.sign((pedal - axle) @ left) * left
        elbow = pedal - ((pedal - axle) @ side - 0.06) * side
        rubber += [(axle + 0.06 * side, elbow, 0.03), (elbow, pedal + 0.05 * side, 0.035)]
    seat = Furniture("", "", (solid("ball", np.zeros(3), np.array([0.3, 0.18, 0.08]), "paint"),)).moved(turn, saddle)
    seed = random.integers(2**32)
    painted = [with_finish(_rod(*ends, 0.05), _FRAME, np.random.default_rng(seed)) for ends in frame]
    return painted + [with_finish(mesh, _RUBBER, random) for mesh in (*seat, *(_rod(*each) for each in rubber))]


def platform(corners: Array, height: float, random: Random) -> tuple[Mesh, ...]:
    """A seat or couch with its top at `height`, between the lowest and highest X and Y (2, 2), in metres.

    It is a block, or a slab on four legs.
    """
    size, middle = corners[1] - corners[0], corners.mean(0)
    depth = height if random.random() < 0.3 else 0.05
    surface = (_STEP, _FRAME, _PADDING)[random.integers(3)]
    top = solid("box", np.r_[middle, height - depth / 2], np.r_[size, depth], surface.finish)
    feet = middle + (size / 2 - 0.03) * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    legs = [_rod(np.r_[foot, 0], np.r_[foot, height - depth], 0.035) for foot in feet if depth < height]
    return with_finish(top, surface, random), *(with_finish(leg, _RUBBER, random) for leg in legs)


def _rod(start: Points, end: Points, diameter: float) -> Mesh:
    rod = solid("rod", np.zeros(3), np.array([diameter, diameter, length(end - start)]), "paint")
    return replace(rod, vertices=rod.vertices @ axes_from(end - start, np.array([1.0, 2, 3])).T + (start + end) / 2)
