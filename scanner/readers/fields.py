"""Loose image files, each one field of a slide."""

import math
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted
from PIL import Image

from scanner.errors import ImageError, InputError
from scanner.geometry import Transform
from scanner.tiles import Site, Take

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")
UM_PER_PX_RANGE = (0.05, 10.0)
"""Wider than any light microscope's."""

_GAP_UM = 100.0


@dataclass(frozen=True)
class Field:
    site: Site
    path: Path
    um_per_px: float

    def read(self) -> Take:
        width_px, height_px = _size_px(self.path)
        half_um = self.um_per_px / 2
        corner_um = (self.site.x_um - width_px * half_um, self.site.y_um - height_px * half_um)
        placement = Transform.similarity(self.um_per_px).shifted(*corner_um)
        data, suffix = self.path.read_bytes(), self.path.suffix.lower()
        return Take(self.site.number, data, suffix, width_px, height_px, placement)


def plan_fields(paths: list[Path], um_per_px: float | None) -> list[Field]:
    """Lay the files out in a grid with gaps, since their true places are unknown."""
    files = _find_files(paths)
    scale = _check_pixel_size(um_per_px)
    sizes_um = [[side * scale for side in _size_if_readable(file)] for file in files]
    pitch_um = [max(sides) + _GAP_UM for sides in zip(*sizes_um, strict=True)]
    columns = math.ceil(math.sqrt(len(files)))
    fields = []
    for index, (file, (width_um, height_um)) in enumerate(zip(files, sizes_um, strict=True)):
        row, column = divmod(index, columns)
        centre_um = (column * pitch_um[0] + width_um / 2, row * pitch_um[1] + height_um / 2)
        fields.append(Field(Site(index + 1, *centre_um, file.name), file, scale))
    return fields


def _find_files(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += natsorted(f for f in path.rglob("*") if f.suffix.lower() in SUFFIXES)
        elif path.exists():
            files.append(path)
        else:
            raise InputError(f"{path} does not exist.", "Check the name.")
    if not files:
        raise InputError("There are no images there.", f"Give files ending {', '.join(SUFFIXES)}.")
    return files


def _check_pixel_size(um_per_px: float | None) -> float:
    remedy = "Give --um-per-px: the camera's pixel pitch over the magnification, such as 0.55."
    if um_per_px is None:
        raise InputError("The pixel size is unknown.", remedy)
    if not UM_PER_PX_RANGE[0] <= um_per_px <= UM_PER_PX_RANGE[1]:
        raise InputError(f"No microscope has a pixel size of {um_per_px:g} um.", remedy)
    return um_per_px


def _size_px(path: Path) -> tuple[int, int]:
    try:
        with Image.open(path) as image:
            return image.size
    except OSError as error:
        raise ImageError("It cannot be read as an image.", "Copy or save it again.") from error


def _size_if_readable(path: Path) -> tuple[int, int]:
    try:
        return _size_px(path)
    except ImageError:
        return 0, 0
