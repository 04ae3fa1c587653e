import os
import subprocess
import sys
from pathlib import Path

import pytest

import synth
from synth.storage.files import fit_cache, new_folder
from synth.storage.store import Store

from .farm import mounted


def fill(out):
    with new_folder(Path(out)) as folder:
        (folder / "images").mkdir()
        (folder / "a.txt").write_text("a")


def test_private_files_and_cached_fits_are_their_owners_alone_under_any_umask(tmp_path, monkeypatch):
    (tmp_path / "cache/fits").mkdir(parents=True)
    (tmp_path / "cache/fits").chmod(0o755)
    monkeypatch.setenv("SYNTH_CACHE", str(tmp_path / "cache"))
    previous = os.umask(0)
    try:
        Store.at(tmp_path / "key").write_json({}, private=True)
        Store.at(tmp_path / "card").write_json({})
        fits = fit_cache("0" * 64)
    finally:
        os.umask(previous)
    paths = tmp_path / "key", tmp_path / "card", fits, fits.parent
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600, 0o666, 0o700, 0o700]


def test_the_working_directory_is_filled_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(".")
    assert sorted(path.name for path in Path().iterdir()) == ["a.txt", "images"]
    with pytest.raises(synth.SynthError, match="already holds"):
        fill(".")


def test_a_fresh_disk_can_be_the_output(tmp_path):
    with mounted(tmp_path / "disk") as disk:
        (disk / "lost+found").mkdir()
        fill(disk)
        assert sorted(path.name for path in disk.iterdir()) == ["a.txt", "images", "lost+found"]


@pytest.mark.parametrize("exists", [False, True])
def test_what_a_killed_run_left_is_cleared_and_a_living_run_is_not_disturbed(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    killed = (
        "import os, pathlib, sys, synth.storage.files as f\nwith f.new_folder(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    with new_folder(tmp_path / "other") as living:
        subprocess.run([sys.executable, "-c", killed, out], check=True)
        assert len(list(tmp_path.rglob("*.partial"))) == 2
        fill(out)
        (living / "b.txt").write_text("b")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "b.txt", "images", "other", "out"]


def test_of_two_runs_into_one_folder_the_second_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(synth.SynthError, match="already holds"), new_folder(tmp_path) as second:
        (second / "a.txt").write_text("second")
        fill(tmp_path)
    assert (tmp_path / "a.txt").read_text() == "a"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("command", ["fit", "export", "evaluate", "predict"])
def test_an_output_inside_a_file_is_refused_before_any_work(command, dataset, tmp_path):
    (tmp_path / "notes").write_text("mine")
    missing = tmp_path / "missing"  # what the work would stumble over first
    inputs = {"fit": [missing], "export": [dataset], "evaluate": [dataset, missing], "predict": [missing, missing]}
    with pytest.raises(synth.SynthError, match="notes is a file"):
        getattr(synth, command)(*inputs[command], out=tmp_path / "notes/out")


def test_json_keeps_a_file_name_that_is_not_utf8(tmp_path):
    name = "Иванов.c3d".encode("cp1251")
    Store.at(tmp_path / "key.json").write_json([os.fsdecode(name)])
    assert os.fsencode(Store.at(tmp_path / "key.json").read_json()[0]) == name
