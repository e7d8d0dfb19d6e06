"""How long jobs report back. They take a stop event and one of these, and never print."""

import os
from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with an activity, such as "Scanning", its steps done and its steps in all."""


def no_progress(activity: str, done: int, total: int) -> None:
    """The default for callers who do not watch."""


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
