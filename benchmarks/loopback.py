"""A Dask scheduler and workers on this computer, each a process of its own."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

_ONLY_HERE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_ONE_THREAD = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0")


class Loopback(NamedTuple):
    address: str
    scheduler: subprocess.Popen[bytes]
    workers: list[subprocess.Popen[bytes]]
    """Each is named by its place here."""


@contextmanager
def loopback_cluster(folder: Path, workers: int, options: Sequence[str] = ()) -> Iterator[Loopback]:
    """The workers may still be starting."""
    with ExitStack() as stack, (folder / "dask.log").open("wb") as log:

        def start(*words: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "dask", *words, *_ONLY_HERE, *options]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = _await_address(scheduler, folder)
        started = [start("worker", address, "--name", str(n), *_ONE_THREAD) for n in range(workers)]
        yield Loopback(address, scheduler, started)


def _await_address(scheduler: subprocess.Popen[bytes], folder: Path) -> str:
    while scheduler.poll() is None:
        try:
            return str(json.loads((folder / "scheduler.json").read_text())["address"])
        except (FileNotFoundError, ValueError):
            time.sleep(0.1)
    raise RuntimeError((folder / "dask.log").read_text())
