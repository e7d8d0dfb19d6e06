"""The public sets that the shipped model is fitted and measured on.

Each reader takes the folder that holds `cric`, `lbc`, `cervix93` and `herlev.zip`.
"""

import csv
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray
from PIL import Image

from scanner.errors import InputError
from scanner.training.datasets import Coverage, Field, Label

CRIC_UM_PER_PX = 0.27
CRIC_LABELLED_WIDTH_PX = 1175
LBC_UM_PER_PX = 0.42
CERVIX93_UM_PER_PX = 0.25
HERLEV_UM_PER_PX = 0.201
HERLEV_RUN_GAP = 1000
"""Cells whose names start with numbers closer than this were captured in one run."""

CREDITS = {
    "CRIC": "Rezende et al., Scientific Data 8:151 (2021). CC BY 4.0.",
    "LBC": "Hussain, Mahanta, Borah and Das, Data in Brief 30 (2020). CC BY 4.0.",
    "Herlev": "Jantzen, Norup, Dounias and Bjerregaard, NiSIS 2005. Published for public use.",
}

Row = dict[str, str]


@dataclass(frozen=True, eq=False)
class HerlevCell:
    name: str
    diagnosis: str
    """One of the seven classes, such as `normal_columnar` or `severe_dysplastic`."""
    group: str
    rgb: NDArray[np.uint8]
    nucleus: NDArray[np.bool_]
    cytoplasm: NDArray[np.bool_]

    @property
    def abnormal(self) -> bool:
        return not self.diagnosis.startswith("normal")


def cric(data: Path) -> list[Field]:
    """Conventional smears, with a graded point on each epithelial nucleus."""
    return [
        Field(
            data / "cric" / "images" / image,
            CRIC_UM_PER_PX,
            f"cric-{rows[0]['group']}",
            Coverage.ALL_NUCLEI,
            _points(rows),
            np.array([Label.NORMAL if row["label"] == "NILM" else Label.ABNORMAL for row in rows]),
            CRIC_LABELLED_WIDTH_PX,
        )
        for image, rows in _rows_by_image(_part(data, "cric/cells.csv")).items()
    ]


def lbc(data: Path, *, abnormal: bool) -> list[Field]:
    """Thin-prep fields from normal slides, or from abnormal ones.

    Only the abnormal fields were retouched before they were published, so never fit on those.
    """
    return [
        Field(
            path,
            LBC_UM_PER_PX,
            f"lbc-{path.parent.name}",
            Coverage.SOME if abnormal else Coverage.ALL_ABNORMAL,
            abnormal_slide=abnormal,
            thin_prep=True,
        )
        for path in natsorted(_part(data, "lbc").glob("*/*.jpg"))
        if path.parent.name.startswith("NL") != abnormal
    ]


def cervix93(data: Path, split: str) -> list[Field]:
    """Grey fields of the `train` or `test` split. They state no licence: score, never fit."""
    return [
        Field(
            data / "cervix93" / "images" / image,
            CERVIX93_UM_PER_PX,
            f"cervix93-{image}",
            Coverage.ALL_NUCLEI,
            _points(rows),
            np.full(len(rows), Label.UNGRADED),
        )
        for image, rows in _rows_by_image(_part(data, "cervix93/nuclei.csv")).items()
        if rows[0]["split"] == split
    ]


def herlev(data: Path) -> list[HerlevCell]:
    """Single cells with masks, grouped by capture run. A crop's size gives its class away."""
    with zipfile.ZipFile(_part(data, "herlev.zip")) as archive:
        paths = [PurePosixPath(name) for name in archive.namelist() if name.endswith(".BMP")]
        paths.sort(key=lambda path: (_capture_number(path), path))
        numbers = np.array([_capture_number(path) for path in paths])
        runs = np.cumsum(np.diff(numbers, prepend=numbers[0]) > HERLEV_RUN_GAP)
        return [_herlev_cell(archive, path, run) for path, run in zip(paths, runs, strict=True)]


def _herlev_cell(archive: zipfile.ZipFile, path: PurePosixPath, run: int) -> HerlevCell:
    def read(member: PurePosixPath) -> NDArray[np.uint8]:
        with archive.open(str(member)) as file:
            return np.array(Image.open(file).convert("RGB"))

    mask = read(path.with_name(f"{path.stem}-d.bmp"))
    return HerlevCell(
        name=path.stem,
        diagnosis=path.parent.name,
        group=f"herlev-{run}",
        rgb=read(path),
        nucleus=(mask == (0, 0, 255)).all(axis=2),
        cytoplasm=(mask == (0, 0, 128)).all(axis=2),
    )


def _capture_number(path: PurePosixPath) -> int:
    return int(path.name.split("-")[0])


def _part(data: Path, name: str) -> Path:
    if not (data / name).exists():
        raise InputError(
            f"{data} has no {name}.",
            "Name the folder of public sets, laid out as docs/models.md describes.",
        )
    return data / name


def _rows_by_image(table: Path) -> dict[str, list[Row]]:
    by_image = defaultdict(list)
    with table.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            by_image[row["image"]].append(row)
    return dict(sorted(by_image.items()))


def _points(rows: list[Row]) -> NDArray[np.floating]:
    return np.array([(float(row["x"]), float(row["y"])) for row in rows])
