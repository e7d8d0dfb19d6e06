"""The nine features of Chankong et al. (2014): six of the nucleus, and three of the whole cell."""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL_FEATURES = (
    "nucleus_area_px",
    "nucleus_compactness",
    "major_axis_px",
    "minor_axis_px",
    "aspect_ratio",
    "homogeneity",
    "nucleus_to_cytoplasm",
    "cell_compactness",
    "cell_area_px",
)
"""In the paper's order, since its experiments use the first five to nine."""

Mask = NDArray[np.bool_]


def measure_cell(rgb: NDArray[np.uint8], nucleus: Mask, cell: Mask) -> NDArray[np.float64]:
    """The nucleus must not be empty, and the cell includes it."""
    nucleus_area, cell_area = nucleus.sum(), cell.sum()
    _, _, width, height = cv2.boundingRect(nucleus.view(np.uint8))
    return np.array(
        [
            nucleus_area,
            _perimeter(nucleus) ** 2 / nucleus_area,
            *_enclosing_axes(nucleus),
            width / height,
            _homogeneity(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), nucleus),
            # A bare nucleus would have an infinite ratio, so it is allowed a rim of cytoplasm.
            nucleus_area / max(cell_area - nucleus_area, _perimeter(nucleus), 1),
            _perimeter(cell) ** 2 / cell_area,
            cell_area,
        ]
    )


def _perimeter(mask: Mask) -> float:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sum(cv2.arcLength(contour, closed=True) for contour in contours)


def _enclosing_axes(mask: Mask) -> NDArray[np.float64]:
    """The major and minor axes of the ellipse of inertia, grown until it holds every pixel."""
    points = np.argwhere(mask)
    offsets = points - points.mean(axis=0)
    variances, directions = np.linalg.eigh(offsets.T @ offsets / len(points) + np.eye(2) / 12)
    reach = ((offsets @ directions) ** 2 / variances).sum(axis=1).max()
    return 2 * np.sqrt(reach * variances[::-1])


def _homogeneity(grey: NDArray[np.uint8], mask: Mask) -> float:
    """The sum of P(i, j) / (1 + |i - j|), which is a mean over pairs of neighbours in a row."""
    steps = np.abs(np.diff(grey.astype(int), axis=1))[mask[:, 1:] & mask[:, :-1]]
    return float(np.mean(1 / (1 + steps))) if len(steps) else 1.0
