"""Folders as they really are, and files that cannot be screened."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.lab.drawing import PER_CM, UM_PER_PX, field

SIZE = ("--um-per-px", UM_PER_PX)
RGB = field()
NUCLEI = 15


def save(name, pixels=RGB, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name, **options)


def cut_off(name, write=save):
    write(name)
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 6 // 10])


def claiming_3_gigapixels(name):
    save(name)
    data = Path(name).read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 50_000) + data[24:29]
    Path(name).write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def tiled(name, **options):
    tifffile.imwrite(name, RGB, tile=(64, 64), compression="zlib", metadata=None, **options)


def stack(**options):
    return lambda name: tifffile.imwrite(name, np.stack([RGB[..., 0]] * 5), **options)


BAD_FILES = {
    **{f"cut.{ending}": (cut_off, "cut off") for ending in ("jpg", "png", "bmp", "tif")},
    "cut tiles.tif": (lambda name: cut_off(name, tiled), "cut off"),
    "cut.svs": (lambda name: cut_off(name, lambda n: tiled(n, description="Aperio")), "cut off"),
    "cut.ndpi": (lambda name: cut_off(name, tiled), "cut off"),
    "empty.jpg": (lambda name: Path(name).touch(), "empty"),
    "text.png": (lambda name: Path(name).write_text("404 not found"), "not a JPEG, PNG"),
    "other.webp": (save, "not a JPEG, PNG"),
    "pages.tif": (stack(), "stack of 5"),
    "focus.ome.tif": (stack(metadata={"axes": "ZYX"}), "stack of 5"),
    "time.tif": (stack(imagej=True, metadata={"axes": "TYX"}), "stack of 5"),
    "film.png": (lambda n: save(n, save_all=True, append_images=[Image.fromarray(~RGB)]), "stack"),
    "float.tif": (lambda name: tifffile.imwrite(name, RGB / 255, photometric="rgb"), "float64"),
    "huge.png": (claiming_3_gigapixels, "the limit is 200"),
    "oblong.tif": (lambda name: save(name, dpi=(50_000, 40_000)), "not square"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_leaves_the_slide_incomplete(name, papscan, listing):
    write, cause = BAD_FILES[name]
    save("good.png")
    write(name)
    outcome = papscan("analyze", ".", "--slide", "A", *SIZE)
    assert outcome.status == 1
    assert cause in next(line for line in outcome.err.splitlines() if line.startswith(f"{name}: "))
    (slide,) = listing("slides")
    assert (slide["status"], slide["tiles_done"], slide["tiles_planned"]) == ("incomplete", 1, 2)
    assert slide["cells"] == NUCLEI


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["a.png", "absent.png", *SIZE], "absent.png does not exist"),
        (["notes", *SIZE], "no image in notes"),
        (["empty.tif", *SIZE], "empty.tif cannot be screened. The file is empty"),
        (["coarse.tif"], "coarse.tif cannot be screened. Pixels of 4 um are too coarse"),
        (["a.png", "--um-per-px", 3], "too coarse"),
        *((["a.png", "--um-per-px", n], "No microscope") for n in (0, -1, 550, 1e-4, "nan", "inf")),
        (["a.png", *SIZE, "--set", "analysis.segmentor=em"], "analysis.segmenter"),
        (["a.png", *SIZE, "--resume"], "no slide 'A'"),
    ],
)
def test_a_mistake_gets_one_message_and_stores_nothing(words, told, papscan, listing):
    save("a.png")
    save("coarse.tif", dpi=(6350, 6350))
    Path("empty.tif").touch()
    Path("notes").mkdir()
    outcome = papscan("analyze", *words, "--slide", "A")
    assert outcome.status == 1
    assert told in outcome.err
    assert len(outcome.err.splitlines()) == 1
    assert listing("slides") == []


def test_a_name_in_use_overwrites_nothing(papscan, analyze, listing):
    save("a.png")
    save("b.png", field(1))
    before = analyze("a.png", *SIZE)
    outcome = papscan("analyze", "b.png", "--slide", "A", *SIZE)
    assert outcome.status == 1
    assert "already has a slide 'A'" in outcome.err
    assert listing("cells", "A") == before
    assert {cell["image"] for cell in analyze("b.png", *SIZE, "--rescan")} == {"b.png"}


def test_clutter_is_passed_over_and_counted_and_a_file_given_twice_counts_once(papscan, listing):
    save("in/a.png")
    for name in ("Thumbs.db", "._a.png", ".DS_Store", "notes.txt", "metadata.txt"):
        Path("in", name).write_bytes(b"BM \x00\x05\x16\x07")
    outcome = papscan("analyze", "in", "in/a.png", "in/../in", "--slide", "A", *SIZE)
    assert outcome.status == 0
    assert "Passed over 5 files" in outcome.err
    assert listing("slides")[0]["cells"] == NUCLEI


def test_names_are_counted_in_order_and_told_apart_by_their_folders(analyze):
    for name in ("x/10.png", "x/9.png", "x/1.png", "y/1.png"):
        save(name)
    by_number = sorted(analyze("y", "x", *SIZE), key=lambda cell: cell["cell"])
    assert [cell["image"] for cell in by_number[::NUCLEI]] == [
        *("x/1.png", "9.png", "10.png", "y/1.png")
    ]


def test_blank_and_tiny_images_have_no_cells(analyze):
    save("white.png", np.full((200, 200), 255, np.uint8))
    save("dot.png", RGB[:1, :1])
    save("line.png", RGB[:1])
    assert analyze(".", "--um-per-px", 0.25) == []


@pytest.mark.parametrize("name", ["b.jpg", "b.tif"])
def test_a_resumed_import_takes_the_repaired_file(name, papscan, analyze, listing):
    save("a.png")
    cut_off(name)
    assert "--resume" in papscan("analyze", ".", "--slide", "A", *SIZE).err
    save(name, field(1))
    assert len(analyze(".", *SIZE, "--resume")) == 2 * NUCLEI
    assert listing("slides")[0]["tiles_planned"] == 2


def test_another_folder_with_the_same_names_cannot_be_mixed_in(papscan, analyze):
    tifffile.imwrite("1.tif", RGB, compression="zlib", **PER_CM)
    analyze("1.tif")
    tifffile.imwrite("1.tif", field(1), compression="zlib", **PER_CM)
    outcome = papscan("analyze", "1.tif", "--slide", "A", "--resume")
    assert "1.tif is not as it was" in outcome.err
