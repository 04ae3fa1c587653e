import json
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

import synth
from synth.config.userfiles import parse_yaml
from synth.pipeline.job import load_job

from .helpers import run


def test_the_jobs_in_the_card_and_the_key_can_be_run_again(dataset, job_file, tmp_path):
    job = json.loads((dataset / "README.md").read_text().split("```")[1].removeprefix("json"))
    (tmp_path / "job.json").write_text(json.dumps(job | {"recordings": [str(job_file.parent)]}))
    assert load_job(tmp_path / "job.json").settings() == load_job(job_file).settings()
    (tmp_path / "job.json").write_text(json.dumps(json.loads(dataset.with_suffix(".key.json").read_text())["job"]))
    assert load_job(tmp_path / "job.json") == load_job(job_file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cuont: 5", "unknown key 'cuont'; did you mean 'count'"),
        ("scene: gaitlab", "gait-lab"),
        ("hard_cases: {group: 2}", "hard_cases.group"),
        ("count: 1\ncount: 2", "given twice"),
        ("count: 1\n seed: 2", r"line 3, column 6\s+seed: 2"),
        ("count: " + "[" * 50 + "]" * 50, "nested"),
        ("size: [9000, 100]", "size.0"),
        (
            "a: &a [1, 1, 1, 1]\n"
            + "".join(f"{c}: &{c} [{f'*{p}, ' * 9}]\n" for p, c in zip("abcdefg", "bcdefgh", strict=True)),
            "values",
        ),
    ],
)
def test_a_mistake_in_a_job_gets_the_key_and_the_remedy(samples, tmp_path, text, message):
    (tmp_path / "job.yaml").write_text(f"recordings: {samples['walk']}\n{text}")
    with pytest.raises(synth.SynthError, match=message):
        load_job(tmp_path / "job.yaml")


def test_an_entry_can_take_anothers_keys_and_override_some():
    found = parse_yaml(b"a: &a {split: val, path: x}\nb: &b {<<: *a, path: y}\nc: {<<: *b, path: z}", "job")
    assert found["b"] == {"split": "val", "path": "y"} and found["c"] == {"split": "val", "path": "z"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_on_windows_is_the_same_job(samples, tmp_path, encoding):
    (tmp_path / "my files").mkdir()
    shutil.copy(samples["walk"], tmp_path / "my files/gång.c3d")
    text = "recordings:\n  - {path: my files/gång.c3d, subject: 010}\n\nscene: mine.yaml\ncount: 7\n"
    (tmp_path / "plain.yaml").write_text(text)
    (tmp_path / "mine.yaml").write_text("places: [park]\n", encoding, newline="\r\n")
    (tmp_path / "windows.yaml").write_text(text.replace("/", "\\"), encoding, newline="\r\n")
    assert load_job(tmp_path / "windows.yaml") == load_job(tmp_path / "plain.yaml")
    assert load_job(tmp_path / "windows.yaml").recordings[0].subject == "010"


def test_the_examples_follow_the_schema_and_load(samples, tmp_path, pytestconfig):
    schema = json.loads(run("schema").stdout)
    examples = shutil.copytree(pytestconfig.rootpath / "examples", tmp_path / "examples")
    (examples / "recordings").mkdir()
    for name in "walk", "static":
        shutil.copy(samples["walk"], examples / f"recordings/{name}.c3d")
    for path in examples.glob("*job.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
        assert load_job(path).recordings


def test_help_and_status_import_nothing_heavy():
    code = "import sys, synth.cli.main, synth.service.client.client\n"
    code += "print({'torch', 'bpy', 'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
