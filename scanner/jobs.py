"""How long jobs report back. They take a stop event and one of these, and never print."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from scanner.errors import StoppedError

Step = TypeVar("Step")
Progress = Callable[[str, int, int], None]
"""Called with an activity, such as "Scanning", its steps done and its steps in all."""


def no_progress(activity: str, done: int, total: int) -> None:
    """The default for callers who do not watch."""


def stopping(progress: Progress, stop: threading.Event | None) -> Progress:
    """`progress`, which raises at the first report after `stop` is set."""

    def report(activity: str, done: int, total: int) -> None:
        if stop and stop.is_set():
            raise StoppedError
        progress(activity, done, total)

    return report


def counting(progress: Progress, activity: str, steps: Collection[Step]) -> Iterator[Step]:
    """The steps of a loop, reporting each once it is done."""
    progress(activity, 0, len(steps))
    for done, step in enumerate(steps, 1):
        yield step
        progress(activity, done, len(steps))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
