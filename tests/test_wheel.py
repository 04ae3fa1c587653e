import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

import synth


@pytest.fixture(scope="module")
def wheel(pytestconfig, tmp_path_factory):
    unwanted = shutil.ignore_patterns(".*", "synth-demo*", "*.egg-info", "__pycache__")
    source = shutil.copytree(pytestconfig.rootpath, tmp_path_factory.mktemp("wheel") / "source", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, pytestconfig, tmp_path_factory):
    """Runs `synth` from an environment that has the wheel and what it requires, and nothing else."""
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder, with_pip=True)
    constraints = pytestconfig.rootpath / "constraints.txt"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    install = [folder / "bin/pip", "install", "-qq", "--no-compile", "-c", constraints, wheel]
    subprocess.run(install, env=environment, check=True)

    def run(cwd, *arguments):
        result = subprocess.run([folder / "bin/synth", *arguments], cwd=cwd, env=environment, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    yield run
    shutil.rmtree(folder)


def test_the_wheel_holds_one_package_with_its_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"synth/service/api/web/index.html", "synth/scenes/default.yaml", "synth/assets/skeleton.yaml"} <= set(names)
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"synth"}


def test_the_installed_wheel_runs_the_demo(installed, tmp_path):
    assert "Preview: synth-demo/preview.jpg" in installed(tmp_path, "demo")
    assert synth.validate(tmp_path / "synth-demo") == []
    assert "serve" in installed(tmp_path, "--help")


def test_the_installed_wheel_renders_a_real_recording(data, installed, tmp_path):
    installed(tmp_path, "generate", data.resolve() / "c3d/cmu__02_01_walk.c3d", "--out", "ds", "--count", "4")
    assert "is sound" in installed(tmp_path, "validate", "ds")
