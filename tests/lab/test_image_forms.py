"""Every form of a field that a lab may have gives the same cells."""

import io

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from scanner.imaging.codec import decode
from tests.lab.drawing import (
    CASCADE_ALONE,
    OME_SCALE,
    PER_CM,
    UM_PER_PX,
    assert_each_found_once,
    field,
    scattered,
)

INDEXED = Image.fromarray(field()).quantize(200)
RGB = np.asarray(INDEXED.convert("RGB"))
GREY = np.asarray(INDEXED.convert("L"))
CENTRES_PX = scattered(300, 220)


def wide(pixels, factor):
    return np.round(pixels * float(factor)).astype(np.uint16)


def planes(pixels):
    return np.moveaxis(pixels, -1, 0)


def with_alpha(pixels, level=255):
    return np.dstack([pixels, np.full(pixels.shape[:2], level, pixels.dtype)])


def pillow(pixels, mode=None, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    return lambda path: image.convert(mode or image.mode).save(path, **options)


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def png(pixels):
    return lambda path: path.write_bytes(imagecodecs.png_encode(pixels))


def with_thumbnail_first(path):
    with tifffile.TiffWriter(path) as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)


def with_pyramid_and_label(path):
    with tifffile.TiffWriter(path) as file:
        file.write(RGB, tile=(64, 64), subifds=1)
        file.write(RGB[::2, ::2], tile=(64, 64), subfiletype=1)
        file.write(RGB[:40, :90], metadata={"Name": "label"})


COLOUR_FORMS = {
    "plain.png": pillow(RGB),
    "palette.png": pillow(INDEXED),
    "alpha.PNG": pillow(RGB, "RGBA"),
    "16 bits.png": png(wide(RGB, 257)),
    "12 bits.png": png(wide(RGB, 16)),
    "16 bits and alpha.png": png(with_alpha(wide(RGB, 257), 65535)),
    "plain.BMP": pillow(RGB),
    "palette.bmp": pillow(INDEXED),
    "alpha.bmp": lambda path: cv2.imwrite(str(path), with_alpha(RGB[..., ::-1])),
    "unused fourth byte.tif": tiff(with_alpha(RGB, 0)),
    "palette.tif": pillow(INDEXED),
    "lzw.TIFF": pillow(RGB, compression="tiff_lzw"),
    "packbits.Tif": pillow(RGB, "RGBA", compression="packbits"),
    "planar.tif": tiff(planes(RGB), photometric="rgb", planarconfig="separate"),
    "tiled.tif": tiff(RGB, tile=(64, 64), compression="zlib", predictor=True),
    "bigtiff.tif": tiff(RGB, bigtiff=True, compression="zstd", rowsperstrip=7),
    "big-endian.tif": tiff(wide(RGB, 257), byteorder=">"),
    "12 bits low.tif": tiff(wide(RGB, 4095 / 255)),
    "12 bits high.tif": tiff(wide(RGB, 256)),
    "8 bits in 16.tif": tiff(wide(RGB, 1)),
    "all at once.tif": tiff(planes(wide(RGB, 16)), photometric="rgb", tile=(32, 32), byteorder=">"),
    "10 bits.ome.tif": tiff(wide(RGB, 4), metadata={"SignificantBits": 10}),
    "14 bits.tif": tiff(wide(RGB, 64), extratags=[(281, "H", 3, (16383,) * 3, True)]),
    "channels.ome.tif": tiff(
        planes(RGB[..., ::-1]),
        photometric="minisblack",
        metadata={"axes": "CYX", "Channel": {"Name": ["Blue", "Green", "Red"]}},
    ),
    "composite.tif": tiff(
        planes(wide(RGB, 257)), imagej=True, metadata={"axes": "CYX", "mode": "composite"}
    ),
    "thumbnail first.tif": with_thumbnail_first,
    "pyramid and label.ome.tif": with_pyramid_and_label,
    "scanner.svs": tiff(RGB, tile=(64, 64), description="Aperio|MPP = 0.55", metadata=None),
    "extract.tif": tiff(RGB, description="Aperio Image Library", metadata=None),
    "really a png.jpg": pillow(RGB, format="PNG"),
    "涂片 Мазок é.png": pillow(RGB),
    "=1+1 [a] 100%.png": pillow(RGB),
}
GREY_FORMS = {
    "plain.png": pillow(GREY),
    "as colour.png": pillow(GREY, "RGB"),
    "alpha.png": pillow(GREY, "LA"),
    "palette.png": pillow(GREY, "P"),
    "16 bits.png": pillow(wide(GREY, 257)),
    "12 bits.png": pillow(wide(GREY, 16)),
    "plain.bmp": pillow(GREY),
    "plain.tif": tiff(GREY),
    "alpha.tif": pillow(GREY, "LA"),
    "white is zero.tif": tiff(~GREY, photometric="miniswhite"),
    "white is zero, 16 bits.tif": tiff(~wide(GREY, 257), photometric="miniswhite"),
    "big-endian.tif": tiff(wide(GREY, 16), byteorder=">", tile=(32, 32)),
    "imagej.tif": tiff(wide(GREY, 257), imagej=True),
    "packed 12 bits.tif": tiff(wide(GREY, 16), bitspersample=12),
}


def upside_down_by_exif():
    exif = Image.Exif()
    exif[274] = 3
    return exif


JPEG_FORMS = {
    "plain.JPEG": pillow(RGB, quality=95),
    "progressive.jpg": pillow(RGB, quality=95, progressive=True, subsampling=0),
    "grey.jpg": pillow(GREY, quality=95),
    "cmyk.jpg": pillow(RGB, "CMYK", quality=95),
    "exif.jpg": pillow(RGB, quality=95, exif=upside_down_by_exif()),
    "with a preview.jpg": pillow(
        RGB, format="MPO", quality=95, save_all=True, append_images=[INDEXED.convert("RGB")]
    ),
    "12 bits.jpg": lambda path: path.write_bytes(
        imagecodecs.jpeg8_encode(wide(RGB, 16), 95, bitspersample=12)
    ),
    "jpeg inside.tif": tiff(RGB, compression="jpeg", tile=(64, 64)),
    "jpeg strips.tif": pillow(RGB, compression="jpeg", quality=95),
    "jpeg 2000 inside.tif": tiff(RGB, compression="jpeg2000", tile=(64, 64)),
}


@pytest.fixture
def cells_by_file(tmp_path, analyze):
    def cells(forms):
        for name, save in forms.items():
            save(tmp_path / name)
        found = {name: [] for name in forms}
        for cell in analyze(tmp_path, "--um-per-px", UM_PER_PX):
            found[cell["image"]].append([cell[key] for key in ("x_px", "y_px", "kind", "score")])
        return found

    return cells


@pytest.mark.parametrize("forms", [COLOUR_FORMS, GREY_FORMS], ids=["colour", "grey"])
def test_every_lossless_form_gives_the_same_cells_and_none_is_a_duplicate(forms, cells_by_file):
    found = cells_by_file(forms)
    assert_each_found_once([cell[:2] for cell in found["plain.png"]], CENTRES_PX)
    assert [name for name, cells in found.items() if cells != found["plain.png"]] == []


def test_lossy_forms_give_the_same_places_in_the_stored_orientation(cells_by_file):
    for cells in cells_by_file(JPEG_FORMS).values():
        assert_each_found_once([cell[:2] for cell in cells], CENTRES_PX)


@pytest.mark.parametrize("factor", [16, 257])
def test_a_dim_image_is_not_stretched_to_its_own_maximum(factor):
    assert np.array_equal(decode(imagecodecs.png_encode(wide(RGB // 4, factor))), RGB // 4)


def test_what_is_wholly_transparent_is_glass():
    stream = io.BytesIO()
    ImageOps.expand(Image.fromarray(RGB).convert("RGBA"), 5, (0, 0, 0, 0)).save(stream, "PNG")
    assert (decode(stream.getvalue())[:5] == 255).all()


SCALED_FORMS = {
    "a.ome.tif": tiff(RGB, metadata=OME_SCALE),
    "nm.ome.tif": tiff(RGB, metadata={"PhysicalSizeX": 550, "PhysicalSizeXUnit": "nm"}),
    "cm.tif": tiff(RGB, **PER_CM),
    "imagej.tif": tiff(RGB, imagej=True, resolution=(1 / 0.55,) * 2, metadata={"unit": "micron"}),
    "inch.tif": pillow(RGB, dpi=(25400 / 0.55,) * 2),
    "a.png": pillow(RGB, dpi=(25400 / 0.55,) * 2),
    "a.jpg": pillow(RGB, dpi=(25400 / 0.55,) * 2, quality=95),
    "a.svs": COLOUR_FORMS["scanner.svs"],
}


def test_pixel_size_comes_from_microscope_metadata(tmp_path, analyze):
    for name, save in SCALED_FORMS.items():
        save(tmp_path / name)
    cells = analyze(tmp_path)
    for name in SCALED_FORMS:
        x_px, x_um = np.array([(c["x_px"], c["x_um"]) for c in cells if c["image"] == name]).T
        assert np.ptp(x_um) / np.ptp(x_px) == pytest.approx(0.55, rel=1e-3), name


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("none.png", pillow(RGB)),
        ("72.jpg", pillow(RGB, dpi=(72, 72))),
        ("96.png", pillow(RGB, dpi=(96, 96))),
        ("96.bmp", pillow(RGB)),
        ("300.tif", pillow(RGB, dpi=(300, 300))),
        ("no unit.tif", tiff(RGB)),
        ("72.ome.tif", tiff(RGB, metadata={"PhysicalSizeX": 352.8})),
    ],
)
def test_a_screen_or_printer_default_is_no_pixel_size(name, save, tmp_path, papscan, listing):
    save(tmp_path / name)
    outcome = papscan("analyze", name, "--slide", "A")
    assert outcome.status == 1
    assert f"{name} does not record its pixel size. Give --um-per-px" in outcome.err
    assert listing("slides") == []


def test_positions_are_in_the_pixels_of_a_finer_file_and_the_option_overrules_it(papscan, listing):
    tifffile.imwrite("a.tif", cv2.resize(RGB, None, fx=2, fy=2), **PER_CM)
    outcome = papscan("analyze", "a.tif", "--slide", "A", "--um-per-px", 0.275, CASCADE_ALONE)
    assert "a.tif records 0.55 um a pixel" in outcome.err
    found_px = [(cell["x_px"], cell["y_px"]) for cell in listing("cells", "A")]
    assert_each_found_once(found_px, 2 * CENTRES_PX + 0.5)
