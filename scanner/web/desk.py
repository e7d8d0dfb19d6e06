"""The server's one owner of the instrument. Its jobs outlive the requests that start them."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from drivers.errors import DeviceError, LimitError
from scanner.acquisition.instrument import Instrument, reserve_instrument
from scanner.errors import InputError, PapscanError
from scanner.profile.loading import Profile
from scanner.store.doubts import ConflictError

log = logging.getLogger(__name__)

RELEASE_AFTER_S = 120
"""An instrument that is left alone this long is let go, so that commands can have it."""

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Step:
    """How far one activity of a job has come."""

    done: int
    total: int
    first_done: int
    started_at_s: float

    @property
    def left_s(self) -> float | None:
        made = self.done - self.first_done
        return (
            (time.monotonic() - self.started_at_s) / made * (self.total - self.done)
            if made
            else None
        )


@dataclass
class Job:
    kind: str
    person: str
    slide: str | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    steps: dict[str, Step] = field(default_factory=dict)
    future: Future[Any] = field(default_factory=Future)

    def progress(self, activity: str, done: int, total: int) -> None:
        first = self.steps.get(activity) or Step(done, total, done, time.monotonic())
        self.steps = self.steps | {
            activity: Step(done, total, first.first_done, first.started_at_s)
        }


class Desk:
    """Everything that touches a device runs on one thread, as some drivers require."""

    def __init__(self, profile: Profile | None, store_folder: Path) -> None:
        self.profile_or_none = profile
        self._store_folder = store_folder
        self.job: Job | None = None
        """The one under way, or else the last."""
        self._worker = ThreadPoolExecutor(1, "instrument")
        self._lock = threading.Lock()
        self._held = ExitStack()
        self._instrument: Instrument | None = None
        self._used_at_s = 0.0
        self._closed = threading.Event()
        if profile:
            threading.Thread(target=self._release_when_idle, daemon=True).start()

    @property
    def profile(self) -> Profile:
        if self.profile_or_none is None:
            raise InputError(
                "This workstation has no instrument.", "Start `papscan serve` with --profile."
            )
        return self.profile_or_none

    @property
    def running(self) -> Job | None:
        job = self.job
        return job if job and not job.future.done() else None

    def start(self, job: Job, work: Callable[[Instrument], object]) -> None:
        with self._lock:
            job.future = self._submit(work)
            self.job = job

    def do(self, action: Callable[[Instrument], Outcome]) -> Outcome:
        """Something brief, such as a frame or a step, between jobs."""
        with self._lock:
            future = self._submit(action)
        return future.result()

    def close(self) -> None:
        """A scan under way stops cleanly, and can be resumed."""
        self._closed.set()
        if job := self.running:
            job.stop.set()
        self._worker.submit(self._release)
        self._worker.shutdown()

    def _submit(self, work: Callable[[Instrument], Outcome]) -> Future[Outcome]:
        if job := self.running:
            raise ConflictError(
                f"The instrument is busy with a {job.kind} for {job.person}.", "Wait for it to end."
            )
        return self._worker.submit(self._run, self.profile, work)

    def _run(self, profile: Profile, work: Callable[[Instrument], Outcome]) -> Outcome:
        try:
            if self._instrument is None:
                reserved = reserve_instrument(profile, store_folder=self._store_folder)
                self._instrument = self._held.enter_context(reserved)
            return work(self._instrument)
        except (PapscanError, LimitError):
            raise
        except DeviceError:
            self._release()  # so that the next use connects afresh, as after a pulled cable
            raise
        except Exception:
            log.exception("The instrument's job failed")
            self._release()
            raise
        finally:
            self._used_at_s = time.monotonic()

    def _release(self, if_idle_s: float = 0.0) -> None:
        if time.monotonic() - self._used_at_s >= if_idle_s:
            self._instrument = None
            self._held.close()

    def _release_when_idle(self) -> None:
        while not self._closed.wait(10):
            if self._instrument and not self.running:
                self._worker.submit(self._release, RELEASE_AFTER_S)
