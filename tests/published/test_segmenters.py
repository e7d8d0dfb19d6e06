import cv2
import numpy as np
import pytest
from skfuzzy.cluster import cmeans

from scanner.imaging.codec import decode
from scanner.imaging.prepared import prepare
from scanner.segmentation.cell import Patched, by_watershed
from scanner.segmentation.cmeans import fuzzy_centres, hard_centres
from scanner.segmentation.em import COLOUR_SPACES, nucleus_pixels
from scanner.segmentation.outline import find_nucleus, nucleus_at
from scanner.segmentation.segment import segment
from scanner.training.cells.metrics import zsi
from scanner.training.public_sets import cric
from scanner.training.scoring import Scored, objects_per_nucleus, share_found
from tests.published.samples import drawn_cell

pytestmark = pytest.mark.filterwarnings("ignore:Best performing initialization")
TILE_SEGMENTERS = pytest.mark.parametrize("name", ["fcm", "em", "watershed"])
CELL_SEGMENTERS = pytest.mark.parametrize(
    "find",
    [
        lambda rgb: Patched(rgb).masks(),
        lambda rgb: Patched(rgb, hard_centres).masks(),
        by_watershed,
    ],
    ids=["fcm", "hcm", "watershed"],
)
NOISE = np.random.default_rng(0).normal(230, 3, (90, 90, 3)).astype(np.uint8)
EMPTY = {
    "white": np.full((64, 64, 3), 255, np.uint8),
    "black": np.zeros((64, 64, 3), np.uint8),
    "red": np.full((64, 64, 3), (200, 0, 0), np.uint8),
    "one pixel": NOISE[:1, :1],
    "one row": NOISE[:1],
    "tiny": NOISE[:3, :2],
}


@TILE_SEGMENTERS
@pytest.mark.parametrize("grey", [False, True])
def test_a_tile_gives_each_nucleus_in_its_place(name, grey):
    tile = np.tile(drawn_cell()[0], (3, 4, 1))
    image = prepare(tile[..., 1] if grey else tile, 0.201, 0.55)
    found = image.to_source(segment(image, name).centres_px)
    places = [(84 + 160 * column, 70 + 140 * row) for row in range(3) for column in range(4)]
    assert np.linalg.norm(found[:, None] - places, axis=2).min(axis=0).max() < 3
    assert len(found) == len(places)


@TILE_SEGMENTERS
@pytest.mark.parametrize("pixels", [*EMPTY.values(), NOISE], ids=[*EMPTY, "bare glass"])
def test_an_empty_tile_has_no_objects(name, pixels):
    for each in (pixels, pixels[..., 0]):
        assert len(segment(prepare(each, 0.55, 0.55), name)) == 0


@TILE_SEGMENTERS
def test_real_nuclei_are_found(name, real_data):
    results = []
    for field in cric(real_data)[::16]:
        image = prepare(decode(field.path.read_bytes()), field.um_per_px, 0.55)
        xy_px = image.to_source(segment(image, name).centres_px)
        results.append(Scored(field, xy_px, np.ones(len(xy_px)), np.ones(len(xy_px), bool)))
    assert share_found(results) >= 0.6
    assert objects_per_nucleus(results) <= 12


@CELL_SEGMENTERS
def test_a_cell_is_cut_into_nucleus_and_cytoplasm(find):
    rgb, nucleus, cell = drawn_cell()
    found = find(rgb)
    assert zsi(found.nucleus, nucleus) > 0.9
    assert zsi(found.cell, cell) > 0.9


def test_of_two_nuclei_the_central_one_is_kept():
    rgb, nucleus, _ = drawn_cell()
    cv2.circle(rgb, (15, 15), 14, (70, 50, 120), cv2.FILLED)
    assert zsi(Patched(rgb).masks().nucleus, nucleus) > 0.9


@CELL_SEGMENTERS
@pytest.mark.parametrize("rgb", EMPTY.values(), ids=EMPTY)
def test_an_empty_picture_has_no_cell(find, rgb):
    assert not np.any(find(np.ascontiguousarray(rgb)))
    assert not find_nucleus(np.ascontiguousarray(rgb)).any()


def test_quantiles_give_the_centres_that_every_pixel_gives():
    grey = np.random.default_rng(0).triangular(20, 170, 240, (60, 70)).astype(np.uint8)
    expected = cmeans(grey.reshape(1, -1).astype(float), 7, 2, 0.005, 1000, seed=0)[0]
    assert fuzzy_centres(grey) == pytest.approx(np.sort(expected.ravel()), abs=1)


@pytest.mark.parametrize("space", COLOUR_SPACES)
@pytest.mark.parametrize("classes", [3, 6])
def test_em_finds_the_nucleus_in_every_colour_space(space, classes):
    rgb, nucleus, _ = drawn_cell(16)
    assert zsi(nucleus_pixels(rgb, classes, space), nucleus) > 0.85


def test_a_point_picks_its_own_nucleus_even_at_the_border():
    rgb, nucleus, _ = drawn_cell()
    field, expected = (
        np.hstack([rgb, rgb])[:, 50:],
        np.hstack([nucleus, ~nucleus & nucleus])[:, 50:],
    )
    assert zsi(nucleus_at(np.ascontiguousarray(field), np.array([36.0, 72.0])), expected) > 0.9
