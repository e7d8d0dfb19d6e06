"""Scanning a slide, and taking up a scan that was cut short or has bad tiles."""

import logging
import math
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from scanner.acquisition.glass import StoredField, can_be_known
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.plan import Layout
from scanner.acquisition.station import Station, open_station
from scanner.acquisition.survey import Survey, survey
from scanner.errors import InputError, ScanError
from scanner.geometry import Transform
from scanner.jobs import Progress, no_progress
from scanner.profile.loading import Profile
from scanner.screening.recipe import Recipe
from scanner.store import runs, scans
from scanner.store.barcodes import clean_barcode
from scanner.store.database import Store
from scanner.store.scans import BarcodeInUseError, Scan
from scanner.store.slides import SlideResult, get_run
from scanner.store.tiles import current_tiles, verify_tiles
from scanner.tiles import Site
from scanner.vocabulary import Status
from scanner.workflows.attending import attended, bytes_needed, check_room
from scanner.workflows.glass import refuse_last_glass, require_glass, scanned_area, stored_fields
from scanner.workflows.scan_pass import ScanPass
from scanner.workflows.screening import screening_alongside

log = logging.getLogger(__name__)


def scan_slide(
    store: Store,
    profile: Profile,
    barcode: str,
    *,
    rescan: bool = False,
    instrument: Instrument | None = None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> SlideResult:
    """Scan the slide on the stage, and screen its tiles while the stage moves.

    Only a `rescan` may use a barcode again, and only for the same glass. Nothing is stored until
    the slide has been looked over; from then on every finished tile is kept, whatever happens.
    """
    barcode = clean_barcode(barcode)
    earlier = scans.earlier_scans(store, barcode)
    if earlier and not rescan:
        raise BarcodeInUseError(
            barcode, "Use --resume to finish its scan, or --rescan to scan the same glass again."
        )
    recipe = Recipe.load(profile.analysis)
    with (
        attended(store, "scan"),
        open_station(profile, barcode, store.folder, instrument, stop) as station,
    ):
        _log_start(barcode, station, profile)
        calibration = station.scope.calibration
        recipe.check_scale(calibration.um_per_px)
        _check_fit(store, station, _layout(station, profile, Transform()).plan(), recipe)
        seen = survey(station.scope, station.area, station.focus_um, progress)
        seen.require_sharp()
        known = (stored_fields(store, scan.id) for scan in earlier)
        fields = next(filter(can_be_known, known), [])
        to_stage = _identify(store, station, seen, profile, barcode, fields)
        layout = _layout(station, profile, to_stage)
        scan_id = scans.create_scan(
            store,
            barcode,
            plan := layout.plan(),
            simulated=station.simulated,
            profile=profile.model_dump(mode="json"),
            calibration=calibration.record(),
            layout=layout.record(),
            rescan=rescan,
        )
        run_id = runs.start_run(store, scan_id, recipe)
        work = ScanPass(store, scan_id, station.scope, seen, to_stage, recipe.settings.stain)
        work.run(run_id, plan, profile.scan.follow_um, stop, progress)
    return get_run(store, run_id)


def resume_scan(
    store: Store,
    profile: Profile,
    barcode: str,
    *,
    retake: Collection[int] = (),
    instrument: Instrument | None = None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> SlideResult:
    """Take the tiles that the slide's newest scan lacks or has bad, and any numbered in `retake`.

    The glass must be the same, but may have been taken out and put back.
    """
    scan = _resumable_scan(store, barcode)
    verify_tiles(store, scan.id)
    missing = _missing_sites(store, scan, retake)
    run_id = runs.newest_run(store, scan.id)
    recipe = runs.recipe_of(store, run_id) if run_id else Recipe.load(profile.analysis)
    if not missing and not scan.problem:
        return _finish_screening(store, scan, recipe, stop, progress)
    with (
        attended(store, "resume"),
        open_station(profile, barcode, store.folder, instrument, stop) as station,
    ):
        _log_start(barcode, station, profile)
        _check_same_optics(station, scan)
        _check_fit(store, station, missing, recipe)
        seen = survey(station.scope, scanned_area(scan), station.focus_um, progress)
        fields = stored_fields(store, scan.id)
        if station.scope.sees_glass and not can_be_known(fields):
            fields, missing = [], scans.planned_sites(store, scan.id)  # they may be of any glass
        to_stage = _identify(store, station, seen, profile, scan.barcode, fields)
        run_id = runs.unsigned_run(store, scan.id, recipe)
        work = ScanPass(store, scan.id, station.scope, seen, to_stage, recipe.settings.stain)
        work.run(run_id, missing, profile.scan.follow_um, stop, progress)
    return get_run(store, run_id)


def _identify(
    store: Store,
    station: Station,
    seen: Survey,
    profile: Profile,
    barcode: str,
    fields: list[StoredField],
) -> Transform:
    """From the slide's um to the stage's: as `fields` have them, or the same for new glass."""
    scope = station.scope
    visit = partial(seen.visit, scope)
    if not scope.sees_glass:
        return Transform()
    if fields:
        return require_glass(scope, barcode, fields, visit, scope.position[:2])
    refuse_last_glass(store, scope, barcode, profile.name, visit)
    return Transform()


def _layout(station: Station, profile: Profile, to_stage: Transform) -> Layout:
    calibration, to_slide = station.scope.calibration, to_stage.inverse()
    x_um, y_um = to_slide(station.area.x_um, station.area.y_um)
    return Layout.over(
        replace(station.area, x_um=x_um, y_um=y_um),
        calibration.axes.then(to_slide.linear),
        calibration.camera.width_px,
        calibration.camera.height_px,
        profile.scan.overlap,
    )


def _check_fit(store: Store, station: Station, sites: Sequence[Site], recipe: Recipe) -> None:
    scope = station.scope
    if beyond := next((site for site in sites if not scope.reaches(site.x_um, site.y_um)), None):
        raise ScanError(
            f"The scan would reach ({beyond.x_um:.0f}, {beyond.y_um:.0f}) um, outside the stage's "
            f"limits of X {scope.stage.limits.x_um} and Y {scope.stage.limits.y_um}.",
            "Scan a smaller area, or run `papscan setup` again.",
        )
    lossless = recipe.settings.stain.needs_lossless_tiles
    check_room(store.folder, bytes_needed(len(sites), scope.calibration.camera, lossless))


def _check_same_optics(station: Station, scan: Scan) -> None:
    """The plan leaves no gaps only with the fields that it was made for."""
    assert scan.calibration
    calibration, before = station.scope.calibration, scan.calibration
    same_size = all(
        getattr(calibration.camera, side) == before["camera"][side]
        for side in ("width_px", "height_px", "colour")
    )
    same_axes = math.dist(calibration.axes, before["axes"]) < 0.02 * calibration.um_per_px
    if not (same_size and same_axes and station.simulated == scan.simulated):
        raise ScanError(
            f"'{scan.barcode}' was begun with another camera, objective or mounting.",
            "Go back to that one, or scan the whole slide again with --rescan.",
        )


def _resumable_scan(store: Store, barcode: str) -> Scan:
    found = scans.earlier_scans(store, barcode)
    if not found or found[0].imported:
        raise InputError(
            f"Slide '{barcode}' has no scan to resume.",
            "Check the barcode, or scan it without --resume.",
        )
    if found[0].pruned_at:
        raise InputError(
            f"The tiles of slide '{barcode}' were deleted on purpose.", "Scan it with --rescan."
        )
    return found[0]


def _missing_sites(store: Store, scan: Scan, retake: Collection[int]) -> list[Site]:
    plan = scans.planned_sites(store, scan.id)
    if unknown := [number for number in retake if not 1 <= number <= len(plan)]:
        raise InputError(
            f"Slide '{scan.barcode}' has no tile {unknown[0]}.", f"Its tiles are 1 to {len(plan)}."
        )
    done = {tile.site_number for tile in current_tiles(store, scan.id) if tile.good}
    return [site for site in plan if site.number not in done or site.number in retake]


def _finish_screening(
    store: Store, scan: Scan, recipe: Recipe, stop: threading.Event | None, progress: Progress
) -> SlideResult:
    """With every tile in the store, neither the glass nor the instrument is needed."""
    run_id = runs.newest_run(store, scan.id)
    if run_id is None or get_run(store, run_id).status is Status.INCOMPLETE:
        run_id = runs.unsigned_run(store, scan.id, recipe)
        with screening_alongside(store, run_id, stop=stop, progress=progress):
            pass
    return get_run(store, run_id)


def _log_start(barcode: str, station: Station, profile: Profile) -> None:
    stage = station.scope.stage
    log.info("Slide %r", barcode)
    log.info("Profile: %s", profile.model_dump_json())
    log.info("Stage: %s, %s", stage.description, stage.limits)
    log.info("Calibration: %s", station.scope.calibration.record())
