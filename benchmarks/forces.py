"""Real recordings with force plates: how much of their load is given to a foot, and where it lies under that foot."""

import numpy as np
from common import data, manifest, show

import synth
from synth.config.tables import SIDES
from synth.geometry.arrays import length, perpendicular, unit
from synth.kinetics.ground_reactions import FIRM_NEWTONS
from synth.kinetics.measure import GRAVITY, measure
from synth.mocap.formats import read_recording
from synth.reporting.errors import SynthError

if __name__ == "__main__":
    statics = {row["file"]: data() / "c3d" / row["static_trial"] for row in manifest() if row["static_trial"]}
    rows = []
    for path in sorted([*data().glob("c3d/*.c3d"), *data().glob("more/*.c3d")]):
        plates = read_recording(path).plates
        if not (loaded := sum(int((length(plate.force) > FIRM_NEWTONS).sum()) for plate in plates)):
            continue
        try:
            (fit,) = synth.fit(path, static=statics.get(path.name)).values()
        except SynthError:
            continue
        kinetics, notes = measure(path, 0, fit.motion, ["forces"])
        frames, feet = np.nonzero(length(kinetics.reactions[:, :, 0]) > FIRM_NEWTONS)
        rows.append(row := {"file": path.stem, "loaded frames": loaded, "given, %": 100 * len(frames) / loaded})
        if len(frames):
            force, centre, _ = kinetics.reactions[frames, feet].swapaxes(0, 1)
            heel, toe = (fit.motion.keypoints([f"{s}_{n}" for s in SIDES])[frames, feet] for n in ("heel", "mtp"))
            aside = length(perpendicular((centre - heel)[:, :2], unit((toe - heel)[:, :2])))
            row["from the foot's axis, mm"] = 1000 * float(np.median(aside))
            row["above the floor, mm"] = 1000 * float(np.median(centre[:, 2]))
            row["peak, body weights"] = float(force[:, 2].max() / GRAVITY / kinetics.mass)
        row["notes"] = " ".join(notes[:1])
    show(f"Loads above {FIRM_NEWTONS} N", rows)
