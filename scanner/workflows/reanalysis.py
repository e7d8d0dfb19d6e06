"""Screening stored slides again, as with a new model. Each gains a run and keeps its verdicts."""

from __future__ import annotations

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scanner.errors import ModelError
from scanner.jobs import Progress, counting, no_progress
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.store import runs
from scanner.store.database import Store
from scanner.store.history import PastRun, runs_of
from scanner.store.reports import Signed, standing_reports
from scanner.store.scans import get_scan
from scanner.store.slides import (
    SlideResult,
    get_run,
    get_slide,
    list_slides,
)
from scanner.vocabulary import SUSPICIOUS_PRIORITY, Stain, Status
from scanner.workflows.screening import finish_run, screen_run

if TYPE_CHECKING:
    from scanner.workflows.cluster import Cluster

NOTABLE_CHANGE = 0.005
"""A smaller change of priority does not show in a listing's two decimals."""


class Change(NamedTuple):
    slide: str
    look_again: bool
    """It was signed out as negative, and now ranks high."""
    signed_as: str | None
    priority_before: float | None
    priority: float
    flagged_before: int | None
    flagged: int
    status: Status
    simulated: bool


@dataclass
class Reanalysis:
    screened: list[SlideResult] = field(default_factory=list)
    up_to_date: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each could not be screened again."""
    changes: list[Change] = field(default_factory=list)
    """Those to look at again first, then by how far their priority rose."""


def reanalyze(
    store: Store,
    barcodes: Collection[str] = (),
    settings: AnalysisSettings | None = None,
    *,
    again: bool = False,
    cluster: Cluster | None = None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Reanalysis:
    """Screen the named slides again or, with none named, all that this recipe has not screened.

    `again` screens those too. Each slide keeps its own stain. Repeating a call that was cut short
    goes on where it stopped, and its changes include the slides done before.
    """
    settings, stop = settings or AnalysisSettings(), stop or threading.Event()
    slides = [get_slide(store, name) for name in dict.fromkeys(barcodes)] or list_slides(store)
    job = _Job(store, settings, bool(barcodes), again, cluster, stop, progress)
    for slide in counting(progress, "Slides", slides):
        job.screen(slide)
        if stop.is_set():
            break
    job.outcome.changes.sort(
        key=lambda c: (not c.look_again, (c.priority_before or 0) - c.priority)
    )
    return job.outcome


class _Job:
    def __init__(
        self,
        store: Store,
        settings: AnalysisSettings,
        named: bool,
        again: bool,
        cluster: Cluster | None,
        stop: threading.Event,
        progress: Progress,
    ) -> None:
        self._store, self._settings, self._cluster = store, settings, cluster
        self._again, self._stop, self._progress = named or again, stop, progress
        self._restain = named and "stain" in settings.model_fields_set
        self._recipes = {settings.stain: Recipe.load(settings)}  # a bad model stops the job now
        self._signed = standing_reports(store)
        self.outcome = Reanalysis()

    def screen(self, slide: SlideResult) -> None:
        if get_scan(self._store, slide.scan).pruned_at:
            self.outcome.skipped[slide.slide] = "Its tiles were deleted."
            return
        past = runs_of(self._store, slide.scan)
        try:
            recipe = self._recipe_for(past)
        except ModelError as unfit:
            self.outcome.skipped[slide.slide] = unfit.cause
            return
        run_id, is_done = self._choose_run(slide.scan, past, recipe)
        if is_done:
            self.outcome.up_to_date.append(slide.slide)
        elif self._screen_tiles(run_id, recipe):
            self.outcome.screened.append(finish_run(self._store, run_id))
        else:
            return
        earlier = [run for run in past if run.id < run_id and run.status]
        # Against the last run by another recipe, so that repeating the job hides no change.
        before = min(earlier, key=lambda run: run.follows(recipe), default=None)
        if change := _change(get_run(self._store, run_id), before, self._signed.get(slide.slide)):
            self.outcome.changes.append(change)

    def _recipe_for(self, past: list[PastRun]) -> Recipe:
        stain = self._settings.stain
        if past and not self._restain:
            stain = Stain(past[0].settings["stain"])
        if stain not in self._recipes:
            self._recipes[stain] = Recipe.load(self._settings.model_copy(update={"stain": stain}))
        return self._recipes[stain]

    def _choose_run(self, scan_id: int, past: list[PastRun], recipe: Recipe) -> tuple[int, bool]:
        """The run to go on with, and whether it is done already."""
        if past and (newest := past[0]).follows(recipe) and not (newest.status and self._again):
            if newest.status not in (None, Status.INCOMPLETE):
                return newest.id, True
            if not runs.run_is_signed(self._store, newest.id):
                runs.reopen_run(self._store, newest.id)
                return newest.id, False
        return runs.start_run(self._store, scan_id, recipe), False

    def _screen_tiles(self, run_id: int, recipe: Recipe) -> bool:
        """False if it was stopped, which leaves the run open and the slide showing its old one."""
        screen = partial(screen_run, self._store, run_id, stop=self._stop, progress=self._progress)
        if self._cluster is None:
            screen()
        else:
            with self._cluster.screening_with(recipe) as (executor, workers):
                screen(executor=executor, workers=workers)
        return not self._stop.is_set()


def _change(now: SlideResult, before: PastRun | None, signed: Signed | None) -> Change | None:
    if before is None or before.priority is None:
        return None
    look_again = bool(signed and signed.negative and now.priority >= SUSPICIOUS_PRIORITY)
    moved = abs(now.priority - before.priority) >= NOTABLE_CHANGE or now.status != before.status
    if not (look_again or moved):
        return None
    return Change(
        slide=now.slide,
        look_again=look_again,
        signed_as=(signed.category or signed.adequacy) if signed else None,
        priority_before=before.priority,
        priority=now.priority,
        flagged_before=before.flagged,
        flagged=now.flagged,
        status=now.status,
        simulated=now.simulated,
    )
