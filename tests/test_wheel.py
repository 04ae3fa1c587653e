import os
import shutil
import subprocess
import sys
import zipfile

import synth


def test_the_wheel_runs_the_demo_outside_the_checkout(pytestconfig, tmp_path):
    root = pytestconfig.rootpath
    source = shutil.copytree(
        root, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "synth-demo*", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "synth/workers/web/index.html" in wheel.namelist()
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {"synth"}
    code = "import synth.assets, synth.cli.main; print(synth.assets.__file__); synth.cli.main.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(
        [sys.executable, "-c", code, "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.stdout.startswith(str(tmp_path / "site"))
    assert "Preview: synth-demo/preview.jpg" in result.stdout
    assert synth.validate(tmp_path / "synth-demo") == []
