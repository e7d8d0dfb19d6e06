"""Exporting a slide's pyramid, and importing whole-slide files. Each is a whole command."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from benchmarks.table import PAPSCAN, Row, Usage, run
from scanner.imaging.codec import decode, encode
from scanner.imaging.samples import Pixels
from scanner.store.database import Store
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles, read_tile

DIAMETER_UM = 20_000
FIELDS_A_SIDE = 6

_UM_PER_PX = 0.55
_APERIO = {"description": "Aperio Image Library", "compression": "jpeg"}
_WHOLE_SLIDES: dict[str, tuple[str, dict[str, Any]]] = {
    "JPEG .svs": (".jpg", _APERIO),
    "JPEG through OpenSlide .scn": (".jpg", _APERIO),  # the ending chooses the reader
    "deflate .tif": (".png", {"compression": "zlib", "compressionargs": {"level": 1}}),
}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        size = f"--set=scan.diameter_um={DIAMETER_UM}"
        _papscan(folder, "scan", "S", "--profile=simulated", size)
        used = _papscan(folder, "export", "S", "--to", folder / "S.ome.tif")
        with Store(folder / "store") as store:
            tiles = current_tiles(store, get_slide(store, "S").scan)
            middle = tiles[max(0, len(tiles) - FIELDS_A_SIDE**2) // 2 :][: FIELDS_A_SIDE**2]
            encoded = [read_tile(store, tile) for tile in middle]
        measured = f"{used.wall_s:.1f} s, {used.peak_mb:.0f} MB"
        yield Row(f"Pyramid export of {len(tiles)} tiles", measured, "", "under 60 s and 1 GB")
        yield _sparse_file(folder, decode(encoded[0]))
        yield from _against_folders(folder, list(map(decode, encoded)))


def _papscan(folder: Path, *words: object) -> Usage:
    return run(*PAPSCAN, *words, "--store", folder / "store", PAPSCAN_HOME=str(folder / "home"))


def _analyze(folder: Path, name: str) -> tuple[Usage, float]:
    """Also the megapixels that were analysed."""
    used = _papscan(folder, "analyze", folder / name, "--slide", name, "--um-per-px", _UM_PER_PX)
    with Store(folder / "store") as store:
        tiles = current_tiles(store, get_slide(store, name).scan)
    return used, sum(tile.width_px * tile.height_px for tile in tiles) / 1e6


def _against_folders(folder: Path, fields: list[Pixels]) -> Iterator[Row]:
    def ms_a_megapixel(name: str) -> float:
        used, megapixels = _analyze(folder, name)
        return 1000 * used.wall_s / megapixels

    folder_ms = {}
    for suffix in (".jpg", ".png"):
        (tiles := folder / suffix[1:]).mkdir()
        for number, field in enumerate(fields):
            (tiles / f"{number}{suffix}").write_bytes(encode(field, suffix == ".png")[0])
        folder_ms[suffix] = ms_a_megapixel(tiles.name)
    rows = [np.hstack(fields[row::FIELDS_A_SIDE]) for row in range(FIELDS_A_SIDE)]
    whole = np.vstack(rows)
    for name, (suffix, options) in _WHOLE_SLIDES.items():
        with tifffile.TiffWriter(folder / name) as file:
            for step in (1, 4, 16):
                file.write(whole[::step, ::step], tile=(256, 256), metadata=None, **options)
        whole_ms = ms_a_megapixel(name)
        yield Row(
            f"Whole-slide import, {name}, a megapixel analysed",
            f"{whole_ms:.1f} ms, {whole_ms / folder_ms[suffix]:.2f}x",
            f"{folder_ms[suffix]:.1f} ms for a folder of {suffix} tiles",
            "within 1.5x",
        )


def _sparse_file(folder: Path, field: Pixels) -> Row:
    """Both files have the same nine fields, spread over glass that is left out."""
    peaks_mb, side_px = [], len(field)
    for across in (7, 49):
        spots = set(product((0, across // 2, across - 1), repeat=2))
        tifffile.imwrite(
            folder / f"{across}.ome.tif",
            (field if place in spots else None for place in product(range(across), repeat=2)),
            shape=(across * side_px, across * side_px, 3),
            dtype=np.uint8,
            tile=(side_px, side_px),
            compression="jpeg",
        )
        used, _ = _analyze(folder, f"{across}.ome.tif")
        peaks_mb.append(used.peak_mb)
    return Row(
        "Peak memory importing a sparse 10-gigapixel file",
        f"{peaks_mb[1]:.0f} MB, in {used.wall_s:.1f} s",
        f"{peaks_mb[0]:.0f} MB at 0.2 gigapixels",
        "flat",
    )
