"""The cells that a reviewer is shown, and their pictures."""

from dataclasses import dataclass, replace

from scanner.geometry import Transform
from scanner.imaging.previews import for_screen, window
from scanner.store.cells import Cell, CellFilter, cells_by_id, gallery_cells, list_cells
from scanner.store.database import Store
from scanner.store.judged import judged_places, run_of_cell
from scanner.store.pictures import read_picture
from scanner.store.runs import newest_run, scan_of
from scanner.store.scans import scans_of
from scanner.store.slides import SlideResult
from scanner.store.terms import Verdict
from scanner.store.tiles import get_tile
from scanner.store.verdicts import Given

PICTURE_UM = 80
"""Every cell is shown in a field this wide, so that sizes can be compared by eye."""
PICTURE_PX = 240


@dataclass(frozen=True)
class Spot:
    """A point of a scan, and what people have said of it."""

    scan: int
    run: int | None
    tile: int
    x_px: float
    y_px: float
    x_um: float
    y_um: float
    place: int | None
    verdicts: list[Given]
    """Each person's that stands, the gravest first."""

    @property
    def is_abnormal(self) -> bool:
        return bool(self.verdicts) and self.verdicts[0].verdict == Verdict.ABNORMAL


@dataclass(frozen=True)
class Shown(Spot):
    """A cell that the machine found, a place that a person judged, or both."""

    cell: Cell | None


def ranked(
    store: Store, result: SlideResult, count: int, only: CellFilter | None = None
) -> list[Shown]:
    """The summary's gallery and then the rest by score or, given a filter, its cells by score."""
    if result.run is None:
        return []
    first = gallery_cells(store, result.run) if only is None else []
    wanted = replace(only or CellFilter(), top=count)
    rest = list_cells(store, result.slide, wanted) if len(first) < count else []
    cells = list({cell.cell: cell for cell in (*first, *rest)}.values())[:count]
    return _with_verdicts(store, result.run, cells)


def one_cell(store: Store, cell: Cell) -> Shown:
    return _with_verdicts(store, run_of_cell(store, cell.cell), [cell])[0]


def judged(store: Store, result: SlideResult) -> list[Shown]:
    """Every place with a verdict on any of the slide's scans, abnormal ones first."""
    shown = []
    for scan in scans_of(store, result.slide):
        run_id = result.run if scan.id == result.scan else newest_run(store, scan.id)
        places = judged_places(store, scan.id, run_id)
        cells = cells_by_id(store, [place.cell for place in places if place.cell]) if places else {}
        shown += [
            Shown(scan.id, run_id, *place[1:6], place.place, place.by, cells.get(place.cell or 0))
            for place in places
        ]
    return sorted(shown, key=lambda one: not one.is_abnormal)


def gallery(store: Store, result: SlideResult, count: int) -> list[Shown]:
    """The top cells, led by any confirmed abnormal cell that they would leave out."""
    top = ranked(store, result, count)
    listed = {one.place for one in top}
    left_out = [one for one in judged(store, result) if one.is_abnormal and one.place not in listed]
    return left_out + top


def cell_picture(store: Store, tile_id: int, x_px: float, y_px: float) -> bytes:
    """A JPEG centred on a point of a tile, turned as the whole slide is shown."""
    tile = get_tile(store, tile_id)
    middle = (1 - PICTURE_PX) / 2
    to_tile = (
        Transform(x0=middle, y0=middle)
        .then(Transform.similarity(PICTURE_UM / PICTURE_PX, 0, *tile.placement(x_px, y_px)))
        .then(tile.placement.inverse())
    )
    return for_screen(window(read_picture(store, tile), to_tile, PICTURE_PX))


def _with_verdicts(store: Store, run_id: int, cells: list[Cell]) -> list[Shown]:
    scan_id = scan_of(store, run_id)
    said = {one.cell: (one.place, one.by) for one in judged_places(store, scan_id, run_id)}
    shown = []
    for cell in cells:
        place, verdicts = said.get(cell.cell, (None, []))
        point = (cell.tile, cell.tile_x_px, cell.tile_y_px, cell.x_um, cell.y_um)
        shown.append(Shown(scan_id, run_id, *point, place, verdicts, cell))
    return shown
