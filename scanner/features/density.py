"""How much stain an object holds, and of what colour, as optical density (OD) against the white."""

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, step, unsigned
from scanner.features.regions import MAX_BOX_PER_PIXEL, Regions, room_for_rows, row_ends, runs_of
from scanner.imaging.prepared import Prepared

_RIM_UM = 1.6
_FAINT_OD = 0.05


def colours_and_tables(image: Prepared) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """The pixels with an axis for channels, and the OD of each level in each channel.

    Black counts as half a level.
    """
    colours = image.pixels.reshape(*image.grey.shape, len(image.white))
    return colours, -np.log10(np.maximum(np.arange(256), 0.5) / image.white[:, None])


@step
def density_at(colours: NDArray, tables: NDArray, x: int, y: int) -> float:
    """The mean of the red and green ODs, which, unlike the OD of a grey mix, is linear in stain."""
    u, v, green = unsigned(x), unsigned(y), unsigned(colours.shape[2] >> 1)
    return (tables[0, colours[v, u, 0]] + tables[green, colours[v, u, green]]) / 2


def measure_density(
    image: Prepared, labels: NDArray[np.int32], regions: Regions, blank_od: NDArray[np.float64]
) -> dict[str, NDArray]:
    """`blank_od` is the OD around each object, against which its own is integrated."""
    colours, tables = colours_and_tables(image)
    area = regions.moments().area
    total, red, blue, peak, rim_total, rim_area = sums = np.zeros((6, regions.size))
    _sum_inside(colours, tables, regions, sums[:4])
    rim_px = round(_RIM_UM / image.um_per_px)
    reaches = np.sqrt(rim_px**2 + 1 - np.arange(rim_px + 1) ** 2).astype(np.int64)
    _sum_rims(colours, tables, labels, regions, area, reaches, room_for_rows(regions), sums[4:])
    density = total / area
    strength = np.maximum(density, _FAINT_OD)
    return {
        "density_od": density,
        "peak_od": peak,
        "iod_um2": (total + rim_total - blank_od * (area + rim_area)) * image.um_per_px**2,
        "edge_od": density - np.where(rim_area, rim_total / np.maximum(rim_area, 1), density),
        "redness": 2 * (density - red / area) / strength,
        "yellowness": (blue / area - density) / strength,
    }


@kernel
def _sum_inside(colours: NDArray, tables: NDArray, regions: Regions, sums: NDArray) -> None:
    """The total density, red OD and blue OD of each object, and its highest density."""
    runs, last = regions.runs, unsigned(colours.shape[2] - 1)
    for region in range(sums.shape[1]):
        total = red = blue = peak = 0.0
        for run in range(regions.starts[region], regions.starts[region + 1]):
            y = signed(runs[run, 0])
            for x in range(signed(runs[run, 1]), runs[run, 2]):
                density = density_at(colours, tables, x, y)
                total, peak = total + density, max(peak, density)
                red += tables[0, colours[unsigned(y), unsigned(x), 0]]
                blue += tables[last, colours[unsigned(y), unsigned(x), last]]
        sums[0, region], sums[1, region], sums[2, region], sums[3, region] = total, red, blue, peak


@kernel
def _sum_rims(
    colours: NDArray,
    tables: NDArray,
    labels: NDArray,
    regions: Regions,
    areas: NDArray,
    reaches: NDArray,
    ends: NDArray,
    sums: NDArray,
) -> None:
    """The total density and the count of the unlabelled pixels that each object's blur reaches.

    `reaches` is how far it spreads sideways at 0, 1, ... rows above or below a pixel.
    """
    (height, width), rim = labels.shape, len(reaches) - 1
    for region in range(len(areas)):
        runs = runs_of(regions, region)
        top, (rows, left, right) = runs[0, 0], row_ends(runs, ends)
        if (right - left) * (rows - 1) > MAX_BOX_PER_PIXEL * areas[region]:
            continue
        total = area = 0.0
        for y in range(max(top - rim, 0), min(top + rows + rim, height)):
            first, last = width, -1
            for row in range(max(y - top - rim, 0), min(y - top + rim + 1, rows)):
                reach = reaches[abs(row + top - y)]
                first, last = min(first, ends[row, 0] - reach), max(last, ends[row, 1] + reach)
            for x in range(max(first, 0), min(last + 1, width)):
                free = labels[y, unsigned(x)] == 0
                total, area = total + free * density_at(colours, tables, x, y), area + free
        sums[0, region], sums[1, region] = total, area
