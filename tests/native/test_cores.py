import os

import pytest

from fuzzyseg.native import cores
from fuzzyseg.native.threads import thread_count


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A host with 64 cores, on which this process has the given control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(cores, "_OWN_GROUPS", str(tmp_path / "own"))
    monkeypatch.setattr(cores, "_GROUPS_FOLDER", str(tmp_path))
    for name in ("SLURM_CPUS_PER_TASK", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)

    def set_up(own, files):
        for name, text in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    return set_up


VERSION_1 = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/"


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        pytest.param("0::/", {"cpu.max": "200000 100000"}, 2, id="container"),
        pytest.param("0::/", {"cpu.max": "50000 100000"}, 1, id="half-a-core"),
        pytest.param("0::/", {"cpu.max": "max 100000"}, 64, id="no-quota"),
        pytest.param("0::/", {"cpu.max": "9900000 100000"}, 64, id="more-than-the-host"),
        pytest.param("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3, id="parent"),
        pytest.param(VERSION_1, {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4, id="v1"),
        pytest.param(VERSION_1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64, id="v1-none"),
        pytest.param("nonsense", {"cpu.max": "nonsense"}, 64, id="unreadable"),
    ],
)
def test_a_cpu_quota_limits_jobs_and_threads(host, own, files, expected):
    host(own, files)
    assert cores.usable_cores() == thread_count() == expected


@pytest.mark.parametrize(("given", "expected"), [("4", 4), ("100", 8), ("0", 8), ("", 8), ("4(x2)", 8)])
def test_slurms_cores_for_a_task_are_a_limit_too(host, monkeypatch, given, expected):
    host("0::/", {"cpu.max": "800000 100000"})
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", given)
    assert cores.usable_cores() == expected
