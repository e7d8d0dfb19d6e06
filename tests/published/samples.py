"""Drawn cells, and small copies of the public sets."""

import csv
import shutil
import zipfile
from collections import defaultdict
from pathlib import PurePosixPath

import cv2
import numpy as np


def drawn_cell(radius_px=22, seed=0):
    """A picture at 0.201 um a pixel, with its true nucleus and cell."""
    y, x = np.ogrid[-70:70, -80:80]
    nucleus = np.hypot(x - 4, y * 1.1) <= radius_px
    cell = np.hypot(x / 1.15, y) <= 58
    rgb = np.full((140, 160, 3), 235.0)
    rgb[cell], rgb[nucleus] = (150, 175, 190), (70, 50, 120)
    rgb = cv2.GaussianBlur(rgb, (0, 0), 1) + np.random.default_rng(seed).normal(0, 3, rgb.shape)
    return rgb.round().astype(np.uint8), nucleus, cell


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, np.atleast_3d(pixels)[..., ::-1])[1].tobytes())


def lab_folder(folder):
    """Two classes that differ in the nucleus's size, from three patients."""
    for name, radius_px in {"benign": 13, "suspect": 30}.items():
        for number in range(6):
            picture = drawn_cell(radius_px + number, number)[0]
            save(folder / name / f"patient {number % 3}" / f"{number}.png", picture)
    return folder


def few_cells(real_data, folder):
    """Six of Herlev's cells of each class, and four of CRIC's fields."""
    (folder / "cric" / "images").mkdir(parents=True)
    with (
        zipfile.ZipFile(real_data / "herlev.zip") as whole,
        zipfile.ZipFile(folder / "herlev.zip", "w") as part,
    ):
        classes = defaultdict(list)
        for name in sorted(name for name in whole.namelist() if name.endswith(".BMP")):
            classes[PurePosixPath(name).parent].append(name)
        for names in classes.values():
            for name in names[:: len(names) // 6][:6]:
                for member in (name, name.replace(".BMP", "-d.bmp")):
                    part.writestr(member, whole.read(member))

    fields = defaultdict(list)
    with (real_data / "cric" / "cells.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            fields[row["image"]].append(row)
    mixed = {
        rows[0]["group"]: rows
        for rows in fields.values()
        if len(rows) < 30 and 4 <= sum(row["label"] == "NILM" for row in rows) <= len(rows) - 4
    }
    chosen = list(mixed.values())[:4]
    with (folder / "cric" / "cells.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(chosen[0][0]))
        writer.writeheader()
        for rows in chosen:
            writer.writerows(rows)
            shutil.copy(
                real_data / "cric" / "images" / rows[0]["image"], folder / "cric" / "images"
            )
    return folder
