"""TRC and the text exports of Motive, Nexus and QTM."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.mocap.events import find_events
from synth.mocap.formats import find_recordings, read_recording

from .helpers import distance, tracks

LABELS = ["Zoë:L ASI", "Zoë:R.ASI", "Zoë:SACR"]
POINTS = np.random.default_rng(0).integers(-(10**6), 2 * 10**6, (30, 3, 3)) / 1000


def body(points, gap=""):
    """Frame number, time and coordinates, from frame 11 at 100 Hz."""
    return [
        [11 + index, (10 + index) / 100, *(gap if np.isnan(value) else value for value in frame.ravel().tolist())]
        for index, frame in enumerate(points)
    ]


def spaced(labels):
    return [cell for label in labels for cell in (label, "", "")]


def trc(points=POINTS, labels=LABELS, units="mm"):
    return [
        ["PathFileType", 4, "(X/Y/Z)", "walk.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [100.0, 100.0, len(points), len(labels), units],
        ["Frame#", "Time", *spaced(labels)],
        ["", "", *(f"{axis}{index + 1}" for index in range(len(labels)) for axis in "XYZ")],
        [],
        *body(points),
    ]


def motive(points=POINTS, labels=LABELS):
    columns = [("Marker", label, "Position", axis) for label in labels for axis in "XYZ"]
    columns += [("Bone", "Hip", "Rotation", axis) for axis in "XYZW"]
    columns += [
        (*other, "Position", axis)
        for other in (("Bone Marker", labels[0]), ("Marker", "Unlabeled 1"))
        for axis in "XYZ"
    ]
    types, names, quantities, axes = zip(*columns, strict=True)
    return [
        [
            "Format Version",
            1.23,
            "Take Notes",
            "slow, barefoot",
            "Export Frame Rate",
            100.0,
            "Length Units",
            "Millimeters",
        ],
        [],
        ["", "Type", *types],
        ["", "Name", *names],
        ["", "", *quantities],
        ["Frame", "Time (Seconds)", *axes],
        *(row + [0.5] * 10 for row in body(points)),
    ]


def nexus(points=POINTS, labels=LABELS):
    def section(title, names, rows):
        axes, units = ["X", "Y", "Z"] * len(names), ["mm"] * 3 * len(names)
        return [[title], [100], ["", "", *spaced(names)], ["Frame", "Sub Frame", *axes], ["", "", *units], *rows, []]

    return [
        *(["Events"], [100], ["Subject", "Context", "Name", "Time (s)", "Description"]),
        *(["Zoë", "Left", "Foot Strike", 0.1, "The heel lands"], []),
        *section("Model Outputs", ["Zoë:LKneeAngles"], [[11, 0, 1, 2, 3]]),
        *section("Trajectories", labels, [[row[0], 0, *row[2:]] for row in body(points)]),
        *section("Devices", ["Plate"], [[11, 0, 1, 2, 3]]),
    ]


def qualisys(points=POINTS, labels=LABELS, titled=True, timed=True, gap=0.0):
    table = [["Frame", "Time", *(f"{label} {axis}" for label in labels for axis in "XYZ")]] * titled + body(points, gap)
    return [
        *(["NO_OF_FRAMES", len(points)], ["NO_OF_MARKERS", len(labels)], ["FREQUENCY", 100]),
        *(["TIME_STAMP", "2024-04-15, 10:39:38.777", 4066.6], ["DATA_INCLUDED", "3D"], ["EVENT", "LHS", 11, 0.1]),
        *(["MARKER_NAMES", *labels], ["TRAJECTORY_TYPES", "Measured", "Mixed", "Virtual"]),
        *(row[0 if timed else 2 :] for row in table),
    ]


def text(rows, separator="\t", decimal=".", end="\n", quoting=csv.QUOTE_MINIMAL, padded=False):
    width, out = max(map(len, rows)) * padded, io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting).writerows(
        [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row]
        + [""] * (width - len(row))
        for row in rows
    )
    return out.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "walk.txt"

    def read(content, encoding="utf-8"):
        path.write_bytes((content if isinstance(content, str) else text(content)).encode(encoding))
        return read_recording(path)

    return read


@pytest.mark.parametrize("rows", [trc, motive, nexus, qualisys])
@given(
    gaps=st.lists(st.tuples(st.integers(0, 29), st.integers(0, 2)), max_size=20),
    style=st.tuples(
        st.sampled_from("\t,;"),
        st.sampled_from(".,"),
        st.sampled_from(["\n", "\r\n", "\r"]),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        st.booleans(),
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    blank=st.integers(0, 40),
)
def test_a_file_reads_the_same_however_it_was_saved(read, rows, gaps, style, encoding, blank):
    points = POINTS.copy()
    for gap in gaps:
        points[gap] = np.nan
    table = rows(points)
    recording = read(text([["Walking, 3 May"], *table[:blank], [], *table[blank:]], *style), encoding)
    assert np.allclose(recording.points, points, atol=1e-3, equal_nan=True)
    assert (recording.labels, recording.rate, recording.warnings) == (LABELS, 100, ())
    assert recording.parameter("POINT", "UNITS") == ["mm"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [trc, motive, nexus, qualisys])
def test_a_damaged_file_is_read_or_refused_by_name(read, rows):
    random, original = np.random.default_rng(0), text(rows(POINTS[:6]))
    pieces = ["", "\t", "\n", '"', "\0", ",", "-", "e99", "nan", "inf", "9" * 30, " "]
    for _ in range(300):
        content = original
        for at in random.integers(0, len(original), 2):
            content = content[:at] + random.choice(np.array(pieces, object)) + content[at + random.integers(0, 12) :]
        try:
            recording = read(content)
            assert recording.points.shape[1:] == (len(recording.labels), 3)
            find_events(recording, {}, "", True)
        except synth.SynthError as error:
            assert "walk.txt" in str(error)


@pytest.mark.parametrize("rows", [nexus, qualisys])
def test_events_are_placed_from_the_first_exported_frame(read, rows):
    (event,), notes = find_events(read(rows()), {}, "Zoë", True)
    assert (event.frame, event.side, event.kind, notes) == (0, "left", "heel_strike", ())


@pytest.mark.parametrize("titled", [True, False])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("gap", [0.0, "NULL", ""])
def test_each_of_qtms_export_options_is_read(read, titled, timed, gap):
    points = POINTS.copy()
    points[0, ::2] = np.nan
    recording = read(qualisys(points, titled=titled, timed=timed, gap=gap))
    assert np.allclose(recording.points, points, atol=1e-3, equal_nan=True)
    assert recording.parameter("POINT", "VIRTUAL_MARKERS") == LABELS[2:]
    assert (len(recording.events), len(recording.warnings)) == (timed, not timed)


def test_qtms_newer_header_and_an_external_time_base_are_read(read):
    rows = [["FREQUENCY", "EXT"] if row[0] == "FREQUENCY" else row for row in qualisys()]
    recording = read([["FILE_VERSION", "2.0.0"], *rows[:3], ["DESCRIPTION", "--"], *rows[3:]])
    assert recording.rate == pytest.approx(100)
    assert np.allclose(recording.points, POINTS, atol=1e-3)


def test_trc_labels_may_be_packed_and_its_cells_separated_by_spaces(read):
    rows = trc(labels=["A", "B", "C"])
    rows[3] = ["Frame#", "Time", "A", "B", "C"]
    for separator in "\t", " ":
        recording = read(text(rows, separator))
        assert recording.labels == ["A", "B", "C"]
        assert np.allclose(recording.points, POINTS, atol=1e-3)


def test_more_names_than_columns_leave_the_last_markers_empty(read):
    recording = read(text(trc(labels=[*LABELS, "LTOE"])).rstrip())
    assert np.allclose(recording.points[:, :3], POINTS, atol=1e-3)
    assert np.isnan(recording.points[:, 3]).all()
    assert "1 more markers" in recording.warnings[0]


def test_missing_rows_become_gaps_and_thinned_rows_a_lower_rate(read):
    rows = trc()
    skipping = read(rows[:10] + rows[15:])
    assert np.isnan(skipping.points[4:9]).all()
    assert np.allclose(skipping.points[9:], POINTS[9:], atol=1e-3)
    assert "promises 30 frames" in skipping.warnings[0]
    assert "skip 5 frames" in skipping.warnings[1]
    assert read(rows[:6] + rows[6::2]).rate == pytest.approx(50)


def test_the_time_column_outranks_a_wrong_rate(read):
    rows = trc()
    rows[2][0] = 60
    recording = read(rows)
    assert recording.rate == pytest.approx(100)
    assert "60 Hz" in recording.warnings[0]


def with_cell(value, column=3):
    rows = trc()
    rows[-1][column] = value
    return text(rows)


REFUSED = {
    "line 36: '1,055' in column 4": with_cell("1,055"),
    "line 36: '12 mm' in column 4": with_cell("12 mm"),
    "line 36: it has no frame number": with_cell("", 0),
    "jump by": text([*nexus()[:-8], [10**9, 0, *POINTS[0].ravel().tolist()]]),
    "frame 11 follows frame 40": text(trc() + body(POINTS)),
    "commas also mark decimals": text(trc(), ",").replace(".", ","),
    "no separators to show the gaps": text(trc(np.where(POINTS > 1900, np.nan, POINTS), ["A", "B", "C"]), " "),
    "truncated": text(trc())[:-200],
    "no frames": text(trc(POINTS[:0])),
    "with Markers enabled": text(motive()).replace("\tMarker", "\tRigid Body Marker"),
    "with column headers": text(qualisys(labels=LABELS[:2], titled=False)),
    "far fewer cells": text(trc(POINTS[:0], ["A"] * 2000) + [[index, index] for index in range(1000)]),
    "longer than the limit": text(trc()) + "1\t" * 3 * 10**6,
    "Export the labelled marker trajectories": "subject,mass\nA,70\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(read, cause):
    with pytest.raises(synth.SynthError, match=cause):
        read(REFUSED[cause])


def test_a_folder_gives_each_trial_once_and_no_unrelated_table(tmp_path):
    forces = [["Devices"], [1000], ["Frame", "Sub Frame", "Fx"], *([frame, 0, 1.5] for frame in range(40_000)), []]
    recordings = {
        "broken.trc": "?",
        "day2/run.TSV": text(qualisys()),
        "day2/walk.csv": text(motive(), ","),
        "jump.csv": text(forces + nexus()[6:], ","),
        "walk.C3D": "?",
    }
    others = {
        "walk.trc": text(trc()),
        "._run.c3d": "?",
        "forces.csv": text(forces, ","),
        "day2/run_a.tsv": "NO_OF_SAMPLES\t10\nCHANNEL_NAMES\tEMG\n",
        "day2/run.csv": "SPEED,TIME\n1,2\n",
        "notes.txt": "Trajectories were cleaned.\n",
    }
    (tmp_path / "day2").mkdir()
    for name, content in (recordings | others).items():
        (tmp_path / name).write_text(content, "utf-8")
    assert find_recordings(tmp_path) == [tmp_path / name for name in recordings]


def test_a_trc_in_metres_gives_the_fit_of_its_c3d(samples, tmp_path):
    named = tracks(samples["walk"])[0]
    path = tmp_path / "walk.trc"
    path.write_text(text(trc(np.stack(list(named.values()), 1) / 1000, list(named), "m"), ";", ","))
    (ours,), (theirs,) = (synth.fit(source).values() for source in (path, samples["walk"]))
    assert distance(ours.motion.keypoints(), theirs.motion.keypoints()).max() < 0.001
