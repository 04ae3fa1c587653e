"""The rate and the workers' memory through the transfer benchmark's job.

With an argument, the dataset is kept in that folder.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import HERE, SYNTH, data, show

sys.path.append(str(HERE.parent))
from tests.farm import resident_megabytes, workers_of

IMAGES, STRETCH = 5000, 1000


def main(folder: Path) -> None:
    job, out = folder / "job.yaml", folder / "ds"
    job.write_text(f"recordings: ['{data() / 'c3d'}']\ncount: {IMAGES}\n")
    readings, quiet = [], subprocess.DEVNULL
    with subprocess.Popen([SYNTH, "generate", job, "--out", out], stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(OSError):
                readings += [(time.time(), pid, resident_megabytes(pid)) for pid in workers_of(process.pid)]
            time.sleep(2)
    if process.returncode:
        sys.exit(f"synth generate {job} failed.")
    written, rows = np.sort([path.stat().st_mtime for path in out.glob("images/*/*.jpg")]), []
    for first in range(0, IMAGES, STRETCH):
        start, stop = written[first], written[first + STRETCH - 1]
        during = [(pid, megabytes) for when, pid, megabytes in readings if start <= when <= stop]
        row = {"images": f"{first + 1} to {first + STRETCH}", "images/s": (STRETCH - 1) / (stop - start)}
        rows.append(row | {"largest worker, MB": max(size for _, size in during)})
    show(f"{IMAGES} images, by {len({pid for _, pid, _ in readings})} processes in all", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
