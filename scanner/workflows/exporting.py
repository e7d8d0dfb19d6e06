"""A slide as a file for other programs. No export holds a case's fields or a person's name."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from scanner.errors import InputError
from scanner.exports.files import written_whole
from scanner.exports.spreadsheet import write_csv
from scanner.jobs import Progress, no_progress, stopping
from scanner.store.cells import LISTED_COLUMNS
from scanner.store.database import Store
from scanner.store.measurements import MORE_FEATURES, MeasuredCell, measured_cells
from scanner.store.scans import get_scan
from scanner.store.slides import SlideResult, get_slide
from scanner.store.tiles import current_tiles
from scanner.vocabulary import SIMULATED_NOTICE, Status

ENDINGS = (".ome.tif", ".ome.tiff", ".tif", ".tiff", ".geojson", ".csv", ".png")

_CELLS_A_REPORT = 2000


def export_slide(
    store: Store,
    barcode: str,
    path: str | Path,
    replace: bool = False,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> list[str]:
    """Write the shown scan in the format that the file's ending names; return any cautions."""
    path = Path(path)
    ending = next((ending for ending in ENDINGS if path.name.lower().endswith(ending)), None)
    if ending is None:
        raise InputError(
            f"The ending of {path.name} names no format.",
            "Use .ome.tif, .tif, .geojson, .csv or .png.",
        )
    slide = get_slide(store, barcode)
    cautions = [SIMULATED_NOTICE] if slide.simulated else []
    if slide.status is Status.INCOMPLETE:
        cautions.append(f"Incomplete: {slide.tiles_done} of {slide.tiles_planned} tiles screened.")
    export = _Export(store, slide, cautions, stopping(progress, stop))
    with written_whole(path, replace) as partial:
        if ending == ".csv":
            export.table(partial)
        elif ending == ".geojson":
            export.outlines(partial)
        elif ending == ".png":
            export.top_cells(partial)
        else:
            export.pyramid(partial, ome=ending.startswith(".ome"))
    return cautions


@dataclass(frozen=True)
class _Export:
    store: Store
    slide: SlideResult
    cautions: list[str]
    progress: Progress

    @property
    def description(self) -> str:
        return " ".join(["Exported by papscan, for research and teaching.", *self.cautions])

    def table(self, path: Path) -> None:
        listed = attrgetter(*LISTED_COLUMNS)
        rows = (listed(one.cell) + one.more_features for one in self._cells())
        with path.open("w", encoding="utf-8-sig", newline="") as stream:  # Excel needs the mark
            write_csv(stream, LISTED_COLUMNS + MORE_FEATURES, rows)

    def outlines(self, path: Path) -> None:
        from scanner.exports.geojson import write_geojson
        from scanner.store.judged import judged_places
        from scanner.store.pictures import open_mosaic, tile_placements

        shown = (self.store, self.slide.scan, self.slide.run)
        to_px = open_mosaic(*shown).to_px
        to_pyramid = {tile: to_um.then(to_px) for tile, to_um in tile_placements(*shown).items()}
        missed = [place for place in judged_places(*shown) if place.cell is None]
        with path.open("w", encoding="utf-8") as stream:
            write_geojson(stream, self._cells(), missed, to_pyramid, self.description)

    def top_cells(self, path: Path) -> None:
        from scanner.workflows.top_cells import top_cells_png

        path.write_bytes(top_cells_png(self.store, self.slide))

    def pyramid(self, path: Path, ome: bool) -> None:
        from scanner.exports.pyramid import write_pyramid
        from scanner.store.pictures import open_mosaic

        if get_scan(self.store, self.slide.scan).pruned_at:
            raise InputError(
                f"The tiles of slide '{self.slide.slide}' were deleted, so it has no picture.",
                "Export it from a backup, or export its cells as .csv or .geojson.",
            )
        mosaic = open_mosaic(self.store, self.slide.scan, self.slide.run)
        tiles = current_tiles(self.store, self.slide.scan)
        lossless = not any(tile.path.endswith(".jpg") for tile in tiles)
        write_pyramid(
            path, mosaic, self.description, ome=ome, lossless=lossless, progress=self.progress
        )
        if mosaic.unreadable:
            self.cautions.append(
                f"{len(mosaic.unreadable)} of its tiles are missing or damaged, and are drawn as "
                "stripes. `papscan check` names them."
            )

    def _cells(self) -> Iterator[MeasuredCell]:
        with closing(measured_cells(self.store, self.slide.run)) as cells:
            for done, cell in enumerate(cells):
                if done % _CELLS_A_REPORT == 0:
                    self.progress("Exporting", done, self.slide.cells)
                yield cell
        self.progress("Exporting", self.slide.cells, self.slide.cells)
