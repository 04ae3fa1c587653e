"""Writes 0.1.0.tar.xz, the files that release 0.1.0 stores, from simulated recordings.

Run it with that release installed, and never with a later one:

    git worktree add ../release 2b994de && make -C ../release setup
    ../release/.venv/bin/python -P tests/released/make.py
"""

import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image
from transformers import ResNetConfig, ResNetModel

import synth
from synth.mocap.simulation import simulate, write_c3d

ARCHIVE = Path(__file__).resolve().with_name("0.1.0.tar.xz")
SYNTH = [sys.executable, "-P", "-c", "from synth.cli.main import main; main()"]
JOB = """\
recordings: [recordings]
count: 12
size: [96, 72]
quality: draft
splits: {train: 0.5, val: 0.25, test: 0.25}
hard_cases: {group: 0.3, occluder: 0.4}
truth: [depth, parts, surface, amodal, body]
"""


def write_inputs():
    for name in "walk", "run", "squat":
        simulation = simulate(name)
        points = 1000 * np.stack(list(simulation.markers.values()), 1)[:90:2]
        write_c3d(Path(f"recordings/{name}.c3d"), list(simulation.markers), points, simulation.rate / 2)
    Path("job.yaml").write_text(JOB)
    Path("tiles/textures").mkdir(parents=True)
    Image.fromarray((np.indices((8, 8)).sum(0) % 2 * 200).astype("uint8")).save("tiles/textures/checks.png")
    config = ResNetConfig(embedding_size=32, hidden_sizes=[32, 32], depths=[1, 1], layer_type="basic")
    ResNetModel(config).save_pretrained("backbone")


@contextmanager
def killed_afterwards(*arguments):
    with subprocess.Popen([*SYNTH, *map(str, arguments)]) as process:
        try:
            yield
        finally:
            process.kill()


def wait_for_shards(dataset):
    while len(list(Path(dataset, ".work/shards").glob("[!.]*"))) < 2:
        time.sleep(0.01)


def write_store():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    client = synth.Client(f"http://127.0.0.1:{port}", os.environ["SYNTH_TOKEN"])
    with killed_afterwards("serve", "--port", port, "--workers", 1):
        while True:
            with suppress(synth.SynthError):
                client.jobs()
                break
            time.sleep(0.5)
        client.wait(client.submit("recordings/walk.c3d", count=4, size=(96, 72), quality="draft", assets=["tiles"]))
        wait_for_shards(f"store/jobs/{client.submit('job.yaml')}/dataset")


def main():
    os.environ.update(SYNTH_ASSETS="assets", SYNTH_STORE="store", SYNTH_TOKEN="only-for-this-script")
    write_inputs()
    synth.add_assets("tiles", "tiles", "CC0")
    synth.fit("recordings/walk.c3d", "fit")
    synth.generate("job.yaml", "dataset", workers=1)
    with killed_afterwards("generate", "job.yaml", "--out", "unfinished", "--workers", 1):
        wait_for_shards("unfinished")
    write_store()
    study = "study dataset --out study --seeds 1 --epochs 2 --batch 4 --size 64 64 --backbone backbone"
    subprocess.run([*SYNTH, *study.split()], check=True)
    Path("fit/walk.png").unlink()
    for folder in "tiles", "backbone", "study/visible-seed0", "study/random-seed0":
        shutil.rmtree(folder)
    for key in Path().glob("*.key.json"):  # the only files that hold absolute paths
        key.write_text(key.read_text().replace(str(Path.cwd()), "/lab"))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
