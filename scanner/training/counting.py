"""Progress through a loop."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from scanner.jobs import Progress

Step = TypeVar("Step")


def counting(progress: Progress, activity: str, steps: Sequence[Step]) -> Iterator[Step]:
    progress(activity, 0, len(steps))
    for done, step in enumerate(steps, 1):
        yield step
        progress(activity, done, len(steps))
