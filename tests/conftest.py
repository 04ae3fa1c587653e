import os
from pathlib import Path

import ezc3d
import pytest
from hypothesis import settings

import synth
from synth.body.library import load_body
from synth.mocap import simulation
from synth.storage.files import cache_folder

from .helpers import SECRET, SMALL, fit_one, fitted_trial

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Only the built body is shared with the user's own cache."""
    load_body()
    bodies, cache = cache_folder("bodies"), tmp_path_factory.mktemp("cache")
    (cache / "bodies").mkdir()
    for built in bodies.glob("anny-*.npz"):
        (cache / "bodies" / built.name).symlink_to(built)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYNTH_CACHE", str(cache))
        patch.setenv("SYNTH_ASSETS", str(tmp_path_factory.mktemp("assets")))
        for name in "STORE", "BROKER", "TOKEN", "READ_TOKEN", "URL", "SMPLX":
            patch.delenv(f"SYNTH_{name}", raising=False)
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SYNTH_TEST_DATA"):
        pytest.skip("set SYNTH_TEST_DATA to the folder of real test data")
    return Path(os.environ["SYNTH_TEST_DATA"])


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The simulated recordings, with a patient's name in every place where labs put one."""
    folder = tmp_path_factory.mktemp("recordings") / f"{SECRET} visit"
    files = {}
    for name, plain in zip(
        simulation.STATURES, simulation.write_samples(tmp_path_factory.mktemp("plain")), strict=True
    ):
        file = ezc3d.c3d(str(plain))
        labels = file["parameters"]["POINT"]["LABELS"]
        labels["value"] = [f"{SECRET}{name}:{label}" for label in labels["value"]]
        file.add_parameter("SUBJECTS", "NAMES", [SECRET])
        folder.mkdir(exist_ok=True)
        files[name] = folder / f"{SECRET}_{name}.c3d"
        file.write(str(files[name]))
    return files


@pytest.fixture(scope="session")
def sources(samples):
    return {name: fitted_trial(fit_one(path).motion, name) for name, path in samples.items()}


@pytest.fixture(scope="session")
def job_file(samples):
    path = samples["walk"].with_name("job.yaml")
    pins = {"walk": "train", "squat": "train", "run": "val", "reach": "test"}
    entries = [f"{{path: {samples[name].name}, split: {split}}}" for name, split in pins.items()]
    path.write_text(
        f"recordings: [{', '.join(entries)}]\ncount: 20\nsize: {list(SMALL)}\nquality: "
        f"draft\nsplits: {{train: 0.5, val: 0.25, test: 0.25}}\n"
        "hard_cases: {group: 0.3, occluder: 0.4}\ntruth: [depth, parts, surface, amodal, body]\n"
    )
    return path


@pytest.fixture(scope="session")
def dataset(job_file, tmp_path_factory):
    return synth.generate(job_file, tmp_path_factory.mktemp("made") / "ds", workers=2)


@pytest.fixture(scope="session")
def sequences(samples, tmp_path_factory):
    out = tmp_path_factory.mktemp("made") / "sequences"
    return synth.generate(
        samples["walk"],
        out,
        scene="gait-lab",
        sequence=True,
        frame_rate=20,
        video=True,
        size=(304, 228),
        quality="draft",
    )


@pytest.fixture(scope="session")
def renderer():
    from synth.render.renderer import Renderer

    return Renderer()
