"""How well `synth label` aligns rendered and real video, and which distortion of `four_cameras` is right.

footage.py [rendered] [real] [distortion]
"""

import json
import sys
import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from common import data, show
from scipy.ndimage import gaussian_filter, map_coordinates

import synth
from synth.calibration.reading import read_calibration
from synth.dataset.layout import Dataset
from synth.evaluation.marker_alignment import LIMBS
from synth.geometry.arrays import Array, length, unit
from synth.geometry.camera import Camera
from synth.mocap.formats import read_recording
from synth.mocap.simulation import write_c3d
from synth.vision.files import to_camera_size, video_frames

WALK, VIDEO_RATE = "c3d/cmu__02_01_walk.c3d", 30
LATE, RECORDING_RATE = 0.137, 100
"""The recording that labels the video starts so many seconds into the one that was rendered, at this rate."""
SCALES = np.arange(-1, 3.01, 0.125)
"""Multiples of the Qualisys file's distortion coefficients. Pose2Sim's TOML has 1/64."""


def rendered(folder: Path) -> None:
    """The labels of a rendered walk, against those that `label` makes from its videos and a resampled recording."""
    recording = read_recording(data() / WALK)
    times = LATE + np.arange(int((len(recording.points) / recording.rate - LATE) * RECORDING_RATE) - 1) / RECORDING_RATE
    own = np.arange(len(recording.points)) / recording.rate
    points = np.apply_along_axis(lambda track: np.interp(times, own, track), 0, recording.points)
    write_c3d(folder / "late.c3d", recording.labels, points, RECORDING_RATE, "mm")
    middle, entries = np.nanmean(recording.points, (0, 1)) / 1000, []
    for name, place in ("side", (0.5, -4.2, 0.3)), ("oblique", (-3.5, 3, 0.8)):
        ahead = unit((np.nanmean(points[-1], 0) - np.nanmean(points[0], 0)) * (1, 1, 0))
        eye = middle + place @ np.array([ahead, np.cross([0, 0, 1], ahead), [0, 0, 1]])
        camera = Camera.aimed(name, (640, 480), eye, middle, 600)
        entries.append({key: getattr(camera, key).tolist() for key in "KRt"})
        entries[-1] |= {"name": name, "size": [640, 480], "distortion": [-0.15, 0.05, 0.001, -0.001, 0]}
    (calibration := folder / "calibration.json").write_text(json.dumps(entries))
    settings = {"scene": "gait-lab", "sequence": True, "video": True, "frame_rate": VIDEO_RATE, "quality": "draft"}
    source = Dataset(synth.generate(data() / WALK, folder / "made", 1, calibration=calibration, count=120, **settings))
    truth = {
        (image["camera"]["name"], image["frame_index"]): (image, people[0]) for image, people in source.read("train")
    }
    videos = [folder / f"{entry['name']}.mp4" for entry in entries]
    for video in videos:
        video.write_bytes((source.root / f"videos/train/{truth[video.stem, 0][0]['sequence_id']:06d}.mp4").read())
    offset, rows = truth["side", 0][0]["time"] - LATE, []
    cases = {"nothing": {"offset": offset}, "the offset": {}, "the offset and the pose": {"find_pose": True}}
    for case, options in cases.items():
        made = Dataset(synth.label(videos, folder / "late.c3d", calibration, folder / case, frame_rate=10, **options))
        for video in made.description["real_video"]:
            pairs = [
                [each["keypoints"] for each in (people[0], truth[video["camera"], image["video_frame"]][1])]
                for image, people in made.read("train")
                if image["camera"]["name"] == video["camera"]
            ]
            ours, theirs = np.reshape(pairs, (len(pairs), 2, -1, 3))[:, :, LIMBS].swapaxes(0, 1)
            both = (ours[..., 2] > 0) & (theirs[..., 2] > 0)
            rows.append({"found": case, "camera": video["camera"], "px": length((ours - theirs)[both][:, :2]).mean()})
            rows[-1] |= {"offset's error, ms": 1000 * (video["offset"] - offset)}
            rows[-1] |= {"stated ±, ms": 1000 * (video["offset_error"] or 0)}
            rows[-1] |= {"same visibility, %": 100 * (ours == theirs)[both][:, 2].mean()}
    show(f"Limb joints of rendered video, 640×480 at {VIDEO_RATE} Hz", rows)


def real(folder: Path) -> None:
    rows = []
    for clip in (data() / "lab" / name for name in ("walk", "sit_to_stand")):
        made = synth.label(clip / "video.mp4", clip / "joints.csv", clip / "camera.json", folder / clip.name)
        (video,) = Dataset(made).description["real_video"]
        rows.append({"clip": clip.name} | {key: video[key] for key in ("offset", "offset_error", "margin", "error_mm")})
    show("Real video", rows)


def long_edges(picture: Array) -> list[Array]:
    """Points, to a fraction of a pixel, along each clean edge of over 400 px, found without the lens."""
    smooth, edges, taken = gaussian_filter(picture, 1.2), [], []
    found = cv2.HoughLinesP(cv2.Canny(smooth.astype(np.uint8), 25, 60), 2, np.pi / 720, 250, None, 400, 30)
    for ends in sorted(found.reshape(-1, 2, 2).astype(float), key=lambda each: -length(each[1] - each[0])):
        line, along = np.linspace(*ends, 150), unit(ends[1] - ends[0])
        normal, steps, position = along[::-1] * (1, -1), np.arange(-4, 4.01, 0.1), np.linspace(-1, 1, 150)
        slopes = np.gradient(
            map_coordinates(smooth, (line[:, None] + steps[:, None] * normal).T[::-1], order=1), axis=0
        )
        slopes = gaussian_filter(slopes, (5, 0))
        across = steps[(slopes * np.sign(slopes[30:50].sum())).argmax(0)]
        near = np.ones(150, bool)
        for limit in 2, 1, 0.6:
            near = np.abs(across - np.polyval(np.polyfit(position[near], across[near], 2), position)) < limit
            if near.mean() < 0.8:
                break
        else:
            inside = (ends > 15).all() and (ends < np.array(picture.shape[::-1]) - 15).all()
            if inside and all(length(line[75] - other).min() > 6 for other in taken):
                taken.append(line)
                edges.append((line + across[:, None] * normal)[near])
    return edges


def distortion(_: Path) -> None:
    """A room's straight edges are straight again once the right distortion is taken out."""
    lab, rows, everything = data() / "lab/four_cameras", [], []
    for camera in (each.camera for each in read_calibration(lab / "Calib.qca.txt")):
        frames = islice(video_frames(lab / f"{camera.name}.mp4"), 0, None, 12)
        sized = (to_camera_size(frame, (camera.width, camera.height), camera.name) for frame in frames)
        bends = []
        for edge in long_edges(np.median([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in sized], 0)):
            lines = (
                cv2.undistortImagePoints(edge, camera.K, scale * camera.distortion)[:, 0] for scale in (1 / 64, *SCALES)
            )
            bends.append([np.linalg.svd(line - line.mean(0))[1][1] / np.sqrt(len(line)) for line in lines])
        everything += bends
        rows.append(_straightness(camera.name, bends))
    show("Mean RMS distance of edges from a straight line, px", [*rows, _straightness("all", everything)])


def _straightness(name: str, bends: list[list[float]]) -> dict[str, object]:
    toml, scaled = np.array(bends)[:, 0], np.array(bends)[:, 1:]
    qualisys = scaled[:, SCALES == 1][:, 0]
    row = {"camera": name, "edges": len(bends), "straighter with .qca.txt": int((qualisys < toml).sum())}
    row |= {".qca.txt": qualisys.mean(), "TOML": toml.mean(), "best multiple": SCALES[scaled.mean(0).argmin()]}
    resampled = np.random.default_rng(0).choice(scaled, (2000, len(scaled))).mean(1)
    return row | {"95% interval": "{:.2f} to {:.2f}".format(*np.percentile(SCALES[resampled.argmin(1)], [2.5, 97.5]))}


if __name__ == "__main__":
    for part in sys.argv[1:] or ("rendered", "real", "distortion"):
        with tempfile.TemporaryDirectory() as scratch:
            {"rendered": rendered, "real": real, "distortion": distortion}[part](Path(scratch))
