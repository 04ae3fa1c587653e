"""What release 0.1.0 stored, from simulated recordings. `make.py` wrote it, and it is never written again.

| Path | Holds |
|---|---|
| `recordings/`, `job.yaml` | three short C3D files, and the job of 12 images that was run on them |
| `dataset/`, `dataset.key.json` | that job, finished. The key says that the recordings were in `/lab/recordings` |
| `unfinished/`, `unfinished.key.json` | that job, killed after its first shards |
| `fit/` | `synth fit` on the walk, without its picture |
| `study/` | `synth study` on a tiny backbone, with the weights of one arm, `all-seed0` |
| `assets/tiles/` | a pack with one texture; `assets/` is a SYNTH_ASSETS |
| `store/` | the service's store, with a finished job of 4 images that used the pack, and `job.yaml` killed midway |
"""

import tarfile
from pathlib import Path


def unpack(folder):
    """A copy of the files in this folder, which is returned."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder
