"""What every benchmark reports, and the clocks that they share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

PAPSCAN = (sys.executable, "-m", "scanner")

# A child's peak memory counts from its parent's, so each command gets a small parent.
_STOPWATCH = """
import resource, subprocess, sys, time
start_s = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status)
"""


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
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | environment,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return Usage(*map(float, done.stdout.split()))
