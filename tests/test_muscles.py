import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import synth
from synth.anatomy.skeleton import SEGMENT
from synth.body.library import load_body
from synth.body.strain import STANDING, Strain, muscle_regions, principal_stretches
from synth.config.tables import table
from synth.dataset import drawing
from synth.dataset.layout import Dataset
from synth.kinetics.channel_names import muscles_of
from synth.kinetics.emg import read_envelopes
from synth.mocap.c3d_file import C3DFile
from synth.pipeline.job import load_job
from synth.reporting.errors import SynthError

from .c3d_writer import write
from .edited import edited
from .helpers import BARE, SECRET, SMALL, fit_one, load
from .plates import steps, under_each, walk, write_walk


def effort(seconds):
    return 0.02 + np.sin(np.pi * seconds) ** 4


def noise(samples, seed=0):
    return np.random.default_rng(seed).normal(size=samples)


def emg_file(path, channels, rate=1000):
    analog = np.stack(list(channels.values()), 1).reshape(-1, rate // 100, len(channels))
    return C3DFile(
        write(path, np.ones((len(analog), 3, 3)), {"ANALOG:LABELS": list(channels)}, analog=analog, first=90)
    )


@pytest.mark.parametrize(
    ("label", "muscle"),
    [
        ("Right Biceps femoris caput longu", "right_biceps_femoris"),
        ("Voltage.EMG1_vast_lat_l", "left_vastus_lateralis"),
        ("R.Ant.Tib", "right_tibialis_anterior"),
        ("LTA.IM EMG3", "left_tibialis_anterior"),
        ("03 Gastroc Med RT (uV)", "right_gastrocnemius_medialis"),
        ("RRF", "right_rectus_femoris"),
        ("RF", "rectus_femoris"),
        ("LG", "gastrocnemius_lateralis"),
        ("LGAS", "gastrocnemius_lateralis"),
        ("R Gast L", "right_gastrocnemius_lateralis"),
        ("L GM", None),
        ("LFSW", None),
        ("EMG 7", None),
    ],
)
def test_labels_give_a_muscle_and_a_side_only_where_they_are_clear(label, muscle):
    assert muscles_of([label], {}) == [muscle]


def test_every_alias_means_its_own_muscle_on_either_side():
    for muscle, row in table("muscles").items():
        for alias in muscle, *row["aliases"]:
            for spelling in "{} " + alias, alias + "_{}":
                found = muscles_of([spelling.format(side) for side in ("Left", "Right")], {})
                assert found == [f"left_{muscle}", f"right_{muscle}"]


def test_a_job_extends_the_aliases_and_its_mistakes_are_named(samples):
    emg_map = load_job(samples["walk"], emg_map={"EMG 1": "Left Soleus", "Wade": "soleus", "R TA": "ignore"}).emg_map
    assert muscles_of(["EMG 1", "EMG 10", "R_Wade", "R TA", "LGAS", "RGAS"], emg_map) == [
        *("left_soleus", None, "right_soleus", "ignore", "left_gastrocnemius", "right_gastrocnemius")
    ]
    for wrong, hint in ({"EMG 1": "left_solius"}, "did you mean 'left_soleus'"), ({"left_soleus": "EMG 1"}, "first"):
        with pytest.raises(SynthError, match=hint):
            load_job(samples["walk"], emg_map=wrong)


@pytest.mark.parametrize("rate", [1000, 2000])
def test_an_envelope_follows_the_effort_without_lag_whatever_the_offset_and_drift(tmp_path, rate):
    seconds = np.arange(4 * rate) / rate
    raw = effort(seconds) * np.sin(2 * np.pi * 87 * seconds)
    channels = {"L SOL": 0.001 * (raw + 3 + 2 * np.sin(9 * seconds)), "R SOL": 50 * np.abs(raw)}
    envelopes, notes = read_envelopes(emg_file(tmp_path / "a.c3d", channels, rate), {})
    assert (list(envelopes), notes) == (["left_soleus", "right_soleus"], [])
    for envelope in envelopes.values():
        assert np.abs(envelope - effort(np.arange(400) / 100) / 1.02)[10:-10].max() < 0.015


def test_noise_dropouts_and_doubles_give_no_envelope_and_are_reported(tmp_path):
    active = effort(np.arange(3000) / 1000) * noise(3000)
    lost = np.where(np.abs(np.arange(3000) - 1500) < 100, 0, active)
    channels = {"L TA": noise(3000), "R TA": lost, "L RF": active, "L Rect": active, "SOL": active, "Aux": active}
    envelopes, notes = read_envelopes(emg_file(tmp_path / "a.c3d", channels | {"R VL": 0 * active}), {})
    assert list(envelopes) == ["right_tibialis_anterior"]
    assert np.isnan(envelopes["right_tibialis_anterior"][[50, 141, 159, 250]]).tolist() == [False, True, True, False]
    causes = "L TA: there is no activity", "L RF, L Rect: several", "SOL: they name no side", "Aux: they", "R VL: the"
    assert [cause in note for cause, note in zip(causes, notes, strict=True)] == [True] * 5
    assert "at least 400" in read_envelopes(emg_file(tmp_path / "b.c3d", {"L TA": active}, 200), {})[1][0]


def test_real_calves_work_in_stance_and_rest_in_swing(data):
    path = data / "c3d/rehazenter__2014001_walk.c3d"
    envelopes, events = read_envelopes(C3DFile(path), {})[0], fit_one(path).motion.events
    strike = next(frame for frame, name, _ in events if name == "right_heel_strike" and frame > 100)
    off = next(frame for frame, name, _ in events if name == "right_toe_off" and frame > strike)
    assert len(envelopes) == 8
    for calf in envelopes["right_soleus"], envelopes["right_gastrocnemius_medialis"]:
        assert calf[(strike + off) // 2 : off].mean() > 4 * calf[off : off + 50].mean()


@given(st.floats(0.3, 3), st.floats(0.3, 3), st.integers(0, 1000))
def test_principal_stretches_are_those_applied_however_the_skin_is_turned(one, other, seed):
    first, second = Rotation.random(2, rng=seed).as_matrix()
    flat = np.array([[[0, 0, 0], [1, 0.2, 0], [0.4, 0.7, 0]]])
    found = principal_stretches(flat @ first, flat * (one, other, 1) @ second + 5)
    assert found[0] == pytest.approx([max(one, other), min(one, other)], abs=1e-6)


def test_a_bent_hip_and_knee_stretch_the_skin_over_their_extensors_on_that_side_alone(sources):
    body = load_body()
    strain, pose = Strain(body, sources["walk"].motion.shape), STANDING.copy()
    assert muscle_regions(body)[1].sum(1).min() >= 4
    pose.angles[0, 0], pose.position[0] = (0.4, -1, 2), (3, 1, 2)
    assert np.abs(strain.at_vertices(strain.stretches(pose)) - 1).max() < 1e-3
    pose.angles[0, [SEGMENT["left_thigh"], SEGMENT["left_shank"]], 1] = -1.2, 1.6
    means = strain.over_muscles(strain.stretches(pose))
    assert means["left_gluteus_maximus"][0] > 1.15
    assert means["left_vastus_medialis"][0] > 1.02
    assert means["left_gastrocnemius"][1] < 0.98
    assert means["right_vastus_medialis"] == pytest.approx([1, 1], abs=0.005)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A job, and its dataset of stills, half of them mirrored, with all three kinds of truth."""
    folder, samples = tmp_path_factory.mktemp("measured"), 10 * len(walk().markers["LHEE"])
    active = effort(np.arange(samples) / 1000) * noise(samples)
    write_walk(folder / "walk.c3d", under_each(steps()), emg={f"{SECRET} 1": active, f"{SECRET} 2": active})
    job = {"recordings": "walk.c3d", "count": 8, "size": SMALL, "quality": "draft", "splits": {"train": 1}}
    job |= {"scene": BARE, "poses": {"mirror": 0.5}, "truth": ["forces", "emg", "strain"]}
    (folder / "job.json").write_text(json.dumps(job | {"emg_map": {f"{SECRET} 1": "left_soleus"}}))
    return folder / "job.json", synth.generate(folder / "job.json", folder / "ds", workers=1)


def test_the_labels_are_in_the_dataset_and_its_exports_and_no_channels_name_is(measured, tmp_path):
    job, dataset = measured
    people, loaded = load(dataset)["annotations"], 0
    for person in people:
        frame, mirror = person["source"]["frame"], person["source"].get("mirrored", False)
        assert person["emg"] == {
            "right_soleus" if mirror else "left_soleus": pytest.approx(effort(frame / 100), abs=0.3)
        }
        assert (person["body_mass"], len(person["strain"]) > 80) == (71.4, True)
        for step in (step for step in steps() if step.force[frame, 2] > 100):
            loaded += 1
            force = person["ground_reaction"]["left" if step.foot == mirror else "right"]["force"]
            assert force[2] == pytest.approx(step.force[frame, 2], abs=0.1)
    assert loaded > 2
    assert synth.validate(dataset) == []
    exported = load(synth.export(dataset, tmp_path / "out", skeleton="halpe26"))["annotations"]
    for field in "ground_reaction", "body_mass", "emg", "strain":
        assert [person[field] for person in exported] == [person[field] for person in people]
    assert not any(SECRET.encode() in file.read_bytes() for file in dataset.rglob("*") if file.is_file())
    with pytest.raises(SynthError, match="emg_map"):
        synth.generate(job, dataset, emg_map={f"{SECRET} 2": "left_soleus"})


def test_the_strain_map_covers_the_person_and_previews_draw_the_force(measured):
    dataset = Dataset(measured[1])
    for image, people in dataset.read("train", "coco"):
        stretches = cv2.imread(str(measured[1] / f"strain/train/{image['id']:08d}.png"), cv2.IMREAD_UNCHANGED)
        _, smaller, larger = stretches[stretches.any(2)].T / 10_000
        assert len(larger) == sum(person["area"] for person in people)
        assert (smaller <= larger).all()
        assert np.median(larger) == pytest.approx(1, abs=0.05)
        assert larger.max() > 1.1
        jpeg = dataset.image_file("train", image).read()
        changed = (drawing.labelled(jpeg, people, record=image) != drawing.labelled(jpeg, people)).any()
        assert changed == any(any(person["ground_reaction"].values()) for person in people)


def test_validation_finds_a_force_under_the_wrong_foot_or_on_a_changed_pose(measured, tmp_path):
    def spoiled(person):
        left, right = person["ground_reaction"].values()
        return person | {"ground_reaction": {"left": right, "right": left}, "retargeted": True, "emg": {"EMG 1": 2}}

    problems = " ".join(synth.validate(edited(measured[1], tmp_path / "ds", spoiled)))
    for words in "not act under that foot", "not move as recorded", "EMG 1 is not a muscle", "between 0 and 1":
        assert words in problems
