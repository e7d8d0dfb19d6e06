"""Screening images that already exist."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scanner.errors import ImageError, InputError
from scanner.jobs import Progress, no_progress, usable_cores
from scanner.profile.analysis import AnalysisSettings
from scanner.readers.fields import FieldReader, reading
from scanner.readers.finding import find_images
from scanner.readers.imported import ImportedImage
from scanner.readers.layout import lay_out, plan_sites, tile_boxes
from scanner.readers.sources import Box
from scanner.readers.survey import Survey, survey_images
from scanner.screening.recipe import Recipe
from scanner.store import imports, runs, scans
from scanner.store.database import Store
from scanner.store.slides import SlideResult, get_run
from scanner.store.tiles import add_tile, verify_tiles
from scanner.tiles import Site
from scanner.workflows.screening import screening_alongside

_MOST_READERS = 8
_SAME_FILES = "Give the same files and pixel size as before, or start afresh with --rescan."


def analyze_images(
    store: Store,
    paths: Iterable[str | Path],
    barcode: str,
    um_per_px: float | None = None,
    settings: AnalysisSettings | None = None,
    *,
    rescan: bool = False,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> SlideResult:
    """Copy one slide's images into the store and screen them.

    A mistake in the arguments stores nothing. An unreadable image makes the slide incomplete.
    With `rescan`, the images become a new scan of a slide that has one already.
    """
    recipe = Recipe.load(settings or AnalysisSettings())
    survey = _survey(store, paths, um_per_px, recipe)
    simulated = any(source.simulated for source in survey.sources.values())
    try:
        scan_id = scans.create_scan(
            store, barcode, [], imported=True, simulated=simulated, rescan=rescan
        )
    except scans.BarcodeInUseError as in_use:
        in_use.remedy = (
            "Choose another name, finish its import with --resume, "
            "or add these images as a new scan of it with --rescan."
        )
        raise
    placed = _plan(store, scan_id, survey)
    run_id = runs.start_run(store, scan_id, recipe)
    return _Import(store, scan_id, survey, placed, recipe).run(run_id, stop, progress)


def resume_import(
    store: Store,
    paths: Iterable[str | Path],
    barcode: str,
    um_per_px: float | None = None,
    settings: AnalysisSettings | None = None,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> SlideResult:
    """Finish an import that was cut short or had bad files. It keeps the settings it began with."""
    scan = next(iter(scans.scans_of(store, barcode)), None)
    if scan is None or not scan.imported or scan.pruned_at:
        raise InputError(
            f"Slide '{barcode}' has no import to resume.", "Use --rescan to add these images."
        )
    run_id = runs.newest_run(store, scan.id)
    recipe = (
        runs.recipe_of(store, run_id) if run_id else Recipe.load(settings or AnalysisSettings())
    )
    survey = _survey(store, paths, um_per_px, recipe)
    verify_tiles(store, scan.id)
    placed = _plan(store, scan.id, survey)
    run_id = runs.unsigned_run(store, scan.id, recipe)
    return _Import(store, scan.id, survey, placed, recipe).run(run_id, stop, progress)


def _survey(
    store: Store, paths: Iterable[str | Path], um_per_px: float | None, recipe: Recipe
) -> Survey:
    found = find_images(map(Path, paths), skipping=store.folder)
    return survey_images(found, um_per_px, recipe.check_scale)


def _plan(store: Store, scan_id: int, survey: Survey) -> dict[str, ImportedImage]:
    """Plan each picture that has no plan yet, or whose plan was made from a bad file."""
    stored, sites = imports.imported_images(store, scan_id), scans.planned_sites(store, scan_id)
    settled = imports.settled_sites(store, scan_id)
    planned = {site.image for site in sites if site.image} | set(stored)
    begun = {site.image for site in sites if site.image and site.number in settled}
    _check_same_import(survey, stored, planned, begun)

    fresh = [
        name
        for name in survey.names
        if name not in begun and not (name in stored and _same_shape(survey, stored[name]))
    ]
    # A file that could not be read may turn out to hold several pictures, "name [1]" and so on.
    withdrawn = planned & {*fresh, *(name.rpartition(" [")[0] for name in fresh)}
    placed = lay_out(survey, {n: image for n, image in stored.items() if n not in withdrawn})
    more = plan_sites(survey, placed, fresh, max((site.number for site in sites), default=0) + 1)
    imports.revise_plan(store, scan_id, withdrawn, placed.values(), more)
    if survey.staged:
        scans.note_scan_problem(store, scan_id, survey.problem)
    return placed


def _check_same_import(
    survey: Survey, stored: dict[str, ImportedImage], planned: set[str], begun: set[str]
) -> None:
    """Cameras name every patient's files alike, so a wrong folder must not be mixed in."""
    given = set(survey.names)
    if planned and (given - planned) and not (given & planned and begun <= given):
        raise InputError(f"{min(given - planned)} was not part of that import.", _SAME_FILES)
    for name in sorted(begun & survey.sources.keys()):
        same_size = survey.sources[name].path.stat().st_size == stored[name].file_bytes
        if not (same_size and _same_shape(survey, stored[name])):
            raise InputError(f"{name} is not as it was when it was imported.", _SAME_FILES)


def _same_shape(survey: Survey, image: ImportedImage) -> bool:
    source = survey.sources.get(image.name)
    return (
        source is not None
        and (source.width_px, source.height_px) == (image.width_px, image.height_px)
        and math.isclose(survey.um_per_px[image.name], image.placement.scale)
    )


@dataclass(frozen=True)
class _Import:
    store: Store
    scan_id: int
    survey: Survey
    placed: dict[str, ImportedImage]
    recipe: Recipe

    def run(self, run_id: int, stop: threading.Event | None, progress: Progress) -> SlideResult:
        waiting = self._waiting_sites()
        done, total = 0, sum(map(len, waiting.values()))

        def count_site() -> None:
            nonlocal done
            done += 1
            if total > len(waiting):  # fields are only copied, which takes no time to speak of
                progress("Reading", done, total)

        with screening_alongside(self.store, run_id, stop=stop, progress=progress) as screening:

            def ended() -> bool:
                return screening.done() or bool(stop and stop.is_set())

            for name, sites in waiting.items():
                if ended():
                    break
                try:
                    self._read_image(name, sites, ended, count_site)
                except ImageError as error:
                    for site in sites:
                        scans.note_site_problem(self.store, self.scan_id, site.number, str(error))
        result = get_run(self.store, run_id)
        return replace(result, notes=result.notes + self.survey.notes)

    def _waiting_sites(self) -> dict[str, list[Site]]:
        settled = imports.settled_sites(self.store, self.scan_id)
        given, waiting = set(self.survey.names), defaultdict(list)
        for site in scans.planned_sites(self.store, self.scan_id):
            if site.image and site.image in given and site.number not in settled:
                waiting[site.image].append(site)
        return waiting

    def _read_image(
        self,
        name: str,
        sites: list[Site],
        ended: Callable[[], bool],
        count_site: Callable[[], None],
    ) -> None:
        if name in self.survey.refused:
            raise self.survey.refused[name]
        source = self.survey.sources[name]
        lossless = self.recipe.settings.stain.needs_lossless_tiles
        size_px = tile_boxes(source, self.survey.um_per_px[name])[0][2:]
        empty = []
        with (
            reading(source, self.placed[name], lossless) as reader,
            ThreadPoolExecutor(min(usable_cores(), _MOST_READERS), "read") as readers,
        ):
            read = partial(self._read_site, reader, size_px, ended)
            for site, is_empty in zip(sites, readers.map(read, sites), strict=True):
                empty += [site.number] * is_empty
                count_site()
        imports.drop_empty_sites(self.store, self.scan_id, empty)

    def _read_site(
        self, reader: FieldReader, size_px: tuple[int, int], ended: Callable[[], bool], site: Site
    ) -> bool:
        """Store its tile, or the reason that it has none. True if it is only glass."""
        if ended():
            return False
        try:
            take = reader.read(site.number, Box(site.offset_x_px, site.offset_y_px, *size_px))
        except ImageError as error:
            scans.note_site_problem(self.store, self.scan_id, site.number, str(error))
            return False
        if take:
            add_tile(self.store, self.scan_id, take)
        return take is None
