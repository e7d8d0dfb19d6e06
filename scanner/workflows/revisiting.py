"""Driving back to a stored cell, so that it can be seen through the eyepieces."""

import threading
from functools import partial

from drivers.protocols import Position
from scanner.acquisition.autofocus import focus_near
from scanner.acquisition.glass import can_be_known
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.station import open_station
from scanner.acquisition.survey import survey
from scanner.errors import InputError
from scanner.geometry import Transform
from scanner.profile.loading import Profile
from scanner.store.cells import get_cell
from scanner.store.database import Store
from scanner.store.scans import get_scan
from scanner.store.tiles import get_tile
from scanner.workflows.glass import require_glass, scanned_area, stored_fields


def go_to_cell(
    store: Store,
    profile: Profile,
    barcode: str,
    cell_id: int,
    *,
    instrument: Instrument | None = None,
    stop: threading.Event | None = None,
) -> Position:
    cell = get_cell(store, barcode, cell_id)
    place = cell.tile, cell.tile_x_px, cell.tile_y_px
    return go_to_point(store, profile, *place, instrument=instrument, stop=stop)


def go_to_point(
    store: Store,
    profile: Profile,
    tile_id: int,
    x_px: float,
    y_px: float,
    *,
    instrument: Instrument | None = None,
    stop: threading.Event | None = None,
) -> Position:
    """Check the glass, centre and focus a point of a tile, and free the joystick."""
    tile = get_tile(store, tile_id)
    scan = get_scan(store, tile.scan_id)
    barcode = scan.barcode
    if scan.imported:
        raise InputError(
            f"Slide '{barcode}' came from image files, so its cells have no place on the stage.",
            "Scan the glass first.",
        )
    point_um = tile.placement(x_px, y_px)
    with open_station(profile, barcode, store.folder, instrument, stop) as station:
        scope, to_stage = station.scope, Transform()
        fields = stored_fields(store, scan.id)
        if scope.sees_glass and not can_be_known(fields):
            raise InputError(
                f"The store holds too little of slide '{barcode}' to recognise its glass.",
                "Restore its tiles, or scan it again with --rescan.",
            )
        seen = survey(scope, scanned_area(scan), station.focus_um)
        if scope.sees_glass:
            to_stage = require_glass(scope, barcode, fields, partial(seen.visit, scope), point_um)
        seen.visit(scope, *to_stage(*point_um))
        if seen.surface and (z_um := scope.position.z_um) is not None:
            peak_um = focus_near(scope, z_um)
            scope.move_to(z_um=z_um if peak_um is None else peak_um)
        return scope.position
