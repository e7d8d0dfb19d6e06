"""How much stain an object holds, and of what colour, as optical density (OD) against the white."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import MAX_BOX_PER_PIXEL, Points, bounds, row_ends
from scanner.imaging.prepared import Prepared

_RIM_UM = 1.6
_FAINT_OD = 0.05


def density_tables(image: Prepared) -> NDArray[np.float64]:
    """The OD of each 8-bit level, a row for each channel. Black counts as half a level."""
    return -np.log10(np.maximum(np.arange(256), 0.5) / image.white[:, None])


@njit
def density_at(colours: NDArray, tables: NDArray, x: int, y: int) -> float:
    """The mean of the red and green ODs, which, unlike the OD of a grey mix, is linear in stain."""
    green = colours.shape[2] >> 1
    return (tables[0, colours[y, x, 0]] + tables[green, colours[y, x, green]]) / 2


def measure_density(
    image: Prepared, labels: NDArray[np.int32], pixels: Points, blank_od: NDArray[np.float64]
) -> dict[str, NDArray]:
    """`blank_od` is the OD around each object, against which its own is integrated."""
    red, green, blue, peak, rim_total, rim_area = _measure_all(
        np.atleast_3d(image.pixels),
        density_tables(image),
        labels,
        pixels,
        round(_RIM_UM / image.um_per_px),
    ).T
    area = np.diff(pixels.starts)
    density = (red + green) / 2
    strength = np.maximum(density, _FAINT_OD)
    return {
        "density_od": density,
        "peak_od": peak,
        "iod_um2": (density * area + rim_total - blank_od * (area + rim_area)) * image.um_per_px**2,
        "edge_od": density - np.where(rim_area, rim_total / np.maximum(rim_area, 1), density),
        "redness": (green - red) / strength,
        "yellowness": (blue - density) / strength,
    }


@njit(cache=True, nogil=True, error_model="numpy")
def _measure_all(
    colours: NDArray, tables: NDArray, labels: NDArray, pixels: Points, rim: int
) -> NDArray:
    table = np.zeros((len(pixels.starts) - 1, 6))
    green_at, blue_at = colours.shape[2] // 2, colours.shape[2] - 1
    for index in range(len(table)):
        xy = pixels.xy[pixels.starts[index] : pixels.starts[index + 1]]
        red = green = blue = peak = 0.0
        for at in range(len(xy)):
            x, y = np.uint64(xy[at, 0]), np.uint64(xy[at, 1])
            red += tables[0, colours[y, x, 0]]
            green += tables[green_at, colours[y, x, green_at]]
            blue += tables[blue_at, colours[y, x, blue_at]]
            peak = max(peak, density_at(colours, tables, x, y))
        rim_total, rim_area = _rim(colours, tables, labels, xy, rim)
        values = red / len(xy), green / len(xy), blue / len(xy), peak, rim_total, rim_area
        for column in range(len(values)):
            table[index, column] = values[column]
    return table


@njit(error_model="numpy")
def _rim(
    colours: NDArray, tables: NDArray, labels: NDArray, xy: NDArray, rim: int
) -> tuple[float, float]:
    """The total OD and the count of the unlabelled pixels that the object's blur reaches."""
    left, top, right, bottom = bounds(xy)
    total = area = 0.0
    if (right - left) * (bottom - top) > MAX_BOX_PER_PIXEL * len(xy):
        return total, area
    ends = row_ends(xy)
    for y in range(max(top - rim, 0), min(bottom + rim + 1, labels.shape[0])):
        first, last = labels.shape[1], -1
        for row in range(max(y - rim, top), min(y + rim, bottom) + 1):
            reach = int(math.sqrt(rim * rim + 1 - (row - y) ** 2))
            first, last = (
                min(first, ends[row - top, 0] - reach),
                max(last, ends[row - top, 1] + reach),
            )
        for x in range(max(first, 0), min(last + 1, labels.shape[1])):
            if not labels[y, x]:
                total += density_at(colours, tables, np.uint64(x), np.uint64(y))
                area += 1
    return total, area
