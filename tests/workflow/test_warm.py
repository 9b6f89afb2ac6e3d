"""Jobs that start as forks of one process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from workflow.project import ROOT

from mocodet.jobs import warm

JOBS = """
import os, pathlib, time
from mocodet.core.errors import InputError
from mocodet.jobs.job import Job

class Tell(Job):
    name = "tell"
    then: str = ""

    def run(self, out):
        print(os.environ["WORD"], os.getpid(), os.getppid(), flush=True)
        out.touch()
        if self.then == "wait":
            time.sleep(600)
        if self.then == "refuse":
            raise InputError("no such thing")
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "own_jobs.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv(warm.ADDRESS, "")
    with warm.start() as process:
        yield process


def job(folder, record="{}", threads=1):
    return subprocess.Popen(
        [sys.executable, ROOT / "scripts/job.py", ROOT / "src", "own_jobs:Tell", "out", "log", record],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": str(threads), "WORD": "é"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_job_has_its_command_s_folder_environment_and_streams(server, tmp_path, threads):
    command = job(tmp_path, threads=threads)
    word, _, parent = command.communicate()[0].split()
    assert (word, command.returncode) == ("é", 0)
    assert int(parent) == (server.pid if threads == 1 else os.getpid())
    assert (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("record", "message"), [('{"then": "refuse"}', "no such thing"), ("[]", "Traceback")]
)
def test_a_failed_job_fails_its_command_and_no_later_one(server, tmp_path, record, message):
    command = job(tmp_path, record)
    assert message in command.communicate()[1]
    assert command.returncode == 1
    assert int(job(tmp_path).communicate()[0].split()[2]) == server.pid


@pytest.mark.parametrize("victim", ["command", "fork"])
def test_a_command_and_its_fork_end_together(server, tmp_path, victim):
    command = job(tmp_path, '{"then": "wait"}')
    fork = int(command.stdout.readline().split()[1])
    os.kill(fork if victim == "fork" else command.pid, signal.SIGKILL)
    errors = command.communicate(timeout=60)[1]  # the pipes stay open while either lives
    assert command.returncode != 0
    assert ("was killed" in errors) == (victim == "fork")


def test_the_server_leaves_nothing_behind_and_jobs_then_start_by_themselves(server, tmp_path):
    folder = Path(os.environ[warm.ADDRESS]).parent
    assert folder.stat().st_mode & 0o077 == 0
    server.communicate(timeout=60)
    assert not folder.exists()
    assert int(job(tmp_path).communicate()[0].split()[2]) == os.getpid()
