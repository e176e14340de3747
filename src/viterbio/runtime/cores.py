"""How many cores this process was given, which on a cluster or in a container is fewer than it can see."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

# What SLURM, PBS, Grid Engine and LSF tell a job. The first that is set counts.
_JOB_VARIABLES = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def available_cores() -> int:
    """Return the least of what the system, a job scheduler and a container's quota allow."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = (int(value) for name in _JOB_VARIABLES if (value := os.environ.get(name, "")).isdecimal())
    return max(min(visible, next(granted, visible), quota_of_cores() or visible), 1)


@cache
def quota_of_cores(root: Path = Path("/")) -> int | None:
    """Return the tightest CPU quota of this process's Linux control groups, rounded up."""
    return min(
        (math.ceil(quota) for folder in _groups(root) if (quota := _quota_in(folder)) > 0), default=None
    )


def _groups(root: Path) -> Iterator[Path]:
    """A group's parents bind it too, and a container sees its own group as the top one."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / part for part in (group, *group.parents))


def _quota_in(folder: Path) -> float:
    names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")  # Version 2, then the two of version 1.
    numbers = " ".join(_text(folder / name) for name in names).split()
    return int(numbers[0]) / int(numbers[1]) if len(numbers) == 2 and numbers[0].isdecimal() else 0.0


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
