"""Stopping a job that has no partial result to hand back."""

import threading

from scanner.errors import PapscanError
from scanner.jobs import Progress


class StoppedError(PapscanError):
    def __init__(self) -> None:
        super().__init__("The job was stopped before its end.", "Start it again.")


def stopping(progress: Progress, stop: threading.Event | None) -> Progress:
    """`progress`, which raises at the first report after `stop` is set."""

    def report(activity: str, done: int, total: int) -> None:
        if stop and stop.is_set():
            raise StoppedError
        progress(activity, done, total)

    return report
