import json
import os
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import synth
from synth.calibration.floor import AXES, find_floor
from synth.calibration.reading import read_calibration
from synth.geometry.camera import Camera
from synth.pipeline.job import Job, load_job
from synth.scene.camera_placement import calibrated_camera
from synth.scene.common_view import into_view, place_in_view, why_move
from synth.scene.settings import RenderSettings

TARGET = np.array([0.3, -0.2, 0.9])
EYES = np.array([[3.0, 1, 1.6], [-1, 3.5, 2], [-2.5, -2.5, 1.2]])
CAMERA = replace(
    Camera.aimed("left", (1280, 720), EYES[0], TARGET, 900, 0.1), distortion=np.array([-0.1, 0.03, 1e-3, -2e-3, 0])
)
POINTS = TARGET + np.random.default_rng(0).uniform(-0.8, 0.8, (40, 3))
RVEC = cv2.Rodrigues(CAMERA.R)[0]
PIXELS = cv2.projectPoints(POINTS, RVEC, CAMERA.t, CAMERA.K, CAMERA.distortion)[0][:, 0]


def toml(path, camera=CAMERA, scale=1, extra=""):
    path.write_text(
        f'[cam_0]\nname = "{camera.name}"\nsize = [ 1280.0, 720.0,]\nmatrix = {camera.K.tolist()}\n'
        f"distortions = {camera.distortion[:4].tolist()}\nrotation = {cv2.Rodrigues(camera.R)[0].ravel().tolist()}\n"
        f"translation = {(scale * camera.t).tolist()}\n{extra}\n[metadata]\nadjusted = false\nerror = 0.0\n"
    )
    return path


def opencv(path, **values):
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in values.items():
        file.write(key, value)
    file.release()
    return path


def opencap(folder, protocol):
    arrays = {"intrinsicMat": CAMERA.K, "distortion": CAMERA.distortion[None], "imageSize": np.array([[720.0], [1280]])}
    arrays |= {"rotation": np.asfortranarray(CAMERA.R), "translation": 1000 * CAMERA.t[:, None]}
    (path := folder / "Videos/left/cameraIntrinsicsExtrinsics.pickle").parent.mkdir(parents=True)
    path.write_bytes(pickle.dumps(arrays | {"rotation_EulerAngles": RVEC}, protocol))
    return folder


def qualisys(path):
    """Its cameras look along -Z with Y up, and this one's picture starts 16 px into the sensor."""
    ahead, (fx, fy, cx, cy) = (
        (TARGET - EYES[0]) / np.linalg.norm(TARGET - EYES[0]),
        64 * np.array([900, 900, 655.5, 359.5]),
    )
    rows = np.array([CAMERA.R[0], np.cross(-ahead, CAMERA.R[0]), -ahead])
    turn = " ".join(f'r{row + 1}{column + 1}="{value}"' for (row, column), value in np.ndenumerate(rows))
    body = (
        f'<fov_video left="16" top="0" right="1295" bottom="719"/><transform x="3000" y="1000" z="1600" {turn}/>'
        f'<intrinsic focalLengthU="{fx}" focalLengthV="{fy}" centerPointU="{cx}" centerPointV="{cy}" '
        'radialDistortion1="-0.1" radialDistortion2="0.03" radialDistortion3="0" tangentalDistortion1="0.001" '
        'tangentalDistortion2="-0.002"/>'
    )
    path.write_text(
        f'<calibration><cameras><camera active="1" serial="1" model="Oqus 700+">{body}</camera>'
        f'<camera active="1" serial="left" model="Miqus Video">{body}</camera></cameras></calibration>'
    )
    return path


def easymocap(folder):
    opencv(folder / "extri.yml", R_left=RVEC, T_left=CAMERA.t)
    path = opencv(folder / "intri.yml", K_left=CAMERA.K, dist_left=CAMERA.distortion, W_left=1280, H_left=720)
    path.write_text(path.read_text() + 'names:\n  - "left"\n')
    return folder


LENS = {
    "camera_matrix": CAMERA.K,
    "distortion_coefficients": CAMERA.distortion,
    "image_width": 1280,
    "image_height": 720,
}
FILES = {
    "easymocap": easymocap,
    "pose2sim": lambda folder: toml(folder / "Calib.toml"),
    "anipose, in mm": lambda folder: toml(folder / "calibration.toml", scale=1000),
    "qualisys": lambda folder: qualisys(folder / "lab.qca.txt"),
    "opencv, vector": lambda folder: opencv(folder / "left.yml", **LENS, rvec=RVEC, tvec=CAMERA.t),
    "opencv, folder": lambda folder: opencv(folder / "left.yaml", **LENS, R=CAMERA.R, T=100 * CAMERA.t).parent,
    **{f"opencap {n}": lambda folder, n=n: opencap(folder, n) for n in (2, 4, 5)},
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_projects_as_opencv_does(tmp_path, kind):
    (found,) = read_calibration(FILES[kind](tmp_path))
    assert (found.camera.name, found.camera.width, found.camera.height, found.posed) == ("left", 1280, 720, True)
    assert found.camera.project(POINTS)[0] == pytest.approx(PIXELS, abs=1e-6)


@pytest.mark.parametrize("kind", ["pose2sim", "qualisys", "opencv, vector"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tmp_path, kind, encoding):
    path = FILES[kind](tmp_path)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert read_calibration(path)[0].camera.project(POINTS)[0] == pytest.approx(PIXELS, abs=1e-6)


def test_vicons_polynomial_takes_our_pixels_back_to_the_pinhole(tmp_path):
    quaternion, (k1, k2) = " ".join(map(str, Rotation.from_matrix(CAMERA.R).as_quat())), (1.5e-7, -4e-14)
    frame = (
        f'<KeyFrames><KeyFrame FOCAL_LENGTH="900" PRINCIPAL_POINT="639.5 359.5" ORIENTATION="{quaternion}" '
        f'POSITION="3000 1000 1600" VICON_RADIAL2="Vicon3Parameter 642 357 {k1} {k2} 0"/></KeyFrames>'
    )
    (path := tmp_path / "trial.xcp").write_text(
        f'<Cameras><Camera DEVICEID="7" TYPE="Vero" SENSOR_SIZE="1280 720">{frame}</Camera><Camera DEVICEID="8"/>'
        f'<Camera DEVICEID="9" TYPE="Vue_VIDEO" SENSOR_SIZE="1280 720">{frame}</Camera></Cameras>'
    )
    (found,) = read_calibration(path)
    offsets = found.camera.project(POINTS)[0] - (642, 357)
    squared = (offsets**2).sum(1, keepdims=True)
    pinhole = cv2.projectPoints(POINTS, RVEC, CAMERA.t, CAMERA.K, None)[0][:, 0]
    assert found.camera.name == "9"
    assert (642, 357) + offsets * (1 + k1 * squared + k2 * squared**2) == pytest.approx(pinhole, abs=0.1)


def test_a_fisheye_lens_projects_as_opencvs_fisheye_model_does(tmp_path):
    (found,) = read_calibration(toml(tmp_path / "c.toml", extra="fisheye = true"))
    expected = cv2.fisheye.projectPoints(POINTS[None], RVEC, CAMERA.t, CAMERA.K, CAMERA.distortion[:4])[0][0]
    assert found.camera.project(POINTS)[0] == pytest.approx(expected, abs=0.2)


def test_the_qualisys_and_toml_files_of_one_lab_agree_but_for_the_distortion(data):
    files = (read_calibration(data / "lab/four_cameras" / name) for name in ("Calib.qca.txt", "Calib.toml"))
    for ours, theirs in zip(*files, strict=True):
        for key in "KRt":
            assert getattr(ours.camera, key) == pytest.approx(getattr(theirs.camera, key), abs=1e-6)
        assert ours.camera.distortion == pytest.approx(64 * theirs.camera.distortion)


class Remover:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.remove, (self.path,)


def test_a_pickles_code_is_never_run(tmp_path):
    (path := tmp_path / "cam.pickle").write_bytes(pickle.dumps({"intrinsicMat": Remover(path)}))
    with pytest.raises(synth.SynthError, match="more than arrays"):
        read_calibration(path)
    assert path.exists()


@given(
    st.sampled_from(["pose2sim", "qualisys", "opencv, vector", "opencap 4"]), st.floats(0, 0.99), st.binary(max_size=3)
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path_factory, kind, place, junk):
    path = FILES[kind](tmp_path_factory.mktemp("damaged"))
    file = next(path.rglob("*.pickle"), path)
    content = file.read_bytes()
    file.write_bytes(content[: (at := int(place * len(content)))] + junk + content[at + 3 :])
    try:
        assert np.isfinite(read_calibration(path)[0].camera.K).all()
    except synth.SynthError as error:
        assert path.name in str(error)


def test_a_job_holds_the_cameras_and_no_path(samples, tmp_path):
    toml(tmp_path / "Calib.toml")
    (tmp_path / "job.yaml").write_text(f"recordings: '{samples['walk']}'\nscene: gait-lab\ncalibration: Calib.toml")
    job = load_job(tmp_path / "job.yaml")
    assert ([camera.name for camera in job.scene.calibration], job.views) == (["left"], 1)
    assert Job(**json.loads(job.model_dump_json())) == job
    for key in "calibration", "plates":
        with pytest.raises(ValueError, match="can be read"):
            Job(recordings="any", **{key: str(tmp_path)})
    with pytest.raises(synth.SynthError, match="no rotation and translation for lens"):
        load_job(samples["walk"], calibration=opencv(tmp_path / "lens.yml", **LENS))


def ring(turn=None):
    cameras = [Camera.aimed(f"c{n}", (640, 480), eye, TARGET, 420) for n, eye in enumerate(EYES)]
    return cameras if turn is None else [replace(camera, R=camera.R @ turn) for camera in cameras]


@pytest.mark.parametrize("up", AXES)
def test_the_floor_is_found_whichever_axis_is_up(up):
    floor = find_floor(ring(Rotation.align_vectors([0, 0, 1], AXES[up])[0].as_matrix()))
    assert (floor.up, floor.height) == (tuple(AXES[up]), 0)


def test_the_floor_is_found_when_the_origin_is_a_camera():
    first = ring()[0]
    cameras = [replace(each, R=each.R @ first.R.T, t=each.to_camera(first.eye)) for each in ring()]
    heights = [find_floor(cameras).to_room()[2] @ [*camera.eye, 1] for camera in cameras]
    assert heights == pytest.approx(EYES[:, 2], abs=0.03)


def test_a_recording_with_another_axis_up_is_stood_on_the_cameras_floor(sources):
    y_up = Rotation.from_euler("x", 90, degrees=True).as_matrix()
    listed = [
        {key: getattr(each, key).tolist() for key in "KRt"} | {"name": each.name, "size": (640, 480), "units": "m"}
        for each in ring(y_up)
    ]
    settings, motion = RenderSettings(calibration=listed), sources["squat"].motion
    assert why_move(motion, settings) == "it has another axis up"
    places = [place_in_view(motion.keypoints(), settings, np.random.default_rng(seed)) for seed in range(3)]
    assert len({place.round(2).tobytes() for place in places}) == 3
    for place in places:
        assert why_move(replace(motion, source_to_world=place), settings) is None
        cameras = [calibrated_camera(camera, place) for camera in settings.scene.calibration]
        assert [camera.eye[2] for camera in cameras] == pytest.approx(EYES[:, 2])
        assert min(camera.project(motion.keypoints().reshape(-1, 3))[1].mean() for camera in cameras) > 0.9


def test_a_recording_stays_where_it_is_seen_and_is_moved_from_the_pictures_edge(sources):
    motion = sources["squat"].motion
    pelvis, results = motion.pose.position.mean(0), []
    for aside in 0, 2.2:
        camera = Camera.aimed("c", (640, 480), pelvis + (3, aside, 0.3), pelvis + (0, aside, 0), 420)
        entry = {key: getattr(camera, key).tolist() for key in "KRt"} | {"name": "c", "size": (640, 480), "units": "m"}
        results.append(into_view(motion, RenderSettings(calibration=[entry])))
    assert (results[0], results[1][1]) == (None, "they hardly ever all see the whole person")
