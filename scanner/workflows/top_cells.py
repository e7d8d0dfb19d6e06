"""A slide's gallery as one picture."""

from scanner.imaging.codec import decode
from scanner.imaging.sheets import Panel, contact_sheet
from scanner.store.database import Store
from scanner.store.slides import SlideResult
from scanner.workflows.gallery import PICTURE_UM, Shown, cell_picture, gallery

_CELLS, _COLUMNS = 30, 6


def top_cells_png(store: Store, result: SlideResult) -> bytes:
    shown = gallery(store, result, _CELLS)
    simulated = " (simulated)" if result.simulated else ""
    heading = (
        f"Top cells of slide {result.slide}{simulated}\n"
        f"{result.status.capitalize()}; priority {result.priority:.2f}; {result.flagged:,} flagged "
        f"among {result.epithelial:,} epithelial cells. Each square is {PICTURE_UM} um wide. "
        "The machine ranks; a person diagnoses."
    )
    return contact_sheet(heading, [_panel(store, one) for one in shown], _COLUMNS)


def _panel(store: Store, shown: Shown) -> Panel:
    pixels = decode(cell_picture(store, shown.tile, shown.x_px, shown.y_px))
    if shown.cell is None:
        return Panel(pixels, "Marked by a person", highlighted=True)
    caption = f"Cell {shown.cell.cell}: {shown.cell.score:.2f}"
    return Panel(pixels, caption + (", flagged" if shown.cell.flagged else ""), shown.cell.flagged)
