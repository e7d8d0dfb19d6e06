"""Screening images that already exist."""

import threading
from collections.abc import Iterable
from pathlib import Path

from scanner.errors import ImageError
from scanner.jobs import Progress, no_progress
from scanner.profile.analysis import AnalysisSettings
from scanner.readers.fields import plan_fields
from scanner.screening.recipe import Recipe
from scanner.store.database import Store
from scanner.store.runs import start_run
from scanner.store.scans import create_scan, note_site_problem
from scanner.store.slides import SlideResult, get_run
from scanner.store.tiles import add_tile
from scanner.workflows.screening import screening_alongside


def analyze_images(
    store: Store,
    paths: Iterable[str | Path],
    barcode: str,
    um_per_px: float | None = None,
    settings: AnalysisSettings | None = None,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> SlideResult:
    """Copy one slide's images into the store and screen them.

    A mistake in the arguments stores nothing. An unreadable image makes the slide incomplete.
    """
    recipe = Recipe.load(settings or AnalysisSettings())
    fields = plan_fields([Path(path) for path in paths], um_per_px)
    for scale in {field.um_per_px for field in fields}:
        recipe.check_scale(scale)

    scan_id = create_scan(store, barcode, [field.site for field in fields], imported=True)
    run_id = start_run(store, scan_id, recipe)
    with screening_alongside(store, run_id, stop=stop, progress=progress) as screening:
        for field in fields:
            if screening.done():
                break
            try:
                add_tile(store, scan_id, field.read())
            except ImageError as error:
                note_site_problem(store, scan_id, field.site.number, str(error))
    return get_run(store, run_id)
