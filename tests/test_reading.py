"""C3D files, the events in them, and how recordings are found."""

import json
import tracemalloc

import ezc3d
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.fitting.gait import gait_events
from synth.mocap.c3d_file import C3DFile
from synth.mocap.events import find_events
from synth.mocap.formats import check_recording, find_recordings, read_recording
from synth.mocap.names import normalise
from synth.mocap.reading import read_trials
from synth.mocap.trial import Event

from .c3d_writer import DEC, INTEL, MIPS, write
from .helpers import refusal, save

CORNERS = [[500.0, 0, 0], [500, 400, 0], [0, 400, 0], [0, 0, 0]]
"""The plate's X is the room's -Y, its Y is the room's X, and its Z is up."""


def cloud(frames=500, points=12):
    return np.random.default_rng(0).integers(1, 20_000, (frames, points, 3)) / 10


def events_of(path, person="", alone=True):
    return find_events(read_recording(path), {}, person, alone)


def stated_events(*rows):
    seconds, contexts, labels, subjects = zip(*rows, strict=True)
    times = [divmod(float(time), 60) for time in seconds]
    return {"EVENT:TIMES": times, "EVENT:CONTEXTS": contexts, "EVENT:LABELS": labels, "EVENT:SUBJECTS": subjects}


def plate(kind, channels):
    return {
        "FORCE_PLATFORM:USED": 1,
        "FORCE_PLATFORM:TYPE": [kind],
        "FORCE_PLATFORM:CORNERS": [CORNERS],
        "FORCE_PLATFORM:CHANNEL": [list(range(2, channels + 2))],
    }


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "does not exist"),
        (lambda b: b"", "empty"),
        (lambda b: b[: len(b) // 2], "truncated"),
        (lambda b: b[:600], "truncated"),
        (lambda b: b"Frame,X,Y,Z\n" * 99, "not a C3D"),
    ],
)
def test_a_bad_file_gets_its_name_and_the_cause(samples, tmp_path, damage, cause):
    path = tmp_path / "bad.c3d"
    if damage:
        path.write_bytes(damage(samples["walk"].read_bytes()))
    message = refusal("generate", path, "--out", tmp_path / "ds")
    assert "bad.c3d" in message
    assert cause in message
    assert not (tmp_path / "ds").exists()


@given(
    st.sampled_from([INTEL, DEC, MIPS]),
    st.sampled_from([-1.0, 0.1]),
    st.tuples(st.integers(1, 40), st.integers(1, 20)),
    st.tuples(st.integers(1, 4), st.integers(0, 5)),
    st.integers(0, 60_000),
)
def test_every_processor_and_number_type_gives_back_what_was_written(
    tmp_path_factory, processor, scale, shape, analog_shape, first
):
    points = cloud(*shape)
    points[points[..., 0] < 200] = np.nan
    analog = np.random.default_rng(1).integers(-2000, 2000, (shape[0], *analog_shape))
    path = tmp_path_factory.getbasetemp() / "any.c3d"
    write(path, points, processor=processor, scale=scale, analog=analog, first=first)
    recording = read_recording(path)
    assert np.allclose(recording.points, points, atol=1e-3, equal_nan=True)
    assert (recording.rate, recording.labels[-1], recording.warnings) == (100, f"M{shape[1] - 1}", ())
    if analog.size:
        assert np.array_equal(C3DFile(path).analog(range(analog.shape[2])), analog)


SIX_CHANNELS = np.ones((500, 1, 6))
LAYOUTS = {
    "float frame count": ({"POINT:FRAMES": 500.0}, {}),
    "short header": ({}, {"last": 100}),
    "short header and float count": ({"POINT:FRAMES": 500.0}, {"last": 100}),
    "stale frame count": ({"POINT:FRAMES": 800}, {}),
    "short frame count": ({"POINT:FRAMES": 100}, {}),
    "header alone": (dict.fromkeys(["POINT:FRAMES", "POINT:RATE", "POINT:SCALE", "POINT:USED"]), {}),
    "counted from 0 to one past the end": ({}, {"first": 0, "last": 500}),
    "analog counted only in the header": ({"ANALOG:USED": 0}, {"analog": SIX_CHANNELS}),
    "analog parameters without data": ({"ANALOG:USED": 6, "ANALOG:RATE": 1000.0}, {}),
    "analog offsets missing": ({"ANALOG:OFFSET": [0], "ANALOG:SCALE": [1.0]}, {"analog": SIX_CHANNELS}),
    "a point too many in POINT:USED": ({"POINT:USED": 13}, {}),
    "a wrong POINT:SCALE": ({"POINT:SCALE": 0.02}, {"scale": 0.1}),
}


@pytest.mark.parametrize(("stated", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_counts_that_disagree_are_settled_and_a_cut_file_is_still_refused(tmp_path, stated, options):
    path = write(tmp_path / "a.c3d", cloud(), stated, **options)
    assert np.allclose(read_recording(path).points, cloud(), atol=1e-3)
    content = path.read_bytes()
    for size in len(content) // 2, len(content) - 2000:
        path.write_bytes(content[:size])
        with pytest.raises(synth.SynthError, match="truncated"):
            check_recording(path)


@pytest.mark.parametrize(
    ("stated", "last"),
    [
        ({"POINT:FRAMES": 66_000.0}, 65_535),
        ({"POINT:FRAMES": 65_535, "POINT:LONG_FRAMES": 66_000.0}, 65_535),
        ({"TRIAL:ACTUAL_START_FIELD": [1, 0], "TRIAL:ACTUAL_END_FIELD": [464, 1]}, 65_535),
        ({"POINT:FRAMES": 65_535}, 65_535),
    ],
)
def test_a_recording_of_more_than_65535_frames_is_read_whole(tmp_path, stated, last):
    path = write(tmp_path / "long.c3d", cloud(66_000, 1), stated, last=last)
    assert np.allclose(read_recording(path).points, cloud(66_000, 1))
    path.write_bytes(path.read_bytes()[:-3001])
    with pytest.raises(synth.SynthError, match="truncated"):
        read_recording(path)


def test_a_count_that_wrapped_around_is_read_whole_and_other_uncounted_frames_are_reported(tmp_path):
    assert len(read_recording(write(tmp_path / "a.c3d", cloud(66_000, 1))).points) == 66_000
    short = read_recording(write(tmp_path / "b.c3d", cloud(), {"POINT:FRAMES": 100}, last=100))
    assert len(short.points) == 100
    assert "not read" in short.warnings[0]


def test_a_long_recording_from_ezc3d_takes_little_more_memory_than_its_points(tmp_path):
    points = cloud(66_000, 1)[:, 0]
    assert len(read_recording(save(tmp_path / "a.c3d", {"A": points, "B": points})).points) == 66_000
    path = write(tmp_path / "b.c3d", cloud(320, 60), {"POINT:FRAMES": 96_000.0})
    path.write_bytes(path.read_bytes() + path.read_bytes()[-320 * 60 * 16 :] * 299)
    tracemalloc.start()
    size = read_recording(path).points.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 96_000 * 60 * 12
    assert peak < size + 15e6


def test_labels_continue_past_255_and_points_without_one_get_their_column(tmp_path):
    labels = read_recording(write(tmp_path / "a.c3d", cloud(2, 258), {"POINT:LABELS2": ["A", " "]})).labels
    assert labels[254:] == ["M254", "A", "*256", "*257"]


def test_names_that_are_not_utf8_stay_distinct_and_printable(tmp_path):
    names = [f"{person}:LASI".encode("cp1251") for person in ("Анна", "Иван")] + ["Zoë:LASI".encode(), b"\x1b[2J"]
    labels = read_recording(write(tmp_path / "a.c3d", cloud(2, 4), {"POINT:LABELS": names})).labels
    assert len({normalise(label) for label in labels}) == 4
    assert all(label.isprintable() for label in labels)
    assert json.loads(json.dumps(labels, ensure_ascii=False).encode())[2] == "Zoë:LASI"


@pytest.mark.filterwarnings("error")
def test_a_damaged_file_is_read_or_refused_in_little_memory(tmp_path):
    stated = plate(4, 6) | stated_events((0.1, "Left", "Foot Off", "A")) | {"FORCE_PLATFORM:CAL_MATRIX": np.eye(6)}
    random, path, refused = np.random.default_rng(0), tmp_path / "corrupt.c3d", 0
    originals = [
        np.fromfile(write(path, cloud(20), stated, processor=processor, analog=np.ones((20, 2, 7))), np.uint8)
        for processor in (INTEL, DEC, MIPS)
    ]
    tracemalloc.start()
    for attempt in range(600):
        content = originals[attempt % 3].copy()
        places = random.integers(*[(0, 24), (512, 1200), (0, len(content))][attempt // 200], 4)
        content[places] = random.choice([0, 127, 128, 255, *random.integers(0, 256, 4)], 4)
        content.tofile(path)
        try:
            recording = read_recording(path)
            assert recording.points.shape[1:] == (len(recording.labels), 3)
            find_events(recording, {"left_heel": recording.points[:, 0]}, "A", True)
        except synth.SynthError as error:
            assert "corrupt.c3d" in str(error)
            refused += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 50 < refused < 400
    assert peak < 20e6


def test_damaged_parameters_are_reported(tmp_path):
    path = write(tmp_path / "a.c3d", cloud(), {"EVENT:USED": 1})
    head, name, tail = path.read_bytes().rpartition(b"USED")
    path.write_bytes(head + name + tail[:2] + b"\x09" + tail[3:])
    recording = read_recording(path)
    assert recording.labels[0] == "M0"
    assert "damaged" in recording.warnings[0]


def test_real_files_are_read_as_ezc3d_reads_them(data):
    for name in (
        "c3d/c3dorg__helenhayes_walk",
        "c3d/c3dorg__eb015_dec_int",
        "c3d/motonms__ior_static_yup",
        "more/codamotion_walk",
    ):
        ours, theirs = (
            read_recording(data / f"{name}.c3d"),
            ezc3d.c3d(str(data / f"{name}.c3d"), extract_forceplat_data=True),
        )
        seen = np.isfinite(ours.points)
        assert np.allclose(ours.points[seen], theirs["data"]["points"][:3].T[seen], atol=1e-3)
        assert not np.nan_to_num(theirs["data"]["points"][:3].T[~seen]).any()
        for our, their in zip(ours.plates, theirs["data"]["platform"], strict=True):
            assert np.allclose(our.force, their["force"].T[:: their["force"].shape[1] // len(seen)], atol=0.05)


def test_every_real_file_is_read_and_mips_equals_dec(data):
    found = {path.stem: read_recording(path) for path in find_recordings(data)}
    assert np.allclose(
        found["c3dorg__eb015_mips_float"].points, found["c3dorg__eb015_dec_int"].points, atol=0.1, equal_nan=True
    )
    shoulder_to_foot = np.nanmax(found["mips_byte_order"].points[..., 2]) - np.nanmin(
        found["mips_byte_order"].points[..., 2]
    )
    assert 1300 < shoulder_to_foot < 1700
    assert np.array_equal(found["run"].points, found["opensim__run"].points)


@pytest.mark.parametrize(
    ("kind", "channels", "matrix"),
    [
        (1, [10, 20, 600, 5, 5, 5], None),
        (2, [10, 20, 600, 5, 5, 5], None),
        (3, [4, 6, 5, 15, 100, 200, 150, 150], None),
        (4, [5, 10, 295, 10, 0, 0], 2 * np.eye(6) + np.outer(np.eye(6)[3], np.eye(6)[2])),
        (6, [1, 2, 60] * 4, 2.5 * np.eye(12)),
        (7, [2, 3, 5, 5, 50, 100, 75, 75], 2 * np.eye(8)),
    ],
)
def test_each_type_of_plate_gives_its_force_in_the_rooms_axes(tmp_path, kind, channels, matrix):
    stored = np.tile(np.array([0, *channels]) * 4 + 40_000, (5, 2, 1))
    stated = plate(kind, len(channels)) | {
        "FORCE_PLATFORM:CAL_MATRIX": matrix,
        "ANALOG:FORMAT": "UNSIGNED",
        "ANALOG:OFFSET": [40_000] * stored.shape[2],
        "ANALOG:SCALE": [0.5] * stored.shape[2],
        "ANALOG:GEN_SCALE": 0.5,
    }
    (found,) = read_recording(write(tmp_path / "a.c3d", cloud(5), stated, analog=stored, scale=0.1)).plates
    assert np.allclose(found.force, [20, -10, 600])


def test_a_plate_gives_events_to_the_foot_on_it_and_an_unknown_one_is_reported(tmp_path):
    analog = np.zeros((200, 1, 7))
    analog[40:100, :, 3] = 700
    heels = {"left_heel": np.tile([250, 200, 30], (200, 1)), "right_heel": np.tile([900, 200, 30], (200, 1))}
    recording = read_recording(write(tmp_path / "a.c3d", cloud(200), plate(2, 6), analog=analog))
    assert find_events(recording, heels, "", True)[0] == (
        Event(40, "left", "heel_strike", "force_plate"),
        Event(100, "left", "toe_off", "force_plate"),
    )
    unknown = read_recording(write(tmp_path / "a.c3d", cloud(200), plate(21, 6), analog=analog))
    assert "Force plate 1" in unknown.warnings[0]


@pytest.mark.parametrize("processor", [INTEL, DEC, MIPS])
def test_events_in_the_header_are_read_and_not_repeated(tmp_path, processor):
    stated = stated_events((1.2, "Left", "Foot Strike", " "))
    path = write(tmp_path / "a.c3d", cloud(), stated, processor=processor, first=101, events=[(1.2, "LHS"), (2, "RTO")])
    assert events_of(path) == ((Event(20, "left", "heel_strike", "file"), Event(100, "right", "toe_off", "file")), ())


def test_events_are_placed_when_the_first_frame_is_past_65535(tmp_path):
    stated = stated_events((700.2, "Left", "Foot Strike", " "))
    stated |= {"TRIAL:ACTUAL_START_FIELD": [4465, 1], "TRIAL:ACTUAL_END_FIELD": [4964, 1]}
    path = write(tmp_path / "a.c3d", cloud(), stated, first=70_001)
    assert events_of(path)[0] == (Event(20, "left", "heel_strike", "file"),)


def test_only_gait_events_are_taken_and_the_others_are_reported(tmp_path):
    taken = ["RHS", "eRHS", "RON", "Heel_Strike_R2", "right initial contact"]
    others = ["Rotation", "Left Heel Off", "Lift Off", "Foot Strike", "Left RHS"]
    rows = [(index / 10, "General", label, " ") for index, label in enumerate(taken + others)]
    events, notes = events_of(write(tmp_path / "a.c3d", cloud(), stated_events(*rows, (9, "Left", "Foot Off", " "))))
    assert events == tuple(Event(10 * index, "right", "heel_strike", "file") for index in range(5))
    assert all(label in notes[0] for label in others)
    assert "outside the recording: Left Foot Off" in notes[1]


def test_each_person_gets_their_own_events(tmp_path):
    stated = stated_events((1, "Left", "Foot Off", "Ann"), (2, "Left", "Foot Off", "Bo"), (3, "Right", "Foot Off", " "))
    path = write(tmp_path / "a.c3d", cloud(points=2), stated | {"POINT:LABELS": ["Ann:LHEE", "Bo:LHEE"]})
    for person, frame in ("Ann", 100), ("Bo", 200):
        events, (note,) = events_of(path, person, alone=False)
        assert [event.frame for event in events] == [frame]
        assert "whose they are: Right Foot Off" in note


@pytest.mark.parametrize("name", ["c3dorg__cgm24_walk", "ezc3d__qualisys_walk", "zoo__child_HC002D_walk"])
def test_stated_events_agree_with_the_force_plates_and_the_feet(data, name):
    path = data / f"c3d/{name}.c3d"
    trial, motion = read_trials(path)[0], synth.fit(path)[name].motion
    stated = [event for event in trial.events if event.source == "file"]
    plates = [event for event in trial.events if event.source == "force_plate"]
    feet = gait_events(motion, ())

    def lag(frame, side, kind, others):
        return min(abs(frame - at) for at, name in others if name == f"{side}_{kind}") / trial.rate

    assert (
        np.median([lag(e.frame, e.side, e.kind, [(s.frame, f"{s.side}_{s.kind}") for s in stated]) for e in plates])
        <= 0.03
    )
    assert np.median([lag(e.frame, e.side, e.kind, [row[:2] for row in feet]) for e in stated]) <= 0.05
