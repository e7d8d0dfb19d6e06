"""Applying a trained single-cell model to pictures of one cell each."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.cell_model import CellModel
from scanner.errors import ImageError, InputError
from scanner.imaging.codec import decode
from scanner.imaging.faults import explaining_image_faults
from scanner.jobs import Progress, counting, no_progress
from scanner.readers.finding import find_images
from scanner.readers.headers import Headers
from scanner.readers.sources import UM_PER_PX_RANGE
from scanner.screening.single_cell import check_size, describe, standardise

COARSEST_UM_PER_PX = 1.0
_MASK_ENDING = "-d.bmp"


class ClassifiedCell(NamedTuple):
    image: str
    label: str | None
    confidence: float | None
    problem: str | None = None
    """Why it has no label."""


def classify_cells(
    model: CellModel,
    paths: Iterable[Path],
    um_per_px: float | None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> list[ClassifiedCell]:
    """A row for each picture, until stopped."""
    um_per_px = check_pixel_size(um_per_px)
    pictures = find_cell_pictures(paths)
    rows: list[ClassifiedCell] = []
    for name, path in counting(progress, "Classifying", pictures.items()):
        if stop and stop.is_set():
            break
        try:
            description = describe(read_cell(path, um_per_px), model.card.method.family)
            rows.append(ClassifiedCell(name, *model.classify(description)))
        except ImageError as error:
            rows.append(ClassifiedCell(name, None, None, str(error)))
    return rows


def check_pixel_size(um_per_px: float | None) -> float:
    remedy = "Give --um-per-px: the camera's pixel pitch over the magnification. Herlev's is 0.201."
    if um_per_px is None:
        raise InputError("The pixel size is unknown.", remedy)
    if not UM_PER_PX_RANGE[0] <= um_per_px <= COARSEST_UM_PER_PX:
        raise InputError(
            f"Single cells need {UM_PER_PX_RANGE[0]:g} to {COARSEST_UM_PER_PX:g} um a pixel, "
            f"not {um_per_px:g}.",
            remedy,
        )
    return um_per_px


def find_cell_pictures(paths: Iterable[Path]) -> dict[str, Path]:
    """By name, without the masks that Herlev keeps beside its pictures."""
    images = find_images(paths, skipping=Path()).images
    masks = {path.with_name(path.stem + _MASK_ENDING) for path in images.values()}
    return {name: path for name, path in images.items() if path not in masks}


def read_cell(path: Path, um_per_px: float) -> NDArray[np.uint8]:
    """Standardised pixels. A file too large for one cell is refused before it is decoded."""
    for source in Headers().sources_in(path):
        check_size(source.width_px, source.height_px, um_per_px)
    with explaining_image_faults():
        return standardise(decode(path.read_bytes()), um_per_px)
