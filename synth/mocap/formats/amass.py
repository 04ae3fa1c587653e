"""AMASS: the joint rotations of an SMPL, SMPL-H or SMPL-X body, in NumPy's .npz."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from synth.config.tables import SIDES, table
from synth.geometry.arrays import Array, Points, dot, to_matrices
from synth.mocap.formats import LARGEST_COORDINATE, Format
from synth.mocap.recording import Recording
from synth.mocap.rig import animate, check_size
from synth.reporting.errors import SynthError
from synth.storage.files import digest

MAX_ARRAY_BYTES = 300 * 10**6
RATE_KEYS = "mocap_framerate", "mocap_frame_rate"
POSE_WIDTHS = 66, 72, 156, 165
"""The body's 22 joints alone, then SMPL's, SMPL-H's and SMPL-X's, which all start with those."""
SIZES = 0.75, 1.25
"""The range of a person's legs, as a share of the template's."""
_DAMAGE = zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, RuntimeError, ValueError, MemoryError


def _recognises(path: Path, head: bytes) -> bool:
    if not head.startswith(b"PK\x03\x04"):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return {"poses.npy", "trans.npy"} <= set(archive.namelist())
    except _DAMAGE:
        return b"trans.npy" in head or b"poses.npy" in head  # so that a truncated one is reported


def _arrays(path: Path) -> dict[str, Array]:
    """Only the arrays that are used. One that holds a pickle is refused, never loaded."""
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for name in "poses", "trans", "betas", *RATE_KEYS:
                if (member := f"{name}.npy") not in archive.namelist():
                    continue
                if archive.getinfo(member).file_size > MAX_ARRAY_BYTES:
                    raise SynthError(f"{path}: '{name}' is over {MAX_ARRAY_BYTES // 10**6} MB. Save it in parts.")
                with archive.open(member) as file:
                    arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
                if arrays[name].dtype.kind not in "fiu" or not (np.abs(arrays[name]) < LARGEST_COORDINATE).all():
                    raise SynthError(f"{path}: '{name}' holds something other than finite numbers. Save it again.")
    except (*_DAMAGE, OSError):
        raise SynthError(
            f"{path} is truncated or damaged, or holds Python objects where numbers belong. Copy or save it again."
        ) from None
    return arrays


def _size_from_steps(joints: Points, trans: Points, feet: list[int], rate: float) -> float:
    """The size at which the template's planted foot stays put as its pelvis travels. It is 1 without such steps."""
    lag = max(1, round(0.05 * rate))
    swing, travel = joints[lag:, feet] - joints[:-lag, feet], trans[lag:] - trans[:-lag]
    slower = np.linalg.norm(swing + travel[:, None], axis=2).argmin(1)
    swing = swing[np.arange(len(swing)), slower]
    steps = dot(swing, swing) > (0.4 * lag / rate) ** 2
    sizes = -dot(travel[steps], swing[steps]) / dot(swing[steps], swing[steps])
    plausible = sizes[(sizes > SIZES[0]) & (sizes < SIZES[1])]
    return float(np.median(plausible)) if len(plausible) > max(0.5 * rate, 0.6 * len(sizes)) else 1.0


def _read(path: Path) -> Recording:
    arrays = _arrays(path)
    poses, trans = arrays["poses"], arrays["trans"].astype(float)
    if poses.ndim < 2 or not len(poses) or poses[0].size not in POSE_WIDTHS or trans.shape != (len(poses), 3):
        raise SynthError(
            f"{path} has 'poses' of shape {poses.shape} and 'trans' of shape {trans.shape}. Each frame needs 3 values "
            f"in 'trans', and {', '.join(map(str, POSE_WIDTHS[:-1]))} or {POSE_WIDTHS[-1]} in 'poses'."
        )
    rates = [float(arrays[key].item()) for key in RATE_KEYS if key in arrays and arrays[key].size == 1]
    if not rates or rates[0] <= 0:
        raise SynthError(f"{path} states no frame rate. Save it with '{RATE_KEYS[0]}', in Hz.")
    template = table("rigs")["smpl"]
    names = list(template)
    check_size(path, len(poses), len(names))
    turns = poses.reshape(len(poses), -1, 3)
    moves = ((np.array(row["offset"]), to_matrices(turns[:, index])) for index, row in enumerate(template.values()))
    parents = [names.index(row["parent"]) if "parent" in row else -1 for row in template.values()]
    points, skeleton = animate(parents, moves, len(poses))
    points *= _size_from_steps(points, trans, [names.index(f"{side}_foot") for side in SIDES], rates[0])
    points += trans[:, None]
    betas = arrays.get("betas", np.zeros(0)).ravel()[:10]
    subject = [f"shape {digest(betas.round(4).tolist())[:8]}"] if betas.any() else []
    stated = {"POINT": {"UNITS": ["m"]}, "SUBJECTS": {"NAMES": subject}}
    return Recording(path, names, points, np.zeros(len(names)), rates[0], stated, skeleton=skeleton)


FORMAT = Format("AMASS", (".npz",), _recognises, _read)
