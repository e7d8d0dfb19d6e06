"""What every benchmark reports, and the clocks that they share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

PAPSCAN = (sys.executable, "-m", "scanner")


class Row(NamedTuple):
    what: str
    measured: str
    beside: str = ""
    """The peer or floor, measured in the same run."""
    target: str = ""


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def median_s(job: Callable[[], object], repeats: int = 5) -> float:
    def once_s() -> float:
        start_s = time.perf_counter()
        job()
        return time.perf_counter() - start_s

    return statistics.median(once_s() for _ in range(repeats))


def run(*command: object, **environment: str) -> Usage:
    """Run a whole process, which must succeed."""
    start_s = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )
    with process:
        assert process.stderr is not None
        messages = process.stderr.read()
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed: {messages.decode()}")
    wall_s = time.perf_counter() - start_s
    return Usage(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
