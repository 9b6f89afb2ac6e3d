"""Starting jobs from a process that has already imported their libraries, which takes longer than most jobs.

On one machine, Snakemake starts this module as a server. A job's command hands its arguments, environment
and streams to a fork of it, waits for the exit status, and takes the fork along if it is killed.
"""

import atexit
import gc
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

ADDRESS = "MOCODET_WARM"  # in the environment
LEARNERS = ("lightgbm", "scipy.optimize", "sklearn.svm")  # which the jobs for each class import late
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def start() -> subprocess.Popen | None:
    """Start the server, for the jobs that this process starts. It ends when this does."""
    address = Path(tempfile.mkdtemp(prefix="mocodet-"), "jobs")  # in a folder that only its owner can enter
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:  # such as for a long path; jobs then start by themselves
            address.parent.rmdir()
            return None
        listener.listen()
        os.environ[ADDRESS] = str(address)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD,
            pass_fds=[listener.fileno()],
        )
    atexit.register(server.__exit__, None, None, None)  # closes its input, and waits for it
    return server


def run(arguments: list[str]) -> int:
    """A job's exit status. It runs in this process if there is no server, or if it has several threads."""
    with socket.socket(socket.AF_UNIX) as server:
        address = os.environ.get(ADDRESS) if os.environ.get("OMP_NUM_THREADS") == "1" else None
        if address and server.connect_ex(address) == 0:
            socket.send_fds(server, [b" "], [1, 2])
            server.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
            if status := server.recv(1):
                return status[0]
            sys.exit("the job's process was killed, perhaps for lack of memory")
    from mocodet.jobs.runner import main

    return main(*arguments)


def serve(listener: socket.socket) -> None:
    """Until the process that started it has ended, which closes the standard input."""
    folder = Path(listener.getsockname()).parent
    try:
        with listener, suppress(KeyboardInterrupt):
            while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
                _accept(listener)
                _collect_forks(os.WNOHANG)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _collect_forks(0)


def _collect_forks(options: int) -> None:
    """Those that have ended. Their CPU time then counts as this process's, and in turn as Snakemake's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _accept(listener: socket.socket) -> None:
    command, _ = listener.accept()
    with command, command.makefile("rb") as lines:
        _, streams, _, _ = socket.recv_fds(command, 1, 2)
        if (request := lines.readline()).endswith(b"\n"):  # or the command was killed meanwhile
            arguments, folder, environment = json.loads(request)
            _prepare(arguments[0])
            if os.fork() == 0:
                try:
                    listener.close()
                    _take_the_place_of(command, streams, folder, environment)
                    command.send(bytes([resolve_name("mocodet.jobs.runner:main")(*arguments)]))
                except Exception:
                    traceback.print_exc()
                    command.send(bytes([1]))
                finally:
                    os._exit(0)
    for stream in streams:
        os.close(stream)


@cache
def _prepare(location: str) -> None:
    """Do once what every job of this kind would do first."""
    from numba.core.registry import cpu_target

    from mocodet.jobs.job import ClassJob

    import_module("mocodet.jobs.runner")
    if issubclass(resolve_name(location), ClassJob):
        for library in LEARNERS:
            import_module(library)
    cpu_target.target_context.refresh()  # as numba does before it loads a kernel
    gc.freeze()


def _take_the_place_of(
    command: socket.socket, streams: list[int], folder: str, environment: dict[str, str]
) -> None:
    def end_with_it() -> None:
        with suppress(OSError):
            command.recv(1)
        os._exit(1)

    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=end_with_it, daemon=True).start()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
