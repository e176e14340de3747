import pytest

from viterbio.runtime import cores
from viterbio.runtime.parallel import count_threads


@pytest.fixture
def sixty_four(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "quota_of_cores", lambda: None)
    for name in cores._JOB_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.usefixtures("sixty_four")
@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, 64),
        ({"SLURM_CPUS_PER_TASK": "1", "SLURM_CPUS_ON_NODE": "8"}, 1),
        ({"SLURM_CPUS_ON_NODE": "8"}, 8),
        ({"NSLOTS": "4"}, 4),
        ({"SLURM_CPUS_PER_TASK": "128"}, 64),
        ({"SLURM_CPUS_PER_TASK": ""}, 64),
    ],
)
def test_threads_follow_the_job_scheduler(monkeypatch, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert count_threads(None) == expected
    assert count_threads(3) == 3


@pytest.mark.usefixtures("sixty_four")
def test_threads_follow_the_quota(monkeypatch):
    monkeypatch.setattr(cores, "quota_of_cores", lambda: 2)
    assert count_threads(None) == 2


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        (
            "3:cpu,cpuacct:/docker/abc\n2:memory:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_the_quota_is_read_from_either_version_of_control_groups(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text and f"{text}\n")
    assert cores.quota_of_cores(tmp_path) == expected
