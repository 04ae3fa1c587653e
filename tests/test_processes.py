import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from synth.processes import quotas, worker
from synth.processes.worker import Crashed, WorkerProcess

from .helpers import until


def script(folder, text):
    (folder / "script.py").write_text(text)
    return folder / "script.py"


def test_a_hung_child_is_replaced(tmp_path):
    with WorkerProcess() as child:
        first = child.call(os.getpid)
        assert child.call(os.getpid) == first
        with pytest.raises(Crashed, match="no progress"):
            child.call(runpy.run_path, script(tmp_path, "import time; time.sleep(60)"), timeout=1)
        assert child.call(os.getpid) != first


def test_only_the_memory_that_a_child_still_holds_gets_it_replaced(monkeypatch):
    monkeypatch.setattr(worker, "MEMORY_LIMIT", 100e6)
    callers = b"x" * 150_000_000
    with WorkerProcess() as child:
        first = child.call(os.getpid)
        child.call(exec, f"b'x' * int({len(callers)})")
        assert child.call(os.getpid) == first
        child.call(exec, f"import os; os.kept = b'x' * int({len(callers)})")
        assert child.call(os.getpid) != first


def test_a_child_and_its_temporary_files_go_when_its_parent_is_killed():
    program = (
        "import os; from synth.processes.worker import WorkerProcess; child = WorkerProcess(); "
        "print(child.call(os.getpid), child.call(os.getenv, 'TMPDIR'), flush=True); os.kill(os.getpid(), 9)"
    )
    pid, scratch = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    until(lambda: not Path(scratch).exists() and not Path(f"/proc/{pid}/fd/0").exists(), 10)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"cpu.max": "50000 100000", "memory.max": "1000000000"}),
        ("0::/pod/own", {"pod/cpu.max": "100000 100000", "pod/own/cpu.max": "max 9", "pod/memory.max": "1000000000"}),
        (
            "4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc",
            {
                "cpu/cpu.cfs_quota_us": "100000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "1000000000",
            },
        ),
    ],
    ids=["container", "parent group", "version 1"],
)
def test_a_containers_quotas_limit_the_cores_and_the_memory(tmp_path, monkeypatch, groups, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert quotas.cores(tmp_path) == 64
    for name, text in {"../../../proc/self/cgroup": groups, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    assert (quotas.cores(tmp_path), quotas.memory(tmp_path)) == (1, 1e9)
