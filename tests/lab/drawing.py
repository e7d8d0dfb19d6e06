"""Pictures whose nuclei lie at known places, and the files that labs keep them in."""

import json

import cv2
import numpy as np
import tifffile
from scipy.spatial import KDTree

UM_PER_PX = 0.55
CASCADE_ALONE = "--set=analysis.second_look=false"
"""The network re-centres cells, and knows no drawn ones."""
GLASS = (222, 226, 230)
PER_CM = {"resolution": (1e4 / UM_PER_PX,) * 2, "resolutionunit": "centimeter"}
OME_SCALE = {"PhysicalSizeX": UM_PER_PX, "PhysicalSizeY": UM_PER_PX}


def scattered(width_px, height_px, seed=0):
    """Centres that keep apart and clear of the edge, in no repeating pattern."""
    grid = np.mgrid[35 : width_px - 34 : 56, 35 : height_px - 34 : 56].reshape(2, -1).T
    return grid + np.random.default_rng(seed).integers(-14, 15, grid.shape)


def painted(width_px, height_px, centres_px):
    """Each cell is drawn on its own patch, so a large picture costs little."""
    pixels = np.empty((height_px, width_px, 3), np.uint8)
    cv2.rectangle(pixels, (0, 0), (width_px, height_px), GLASS, cv2.FILLED)
    rng = np.random.default_rng(len(centres_px))
    for x, y in np.asarray(centres_px).tolist():
        patch = pixels[y - 14 : y + 15, x - 14 : x + 15]
        cv2.circle(patch, (14, 14), 12, (185, 205, 215), cv2.FILLED)
        cv2.circle(patch, (14, 14), int(rng.integers(6, 9)), (70, 60, 120), cv2.FILLED)
        patch[:] = cv2.GaussianBlur(patch, (0, 0), 0.8) + rng.integers(0, 3, (29, 29, 1), np.uint8)
    return pixels


def field(seed=0, width_px=300, height_px=220):
    return painted(width_px, height_px, scattered(width_px, height_px, seed))


def assert_each_found_once(found, expected, within=1.5):
    assert len(found) == len(expected)
    distances, nearest = KDTree(found).query(expected)
    assert distances.max() < within
    assert len(set(nearest)) == len(expected)


def save_micromanager(folder, fields, places_um, form="tagged", **more):
    """A tile set as stack files (`tagged`), as one such file (`single`) or as `separate` images."""
    folder.mkdir()
    for number, (pixels, (x_um, y_um)) in enumerate(zip(fields, places_um, strict=True)):
        frame = {"XPositionUm": x_um, "YPositionUm": y_um, "PixelSizeUm": UM_PER_PX, **more}
        if form == "separate":
            position = folder / f"Pos{number}"
            name = f"img_channel000_position{number:03d}_time000000000_z000.tif"
            position.mkdir()
            tifffile.imwrite(position / name, pixels)
            entries = {"Summary": {"Positions": len(fields)}, f"Metadata-Pos{number}/{name}": frame}
            (position / "metadata.txt").write_text(json.dumps(entries))
        else:
            name = "a_MMStack.tif" if form == "single" else f"a_MMStack_Pos{number}.ome.tif"
            tag = (51123, "s", 0, json.dumps(frame), False)
            tifffile.imwrite(
                folder / name, pixels, extratags=[tag], append="force", metadata=None, ome=False
            )
    return folder
