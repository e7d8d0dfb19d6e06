"""Segmentation and the context features, on drawings whose truth is known."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from scanner.features.table import by_name
from scanner.imaging.prepared import BLANK, prepare
from scanner.screening.measuring import find_and_measure
from scanner.segmentation.enhance import enhance
from scanner.segmentation.segment import segment


def column(found, name):
    return by_name(found.features)[name]


@pytest.mark.parametrize(
    "white", [(235, 235, 235), (235,), (70, 95, 130), (60,)], ids=["colour", "grey", "blue", "dim"]
)
def test_a_cell_gives_its_nucleus_under_any_light(drawing, white):
    drawing.disc(0, 0, 25, 0.15)
    drawing.disc(5.5, -5.5, 4, 0.7)
    found = drawing.measured(white=white)
    assert found.centres_px == pytest.approx(np.array([[110, 90]]), abs=0.3)
    assert column(found, "area_um2") == pytest.approx(math.pi * 4**2, rel=0.15)
    assert column(found, "peak_od") == pytest.approx(0.7, abs=0.1)
    assert column(found, "ring_od") == pytest.approx(0.15, abs=0.015)
    assert 14 < column(found, "cytoplasm_um") < 22
    assert not found.clump


def test_features_come_from_the_original_pixels(drawing):
    drawing.disc(0, 0, 6, 0.5 + 0.05 * drawing.mottle(1))
    pixels = drawing.pixels(white=(200,))
    image = prepare(pixels, 0.55, 0.55)
    inside = pixels[segment(image).labels == 1] / image.white
    found = find_and_measure(image)
    assert column(found, "mean") == pytest.approx(BLANK * inside.mean(), abs=0.3)
    assert column(found, "density_od") == pytest.approx(-np.log10(inside).mean(), abs=1e-4)


@pytest.mark.parametrize("radius_um", [3.5, 8])
def test_integrated_density_is_the_stain_laid_down(drawing, radius_um):
    drawing.disc(0, 0, radius_um, 0.3)
    laid_um2 = drawing.density_od.sum() * 0.55**2
    assert column(drawing.measured(), "iod_um2") == pytest.approx(laid_um2, rel=0.05)


def test_colour_is_measured_as_differences_of_density(drawing):
    drawing.disc(0, 0, 8, 0.1)
    stain = drawing.density_od[..., None] * [4, 6, 2]
    found = find_and_measure(prepare((240 * 10**-stain).round().astype(np.uint8), 0.55, 0.55))
    assert column(found, "redness") == pytest.approx((6 - 4) / 5, abs=0.02)
    assert column(found, "yellowness") == pytest.approx((2 - 5) / 5, abs=0.02)


def test_a_nucleus_is_set_against_the_others(drawing):
    for x_um in range(-40, 41, 16):
        drawing.disc(x_um, -30, 3.5, 0.4)
        drawing.disc(x_um, -20, 3.5, 0.4)
    drawing.disc(0, 25, 7, 0.8)
    found = drawing.measured()
    last = found.centres_px[:, 1].argmax()
    assert column(found, "relative_area")[last] == pytest.approx(4, rel=0.15)
    assert column(found, "relative_density")[last] == pytest.approx(2, rel=0.1)
    assert np.flatnonzero(column(found, "crowding") == 0).tolist() == [last]


@pytest.mark.parametrize("apart_um", [7, 8, 9])
def test_touching_nuclei_are_split(drawing, apart_um):
    drawing.disc(0, 0, 4.5, 0.6)
    drawing.disc(0.8 * apart_um, 0.6 * apart_um, 4.5, 0.6)
    centres_um = (drawing.measured().centres_px - 100) * 0.55
    expected = np.array([[0, 0], [0.8 * apart_um, 0.6 * apart_um]])
    assert np.sort(centres_um, axis=0) == pytest.approx(expected, abs=0.8)


@pytest.mark.parametrize(("radius_um", "density_od"), [(7, 0.7), (9, 0.25), (11, 0.5)])
def test_a_large_mottled_nucleus_stays_whole(drawing, radius_um, density_od):
    drawing.disc(0, 0, radius_um, density_od * (1 + 0.2 * drawing.mottle(1)))
    found = drawing.measured()
    assert column(found, "area_um2").tolist() == [pytest.approx(math.pi * radius_um**2, rel=0.12)]
    assert not found.clump


def test_a_pale_nucleus_outvotes_the_chromatin_at_its_rim(drawing):
    from_spots_um = [
        np.hypot(drawing.x_um - x, drawing.y_um - y) for x, y in ((0, 7), (6, -4), (-6, -4))
    ]
    drawing.disc(0, 0, 8.5, 0.11 + 0.11 * np.exp(-(np.min(from_spots_um, axis=0) ** 2) / 16))
    assert column(drawing.measured(), "area_um2").tolist() == [pytest.approx(227, rel=0.12)]


def test_a_nucleus_with_a_cleared_centre_is_solid(drawing):
    drawing.disc(0, 0, 6, 0.5)
    drawing.disc(0, 0, 3, 0.02)
    assert column(drawing.measured(), "area_um2").tolist() == [pytest.approx(113, rel=0.15)]


def test_a_small_cell_does_not_swallow_its_nucleus(drawing):
    drawing.disc(0, 0, 10, 0.3)
    drawing.disc(0, 0, 5.5, 0.7)
    found = drawing.measured()
    densest = column(found, "density_od").argmax()
    assert column(found, "area_um2")[densest] == pytest.approx(95, rel=0.15)


def test_a_neutrophils_lobes_are_one_object(drawing):
    for x_um, y_um in ((-4.4, 0), (0, 2.8), (4.4, 0)):
        drawing.disc(x_um, y_um, 2.3, 0.8)
    found = drawing.measured()
    assert len(found.features) == 1
    assert column(found, "diameter_um") == pytest.approx(13.4, abs=1.5)


def test_close_lymphocytes_are_not_taken_for_lobes(drawing):
    drawing.disc(-3.7, 0, 3.2, 0.8)
    drawing.disc(3.7, 0, 3.2, 0.8)
    assert len(drawing.measured().features) == 2


def test_a_clump_that_cannot_be_split_is_kept_and_marked(drawing):
    for x_um, y_um in drawing.rng.uniform(-13, 13, (60, 2)):
        drawing.disc(x_um, y_um, 5, 0.9)
    drawing.disc(40, 40, 4, 0.7)
    found = drawing.measured()
    stained_um2 = (drawing.density_od > 0.8).sum() * 0.55**2
    assert column(found, "area_um2")[found.clump].sum() == pytest.approx(stained_um2, rel=0.15)
    assert not found.clump[found.centres_px[:, 0].argmax()]


def test_a_nucleus_cut_by_the_images_edge_is_kept(drawing):
    drawing.disc(-55, 0, 6, 0.6)
    assert column(drawing.measured(), "area_um2").tolist() == [pytest.approx(60, rel=0.15)]


@pytest.mark.parametrize("noise", [0, 2, 8])
def test_bare_glass_has_no_objects(noise):
    pixels = np.random.default_rng(0).normal(np.linspace(170, 210, 400), noise, (300, 400))
    assert len(segment(prepare(pixels.astype(np.uint8), 0.55, 0.55))) == 0


@pytest.mark.parametrize("zoom", [0.6, 2.0])
def test_any_pixel_size_gives_the_same_micrometres(drawing, zoom):
    drawing.disc(11, -22, 5, 0.6)
    pixels = cv2.resize(drawing.pixels(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    image = prepare(pixels, 0.55 / zoom, 0.55)
    found = find_and_measure(image)
    assert column(found, "area_um2") == pytest.approx(math.pi * 25, rel=0.12)
    expected_px = np.array([[120.5, 60.5]]) * zoom - 0.5
    assert image.to_source(found.centres_px) == pytest.approx(expected_px, abs=0.5)


def test_enhancing_adds_contrast_keeps_detail_and_drops_specks():
    grey = np.full((60, 90), 240, np.uint8)
    grey[:, :30], grey[:, 30:60] = 30, 60
    grey[:, 14:17], grey[30, 45] = 20, 255
    enhanced = enhance(grey).astype(int)
    assert enhanced[10, 45] - enhanced[10, 5] > 36
    assert enhanced[10, 5] - enhanced[10, 15] >= 10
    assert abs(enhanced[30, 45] - enhanced[10, 45]) < 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 50), (50, 1, 3), (2, 3, 3)])
@pytest.mark.parametrize("level", [0, 255])
def test_tiny_images(shape, level):
    found = find_and_measure(prepare(np.full(shape, level, np.uint8), 0.55, 0.55))
    assert len(found.features) == len(found.outlines_px.split()) == len(found.clump) == 0


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 9), st.integers(0, 10**6))
def test_any_image_gives_sound_objects(height, width, grain_px, seed):
    coarse = np.random.default_rng(seed).integers(256, size=(height // grain_px + 1, 12, 3))
    image = prepare(cv2.resize(coarse.astype(np.uint8), (width, height)), 0.55, 0.55)
    objects, found = segment(image), find_and_measure(image)
    numbers = np.arange(1, len(objects) + 1)
    assert np.isfinite(found.features).all()
    assert np.array_equal(np.unique(np.append(objects.labels, 0))[1:], numbers)
    centres = ndimage.center_of_mass(objects.labels > 0, objects.labels, numbers)
    assert found.centres_px[:, ::-1] == pytest.approx(np.reshape(centres, (-1, 2)))


@pytest.mark.parametrize(
    "dark",
    [
        lambda x, y: (x % 12 - 6) ** 2 + (y % 12 - 6) ** 2 < 18,
        lambda x, y: (x + y) % 40 < 22,
        lambda x, y: np.hypot(x - 300, y - 300) % 30 < 16,
        lambda x, y: x > 90,
    ],
    ids=["packed", "diagonals", "rings", "half black"],
)
def test_crowded_and_sprawling_stain_is_all_kept(dark):
    mask = dark(*np.indices((600, 600)))
    image = prepare(np.where(mask, 40, 230).astype(np.uint8), 0.55, 0.55)
    found, labels = find_and_measure(image), segment(image).labels
    assert np.isfinite(found.features).all()
    assert (labels[mask] > 0).mean() > 0.9
    assert len(found.features) <= 10 * label(mask).max()
