"""Joint angles against OpenSim's, Vicon's and those of a BVH file: `python benchmarks/joint_angles.py`."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import data, python_with, recordings, show

import synth
from synth.anatomy.angles import TO_OPENSIM, opensim_angles
from synth.mocap.formats import read_recording

OPENSIM = """
import json, opensim
opensim.Logger.setLevelString("error")
tool = opensim.InverseKinematicsTool("ik_setup.xml")
tool.setOutputMotionFileName("theirs.mot")
tool.run()
def columns(table):
    found = {name: table.getDependentColumn(name).to_numpy().tolist() for name in table.getColumnLabels()}
    return found | {"time": list(table.getIndependentColumn())}
ours = columns(opensim.TimeSeriesTable("fits/opensim__run.mot"))
markers = opensim.MarkerData("fits/opensim__run.trc")
assert opensim.Storage("fits/opensim__run.mot").isInDegrees() and markers.getNumFrames() >= len(ours["time"])
model = opensim.Model("scaled.osim")
state, joints, bodies = model.initSystem(), {}, "femur tibia talus humerus ulna hand".split()
for row in range(0, len(ours["time"]), 5):
    for name in ours.keys() - {"time"}:
        scale = 1 if name in ("pelvis_tx", "pelvis_ty", "pelvis_tz") else 0.0174533
        model.getCoordinateSet().get(name).setValue(state, scale * ours[name][row], False)
    model.realizePosition(state)
    for joint, body in zip("hip knee ankle shoulder elbow wrist".split(), bodies):
        for side in "left", "right":
            position = model.getBodySet().get(f"{body}_{side[0]}").getPositionInGround(state)
            joints.setdefault(f"{side}_{joint}", []).append(position.to_numpy().tolist())
keypoints = columns(opensim.TimeSeriesTableVec3("fits/opensim__run.trc").flatten())
json.dump([ours, columns(opensim.TimeSeriesTable("theirs.mot")), keypoints, joints], open("loaded.json", "w"))
"""
VICON = {"Hip": ("hip_flexion", "hip_adduction", "hip_rotation"), "Knee": ("knee_angle",), "Ankle": ("ankle_angle",)}


def agreement(name: str, ours: np.ndarray, theirs: np.ndarray) -> dict[str, object]:
    both = np.isfinite(ours + theirs)
    difference = (ours - theirs)[both]
    correlation = np.corrcoef(ours[both], theirs[both])[0, 1]
    return {"": name, "mean difference": difference.mean(), "SD": difference.std(), "correlation": correlation}


def against_opensim(folder: Path) -> None:
    work = shutil.copytree(data() / "opensim", folder / "opensim", copy_function=shutil.copyfile)
    work.chmod(0o755)
    trial, static = recordings("opensim__run", "opensim__run_static")
    motion = synth.fit(trial, work / "fits", opensim=True, static=static)[trial.stem].motion
    subprocess.run([python_with("opensim", "opensim==4.6"), "-c", OPENSIM], cwd=work, check=True)
    ours, theirs, keypoints, joints = json.loads((work / "loaded.json").read_text())
    assert np.allclose(TO_OPENSIM @ motion.source_to_world[:3, :3], 0.001 * np.eye(3))
    times = np.array(theirs["time"]) - theirs["time"][0]
    show(
        "Our MOT file against OpenSim's inverse kinematics of the running trial, in degrees and metres",
        [
            agreement(name, np.interp(times, ours["time"], values), np.array(theirs[name]))
            for name, values in ours.items()
            if name != "time"
        ],
    )
    rows = np.searchsorted(keypoints["time"], ours["time"][::5])
    distances = {
        name: np.linalg.norm(np.c_[*(keypoints[f"{name}_{n}"] for n in "123")][rows] - 1000 * np.array(posed), axis=1)
        for name, posed in joints.items()
    }
    show(
        "OpenSim's model, posed by our MOT file, against our TRC file",
        [{"": name, "mean distance, mm": float(np.nanmean(values))} for name, values in distances.items()],
    )


def against_vicon() -> None:
    for path in recordings("zoo__child_HC002D_walk", "zoo__child_HC002D_turn", "c3dorg__cgm24_walk"):
        recording, motion = read_recording(path), synth.fit(path)[path.stem].motion
        ours, rows = opensim_angles(motion.pose.angles), []
        for joint, names in VICON.items():
            for side in "LR":
                stored = recording.points[motion.valid, recording.labels.index(f"{side}{joint}Angles")]
                columns = [f"{name}_{side.lower()}" for name in names]
                rows += [agreement(name, ours[name][motion.valid], stored[:, n]) for n, name in enumerate(columns)]
        show(f"Against the angles stored in {path.name}, in degrees", rows)


def against_bvh() -> None:
    paths = data() / "bvh/cmu_02_01_walk.bvh", *recordings("cmu__02_01_walk")
    rig, markers = (opensim_angles(synth.fit(path)[path.stem].motion.pose.angles) for path in paths)
    names = [name for name in rig if name.startswith(("hip_flexion", "knee", "ankle", "arm_flex", "elbow"))]
    show("One take as BVH against its markers, in degrees", [agreement(n, rig[n], markers[n]) for n in names])


if __name__ == "__main__":
    against_bvh()
    against_vicon()
    with tempfile.TemporaryDirectory() as scratch:
        against_opensim(Path(scratch))
