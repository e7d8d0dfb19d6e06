"""`papscan analyze` against the same work in scikit-image: whole processes, on the same cores."""

import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from benchmarks.mosaics import SIDE_PX, UM_PER_PX, mosaics
from benchmarks.table import PAPSCAN, Row, Usage, run
from scanner.imaging.codec import encode
from scanner.jobs import usable_cores
from scanner.training.examples import simulated_tile
from scanner.vocabulary import Stain

TILES = 100
_FEW = TILES // 10


class _Slide(NamedTuple):
    folder: Path
    files: list[Path]

    def fresh(self, name: str) -> Path:
        return next(path for n in count() if not (path := self.folder / f"{name}{n}").exists())

    def analyze(self, tiles: int, second_look: bool = False) -> tuple[Usage, float]:
        """What the command used, and the objects that it stored for each tile."""
        store = self.fresh("store")
        options = "--um-per-px", UM_PER_PX, f"--set=analysis.second_look={str(second_look).lower()}"
        files = self.files[:tiles]
        used = run(*PAPSCAN, "analyze", *files, "--slide", "A", "--store", store, *options)
        return used, _objects(store / "papscan.db") / tiles

    def peer(self, rounds: int) -> tuple[float, float]:
        """The peer's time for all the files, from a few rounds that keep every core busy."""
        script, files = "benchmarks.skimage_peer", self.files[: rounds * usable_cores()]
        start_s = run(sys.executable, "-m", script, self.fresh("peer")).wall_s
        whole_s = run(sys.executable, "-m", script, database := self.fresh("peer"), *files).wall_s
        tile_s = (whole_s - start_s) / len(files)
        return start_s + tile_s * len(self.files), _objects(database) / len(files)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        slide = _save(Path(name, "real"), mosaics(TILES), _save_jpeg)
        slide.analyze(1, second_look=True)  # compiles, if that has not been done
        peer = slide.peer(rounds=4)
        what = f"`analyze`, {TILES} tiles of crowded real fields"
        cascade = slide.analyze(TILES)
        yield _row(f"{what}, cascade alone", cascade, peer, "10x; go for 15x")
        whole = slide.analyze(TILES, second_look=True)
        yield _row(f"{what}, with the second look", whole, peer, "6x; go for 10x")

        one, few = (slide.analyze(tiles, second_look=True)[0] for tiles in (1, _FEW))
        measured, beside = (
            f"{1000 * (used.wall_s - one.wall_s) / (tiles - 1):.0f} ms, {used.peak_mb:.0f} MB"
            for tiles, used in ((TILES, whole[0]), (_FEW, few))
        )
        what = f"Each further tile, and peak memory, at {TILES} tiles"
        yield Row(what, measured, f"{beside} at {_FEW}", "linear, and flat")

        for index, (kind, images, save) in enumerate(_other_kinds()):
            slide = _save(Path(name, str(index)), images, save)
            what = f"`analyze`, {_FEW} {kind} tiles, with the second look"
            yield _row(what, slide.analyze(_FEW, second_look=True), slide.peer(rounds=1))


def _row(what: str, ours: tuple[Usage, float], peer: tuple[float, float], target: str = "") -> Row:
    (used, objects), (peer_s, peer_objects) = ours, peer
    return Row(
        what,
        f"{used.wall_s:.1f} s, {objects:.0f} objects a tile: **{peer_s / used.wall_s:.1f}x**",
        f"scikit-image {peer_s:.0f} s (scaled up from its first tiles), {peer_objects:.0f} objects",
        target,
    )


def _other_kinds() -> Iterator[tuple[str, Iterable[NDArray], Callable[[Path, NDArray], None]]]:
    rng = np.random.default_rng(0)
    glass = (rng.integers(226, 234, (SIDE_PX, SIDE_PX, 3), np.uint8) for _ in range(_FEW))
    colour = (simulated_tile(Stain.PAP, 2 * index)[0].pixels for index in range(_FEW))
    yield "simulated thin-prep", colour, _save_jpeg
    yield "grey", (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in mosaics(_FEW)), _save_jpeg
    yield "16-bit TIFF", (each * np.uint16(257) for each in mosaics(_FEW)), _save_tiff
    yield "blank", glass, _save_jpeg


def _save(folder: Path, images: Iterable[NDArray], save: Callable[[Path, NDArray], None]) -> _Slide:
    folder.mkdir()
    for index, image in enumerate(images):
        save(folder / f"{index:04}", image)
    return _Slide(folder, sorted(folder.iterdir()))


def _save_jpeg(stem: Path, image: NDArray) -> None:
    stem.with_suffix(".jpg").write_bytes(encode(image)[0])


def _save_tiff(stem: Path, image: NDArray) -> None:
    tifffile.imwrite(stem.with_suffix(".tif"), image)


def _objects(database: Path) -> int:
    with closing(sqlite3.connect(database)) as db:
        return int(db.execute("SELECT count(*) FROM cells").fetchone()[0])
