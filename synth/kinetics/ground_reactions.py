"""Gives each plate's load to the foot that stands on it alone, if it agrees with the fitted body."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from synth.body.motion import Motion
from synth.config.tables import SIDES
from synth.geometry.arrays import Array, Points, dot, length, runs
from synth.kinetics.contacts import Contacts, Outline, Surface
from synth.mocap.events import CONTACT_NEWTONS
from synth.mocap.recording import ForcePlate

FIRM_NEWTONS = 100
"""Above this, noise no longer moves the centre of pressure."""
UNDER_THE_FOOT = 0.03
"""The farthest that a centre of pressure may be from the points of the fitted sole, in metres."""
MOST = 0.85
"""The share of frames in which a plate must agree with the body."""
SOME = 0.25
"""A foot that is alone on a plate for less of its stance only grazes an edge or another foot, and gets nothing."""
LEAST_LEAN = 0.025
"""In radians. A force whose direction varies less tells nothing of the plate's axes."""
BODY_WEIGHTS = 0.4, 6.0
"""The range of a person's larger loads, from standing with one foot on a plate to landing from a jump."""


@dataclass(frozen=True)
class _Load:
    """A plate's force (N) and its moment about the middle of the surface (N·m), in the world."""

    surface: Surface
    force: Points
    moment: Points

    @property
    def pressing(self) -> Array:
        return np.asarray(self.force @ self.surface.axes[:, 2])

    @property
    def centre(self) -> Points:
        """Of pressure."""
        pressing = np.where(np.abs(self.pressing) > 1, self.pressing, np.nan)
        return self.surface.centre + np.cross(self.surface.axes[:, 2], self.moment) / pressing[:, None]

    @property
    def reaction(self) -> Array:
        """(F, 3, 3) the force, its centre, and the moment about that."""
        centre = self.centre
        return np.stack([self.force, centre, self.moment - np.cross(centre - self.surface.centre, self.force)], 1)


def ground_reactions(
    plates: tuple[ForcePlate, ...], motion: Motion, others: Points, weight: float
) -> tuple[Array, list[str]]:
    """`Kinetics.reactions`, and a note on each plate that was stood on and gives none.

    `others` (F, M, 3) are other people's markers in the motion's world, and `weight` is roughly the person's, in N.
    """
    outline, frames = Outline(motion, others), len(motion.valid)
    reactions, claims, total = np.full((frames, 2, 3, 3), np.nan), np.zeros((frames, 2), int), np.zeros(frames)
    if not outline.known.any():
        return reactions, ["No forces: the markers do not place both feet."]
    notes = []
    for plate in plates:
        corners = plate.corners @ motion.source_to_world[:3, :3].T + motion.source_to_world[:3, 3]
        if not np.isfinite(corners).all() or (surface := Surface.of(corners)).axes[2, 2] < 0.5:
            notes.append(f"No forces from plate {plate.number}: its corners do not make a surface to stand on.")
            continue
        if np.isnan(plate.moment + plate.origin).all():
            notes.append(f"No forces from plate {plate.number}: the file lacks its ORIGIN.")
            continue
        contacts = outline.contacts(surface)
        load = _zeroed(_in_world(plate, motion.source_to_world, surface), contacts.empty)
        total += np.nan_to_num(load.pressing) * contacts.touches.any(1)
        claims += contacts.touches & (load.pressing > CONTACT_NEWTONS)[:, None]
        measured = _measured(load, contacts, outline)
        if isinstance(measured, str):
            notes.append(f"No forces from plate {plate.number}: {measured}.")
        else:
            rows, feet = np.nonzero(measured)
            reactions[rows, feet] = load.reaction[rows]
    reactions[claims > 1] = np.nan
    given = np.isfinite(reactions[..., 0, 0]).any(1)
    if given.any() and not BODY_WEIGHTS[0] < (share := np.percentile(total[given], 90) / weight) < BODY_WEIGHTS[1]:
        notes.append(f"No forces: the plates show {share:.2g} times the person's weight, so their scale is in doubt.")
        reactions[:] = np.nan
    return reactions, notes or ["No forces: no foot was found on a plate."] * (not given.any())


def _in_world(plate: ForcePlate, to_world: Array, surface: Surface) -> _Load:
    """Files misstate the moments' unit and the sign of ORIGIN, so the reading must put the load on the plate."""
    metres = abs(np.linalg.det(to_world[:3, :3])) ** (1 / 3)
    turn = to_world[:3, :3] / metres
    force, moment = plate.force @ turn.T, plate.moment @ turn.T * np.linalg.det(turn)
    stated = to_world[:3, :3] @ plate.origin
    depth = dot(stated, surface.axes[:, 2]) * surface.axes[:, 2]
    firm, loads = np.abs(force @ surface.axes[:, 2]) > FIRM_NEWTONS, []
    for unit, origin in product((metres, 0.001, 1.0), (stated, 2 * depth - stated)):
        loads.append(load := _Load(surface, force, unit * moment + np.cross(force, origin)))
        on_plate = surface.beyond(surface.local(load.centre[firm])) < 0
        moves = length(np.cross(unit * moment[firm], surface.axes[:, 2])) > 0.002 * length(force[firm])
        if firm.any() and (on_plate & moves).mean() > 0.5:
            return load
    return loads[0]


def _zeroed(load: _Load, empty: Array) -> _Load:
    """Without what the empty plate reads, and as the force on the foot where the file has the force on the plate."""
    empty = empty & np.isfinite(load.force + load.moment).all(1)
    force, moment = (each - (np.median(each[empty], 0) if empty.sum() > 4 else 0) for each in (load.force, load.moment))
    sign = -1 if np.nansum(force @ load.surface.axes[:, 2]) < 0 else 1
    return replace(load, force=sign * force, moment=sign * moment)


def _measured(load: _Load, contacts: Contacts, outline: Outline) -> Array | str:
    """(F, 2) when the load is one foot's whole reaction, or why it never is."""
    loaded, firm = load.pressing > CONTACT_NEWTONS, load.pressing > FIRM_NEWTONS
    if contacts.empty.any() and (np.abs(load.pressing[contacts.empty]) < FIRM_NEWTONS).mean() < MOST:
        return "it shows a load while nobody is on it, so its place or timing is in doubt"
    alone = contacts.alone & loaded[:, None]
    for foot in range(len(SIDES)):
        for stance in runs(contacts.touches[:, foot] & loaded):
            alone[stance, foot] &= alone[stance, foot].mean() > SOME
    if not (alone.any(1) & firm).any():
        if contacts.touches[firm].any():
            return "each foot is partly off it, or shares it"
        return "it shows no load under a foot" if contacts.alone.any() or firm.any() else np.zeros_like(alone)
    under = np.zeros_like(alone)
    for foot in range(len(SIDES)):
        rows = np.flatnonzero(alone[:, foot])
        under[rows, foot] = outline.distances(foot, rows, load.surface, load.centre[rows]) < UNDER_THE_FOOT
    if under[alone & firm[:, None]].mean() < MOST:
        return "its centre of pressure is not under the foot, so its corners, origin or timing are in doubt"
    if _leans_away(load, outline.motion, (under & contacts.only_support).any(1) & firm):
        return "its force leans away from the body, so the directions of its axes are in doubt"
    return under & (under.sum(1, keepdims=True) == 1)


def _leans_away(load: _Load, motion: Motion, frames: Array) -> bool:
    """On one foot, the force points near the pelvis as that moves. A reversed axis does the opposite."""
    if frames.sum() < 5:
        return False
    directions = (each[frames] @ load.surface.axes for each in (load.force, motion.pose.position - load.centre))
    force, body = (np.arctan2(each[:, :2], each[:, 2:]).T for each in directions)
    return any(
        min(one.std(), other.std()) > LEAST_LEAN and np.corrcoef(one, other)[0, 1] < -0.5
        for one, other in zip(force, body, strict=True)
    )
