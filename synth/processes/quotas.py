"""How many cores and how much memory this process may use, in a container too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cores(root: Path = Path("/")) -> int:
    """The cores that it may run on, or fewer if a control group's CPU quota is less. `root` holds /proc and /sys."""
    limits = [len(os.sched_getaffinity(0))]
    for group in _groups(root, "cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):  # the other version's file, or "max"
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                limits += [math.ceil(quota / period)] * (quota > 0)
    return min(limits)


def memory(root: Path = Path("/")) -> int:
    """The machine's memory in bytes, or a control group's limit if that is less."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _groups(root, "memory"):
        for name in "memory.max", "memory.limit_in_bytes":
            with suppress(OSError, ValueError):
                limits.append(int((group / name).read_text()))
    return min(limits)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's control groups, of either version, and of all the groups above them."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                mount = root / "sys/fs/cgroup" / (controller if controllers else "")
                yield from (mount / group for group in (own, *own.parents))
