from types import SimpleNamespace

import psutil
import pytest
from data.exports import write

from mocodet.core import machine
from mocodet.core.machine import free_memory

MB = 2**20
NO_LIMIT_V1 = 9223372036854771712


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """A machine with 64,000 MB free, on which this process holds 100."""
    monkeypatch.setattr(machine, "ROOT", tmp_path, raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64_000 * MB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=100 * MB))
    for name in ("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def write_v1(folder, limit):
    """500 MB are used, of which 200 are cached files."""
    write(folder / "memory.limit_in_bytes", f"{limit}\n")
    write(folder / "memory.usage_in_bytes", f"{500 * MB}\n")
    write(
        folder / "memory.stat",
        f"active_file 0\ntotal_active_file {50 * MB}\ntotal_inactive_file {150 * MB}\n",
    )


def write_v2(folder, limit):
    write(folder / "memory.max", f"{limit}\n")
    write(folder / "memory.current", f"{500 * MB}\n")
    write(folder / "memory.stat", f"anon {300 * MB}\nactive_file {50 * MB}\ninactive_file {150 * MB}\n")


def test_a_system_without_cgroups():
    assert free_memory() == 64_000 * MB


@pytest.mark.parametrize(
    ("membership", "mount", "write_group"),
    [("5:cpu:/x\n4:memory:/docker/abc\n0::/\n", "memory", write_v1), ("0::/\n", "", write_v2)],
)
@pytest.mark.parametrize(("limit", "free"), [(2000, 1700), (200, 0), (100_000, 64_000)])
def test_a_container_sees_its_own_group_as_the_top_one(root, membership, mount, write_group, limit, free):
    write(root / "proc/self/cgroup", membership)
    write_group(root / "sys/fs/cgroup" / mount, limit * MB)
    assert free_memory() == free * MB


@pytest.mark.parametrize(
    ("line", "mount", "write_group", "no_limit"),
    [("4:memory", "memory", write_v1, NO_LIMIT_V1), ("0:", "", write_v2, "max")],
)
def test_the_limit_of_an_enclosing_group_counts(root, line, mount, write_group, no_limit):
    write(root / "proc/self/cgroup", f"{line}:/slurm/job_7/step_0\n")
    write_group(root / "sys/fs/cgroup" / mount / "slurm/job_7/step_0", no_limit)
    assert free_memory() == 64_000 * MB
    write_group(root / "sys/fs/cgroup" / mount / "slurm/job_7", 4000 * MB)
    assert free_memory() == 3700 * MB


@pytest.mark.parametrize(
    ("variables", "free"),
    [
        ({"SLURM_MEM_PER_NODE": "4000"}, 3900),
        ({"SLURM_MEM_PER_CPU": "1000", "SLURM_CPUS_ON_NODE": "3"}, 2900),
        ({"SLURM_MEM_PER_NODE": "0"}, 64_000),  # `--mem=0` asks for all of the node
    ],
)
def test_a_slurm_allocation_without_a_cgroup(monkeypatch, variables, free):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert free_memory() == free * MB
