import numpy as np
import pytest
from skimage.draw import ellipse
from skimage.feature import graycomatrix

from scanner.errors import ImageError
from scanner.features.cell import CELL_FEATURES, measure_cell
from scanner.features.mpeg7 import (
    DESCRIPTOR_COLUMNS,
    DESCRIPTORS,
    colour_layout,
    edge_histogram,
    scalable_colour,
)
from scanner.features.setting import SETTING_FEATURES, measure_setting
from scanner.features.streams import edge_map, equalise
from scanner.screening.single_cell import describe
from tests.published.samples import drawn_cell


def flat(colour, side=80):
    return np.full((side, side, 3), colour, np.uint8)


def test_the_nine_features_of_an_ellipse_in_a_square():
    nucleus, cell = np.zeros((120, 120), bool), np.zeros((120, 120), bool)
    nucleus[ellipse(60, 60, 20, 40)] = cell[10:110, 10:110] = True
    grey = np.random.default_rng(0).integers(1, 9, nucleus.shape, np.uint8)
    features = measure_cell(np.dstack([grey] * 3), nucleus, cell)
    pairs = graycomatrix(grey * nucleus, [1], [0], 9)[1:, 1:, 0, 0]
    area = np.pi * 20 * 40
    assert dict(zip(CELL_FEATURES, features, strict=True)) == {
        "nucleus_area_px": pytest.approx(area, 0.01),
        "nucleus_compactness": pytest.approx(193.8**2 / area, 0.1),
        "major_axis_px": pytest.approx(80, abs=1),
        "minor_axis_px": pytest.approx(40, abs=1),
        "aspect_ratio": pytest.approx(2, 0.02),
        "homogeneity": pytest.approx(
            np.sum(pairs / pairs.sum() / (1 + np.abs(np.subtract(*np.indices((8, 8))))))
        ),
        "nucleus_to_cytoplasm": pytest.approx(area / (100**2 - area), 0.02),
        "cell_compactness": pytest.approx(16, 0.03),
        "cell_area_px": 100**2,
    }


def test_our_measurements_read_the_stain_that_was_drawn():
    rgb, nucleus, _ = drawn_cell()
    measured = dict(zip(SETTING_FEATURES, measure_setting(rgb, nucleus), strict=True))
    assert measured["log_area"] == pytest.approx(np.log(np.pi * 22 * 20), abs=0.02)
    assert measured["over_ring_g"] == pytest.approx(np.log(176 / 51), abs=0.02)


def test_colour_layout_by_hand():
    # Y = 126 falls in the quantiser's middle: (126 - 64) / 2. No AC is (0 + 132) // 8.
    assert colour_layout(flat(129)).tolist() == [31, *[16] * 5, 32, 16, 16, 32, 16, 16]
    halves = flat(129)
    halves[:, :40] = 160
    # A step of 27 in Y gives an AC of 27 * 3.624 = 98, halved to 49.
    assert colour_layout(halves)[1:3].tolist() == [(49 + 132) // 8, 16]
    assert colour_layout(halves.swapaxes(0, 1))[1:3].tolist() == [16, (49 + 132) // 8]


def test_scalable_colour_by_hand():
    rgb = flat((255, 0, 0), 100)
    rgb[:10] = 0, 255, 255
    # 90% saturates at 15, and 10% gives 15 * (205 / 818.8) ** 0.4 = 9, in the other half of hue.
    assert scalable_colour(rgb)[:2].tolist() == [15 + 9, 9 - 15]
    assert np.count_nonzero(scalable_colour(flat((255, 0, 0)))) == 1 + 8


@pytest.mark.parametrize(
    ("kind", "block"),
    list(enumerate([[0, 9, 0, 9], [0, 0, 9, 9], [0, 4, 4, 8], [4, 0, 8, 4], [0, 9, 9, 0]])),
)
def test_edge_histogram_tells_each_kind_of_edge(kind, block):
    grey = np.tile(20 * np.reshape(block, (2, 2)), (40, 40)).astype(np.uint8)
    grey[20:] = 0
    expected = np.zeros((16, 5), int)
    expected[:4, kind] = 7
    assert edge_histogram(np.dstack([grey] * 3)).tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (71, 93)])
def test_descriptors_have_their_length_at_any_size(shape):
    rgb = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    for name, descriptor in DESCRIPTORS.items():
        assert len(descriptor(rgb)) == len(DESCRIPTOR_COLUMNS[name])


def test_weighted_equalisation_caps_the_commonest_level():
    grey = np.repeat(np.uint8([10, 20, 30]), [8000, 1000, 1000]).reshape(100, 100)
    # The chances 0.8, 0.1 and 0.1 count as 0.4, 0.1 and 0.1.
    assert np.unique(equalise(grey)) == pytest.approx([170, 212.5, 255], abs=0.6)


def test_the_edge_map_peaks_on_edges_and_deep_in_the_dark():
    row = edge_map(np.where(np.hypot(*np.ogrid[-48:48, -48:48]) < 30, 40, 220).astype(np.uint8))[48]
    assert row[2] < 0.05 < row[24] < 0.3
    assert min(row[16:21].max(), row[48]) >= 0.5


@pytest.mark.parametrize("family", ["chankong", "camargo", "devaraj", "su", "dinov2"])
def test_every_method_refuses_a_blank(family):
    for rgb in (flat(0), flat(255), flat((200, 30, 30))):
        with pytest.raises(ImageError, match="blank"):
            describe(rgb, family)
