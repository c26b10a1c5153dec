"""How many cores this process has been given. A container or a cluster job sees all of the host's."""

import math
import os
from functools import cache

_OWN_GROUPS = "/proc/self/cgroup"
_GROUPS_FOLDER = "/sys/fs/cgroup"


def usable_cores() -> int:
    """The least of the cores that the process may run on, its CPU quota, and SLURM_CPUS_PER_TASK."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    slurm = os.environ.get("SLURM_CPUS_PER_TASK", "").strip()
    allotted = int(slurm) if slurm.isdecimal() else 0
    return min(visible, allotted or visible, _quota(_OWN_GROUPS, _GROUPS_FOLDER) or visible)


@cache
def _quota(own_groups: str, groups_folder: str) -> int | None:
    """The tightest CPU quota of this process's control groups, in whole cores."""
    quotas = []
    for line in _text(own_groups).splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:  # cgroup version 2
            top = groups_folder
        elif "cpu" in controllers.split(","):
            top = os.path.join(groups_folder, "cpu")
        else:
            continue
        # A group is bound by those above it. In a container the group's own folder may be the top one.
        steps = [step for step in group.split("/") if step]
        quotas += [_quota_in(os.path.join(top, *steps[:depth])) for depth in range(len(steps) + 1)]
    return min(filter(None, quotas), default=None)


def _quota_in(folder: str) -> int | None:
    """A quota is microseconds of CPU time in each period. Without one, it reads "max" or -1."""
    words = _text(f"{folder}/cpu.max").split()
    if not words:
        words = _text(f"{folder}/cpu.cfs_quota_us").split() + _text(f"{folder}/cpu.cfs_period_us").split()
    try:
        quota, period = map(int, words)
    except ValueError:
        return None
    return math.ceil(quota / period) if quota > 0 and period > 0 else None


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
