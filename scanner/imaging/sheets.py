"""Small pictures of cells, side by side under a heading, as one PNG."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

_GAP_PX, _CAPTION_PX, _HEADING_PX, _SUBHEADING_PX = 10, 24, 38, 26
_PAPER, _INK, _FAINT_INK, _ALERT = "#14181d", "#f2f4f7", "#a5aeb9", "#ff6b5e"


class Panel(NamedTuple):
    pixels: NDArray[np.uint8]
    """RGB or grey, and the same size for every panel of a sheet."""
    caption: str
    highlighted: bool = False


def contact_sheet(heading: str, panels: Sequence[Panel], columns: int = 6) -> bytes:
    """Lines of the heading after its first are set smaller."""
    title, *remarks = heading.split("\n")
    height_px, width_px = panels[0].pixels.shape[:2] if panels else (0, 160)
    step_x_px, step_y_px = width_px + _GAP_PX, height_px + _CAPTION_PX + _GAP_PX
    top_px = 2 * _GAP_PX + _HEADING_PX + _SUBHEADING_PX * len(remarks)
    rows = -(-len(panels) // columns)
    sheet = Image.new("RGB", (_GAP_PX + columns * step_x_px, top_px + rows * step_y_px), _PAPER)

    draw, small = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    draw.text((_GAP_PX, _GAP_PX), title, _INK, ImageFont.load_default(26))
    for line, remark in enumerate(remarks):
        draw.text(
            (_GAP_PX, _GAP_PX + _HEADING_PX + line * _SUBHEADING_PX), remark, _FAINT_INK, small
        )
    for number, panel in enumerate(panels):
        row, column = divmod(number, columns)
        x_px, y_px = _GAP_PX + column * step_x_px, top_px + row * step_y_px
        sheet.paste(Image.fromarray(panel.pixels), (x_px, y_px))
        if panel.highlighted:
            draw.rectangle((x_px, y_px, x_px + width_px - 1, y_px + height_px - 1), None, _ALERT, 3)
        ink = _ALERT if panel.highlighted else _FAINT_INK
        draw.text((x_px, y_px + height_px + 3), panel.caption, ink, small)

    encoded = io.BytesIO()
    sheet.save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()
