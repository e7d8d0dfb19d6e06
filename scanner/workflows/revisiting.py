"""Driving back to a stored cell, so that it can be seen through the eyepieces."""

import threading

from drivers.protocols import Position
from scanner.acquisition.autofocus import focus_anywhere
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
from scanner.workflows.glass import require_glass, stored_fields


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
    with open_station(profile, barcode, instrument, stop) as station:
        scope, focus_um, to_stage = station.scope, station.focus_um, Transform()

        def visit(x_um: float, y_um: float) -> None:
            nonlocal focus_um
            scope.move_to(x_um, y_um, focus_um)
            if focus_um is not None and scope.sees_glass:
                peak = focus_anywhere(scope, focus_um)
                focus_um = peak.z_um if peak else focus_um
                scope.move_to(z_um=focus_um)

        if scope.sees_glass:
            if not can_be_known(fields := stored_fields(store, scan.id)):
                raise InputError(
                    f"The store holds too little of slide '{barcode}' to recognise its glass.",
                    "Restore its tiles, or scan it again with --rescan.",
                )
            survey(scope, station.area, focus_um)
            to_stage = require_glass(scope, barcode, fields, visit, point_um)
        visit(*to_stage(*point_um))
        return scope.position
