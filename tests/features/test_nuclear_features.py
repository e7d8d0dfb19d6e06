"""The 28 features, against geometry, the published test vector and scikit-image."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage import draw, measure

from benchmarks.skimage_peer import shape_features, texture_features
from scanner.features.names import NUCLEAR_FEATURES
from scanner.features.outlines import corners, trace_contours
from scanner.features.regions import group_pixels
from scanner.features.shape import measure_shape
from scanner.features.texture import measure_texture

masks = arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))).filter(np.any)


def features(labels, grey=None, um_per_px=1.0):
    labels = np.ascontiguousarray(labels, np.int32)
    grey = np.zeros(labels.shape) if grey is None else grey
    regions = group_pixels(labels)
    shape = measure_shape(regions, trace_contours(labels, regions), um_per_px)
    return shape | measure_texture(np.ascontiguousarray(grey, np.uint8), regions)


def assert_has(found, expected, **tolerance):
    assert {name: found[name][0] for name in expected} == pytest.approx(expected, **tolerance)


def ellipse(down_px, across_px, turn=0.0):
    mask = np.zeros((301, 301), bool)
    mask[draw.ellipse(150, 150, down_px, across_px, rotation=turn)] = True
    return mask


def test_there_are_28():
    assert tuple(features(ellipse(5, 5))) == NUCLEAR_FEATURES
    assert len(NUCLEAR_FEATURES) == 28


def test_a_disc():
    expected = dict.fromkeys(
        ("roundness", "circularity", "convexity", "anisometry", "bulkiness"), 1
    )
    expected |= {"area_um2": math.pi * 50**2, "distance_um": 50, "diameter_um": 100}
    expected |= {"radius_um": 50, "ia_um4": math.pi * 50**4 / 4, "ib_um4": math.pi * 50**4 / 4}
    assert_has(features(ellipse(100, 100), um_per_px=0.5), expected, rel=0.006)


@pytest.mark.parametrize("turn", [0, 0.5, 2.0])
def test_an_ellipse_at_any_angle(turn):
    expected = {"anisometry": 3, "bulkiness": 1, "structure_factor": 2, "circularity": 1 / 3}
    expected |= {"diameter_um": 240, "radius_um": 120, "ia_um4": math.pi * 40 * 120**3 / 4}
    assert_has(features(ellipse(40, 120, turn)), expected, rel=0.02)


def test_a_rectangle_that_fills_the_image():
    expected = {
        "area_um2": 40,
        "contour_length_um": 2 * (3 + 9),
        "compactness": 24**2 / (4 * math.pi * 40),
        "convexity": 1,
        "rectangularity": 1,
        "diameter_um": math.hypot(3, 9),
        "radius_um": math.hypot(3, 9) / 2 + 0.5,
        "m20_um4": 40 * (4**2 - 1) / 12,
        "m02_um4": 40 * (10**2 - 1) / 12,
        "m11_um4": 0,
    }
    assert_has(features(np.ones((4, 10))), expected)


def test_an_l_is_concave():
    mask = np.zeros((5, 5))
    mask[:, 0] = mask[-1] = 1
    assert_has(features(mask), {"convexity": 9 / 15})


def test_a_hole_adds_no_contour():
    solid = ellipse(20, 20)
    ring = features(solid & ~ellipse(9, 9))
    assert ring["contour_length_um"] == features(solid)["contour_length_um"]


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (lambda row, column: (row, column), (0.13889, 0.05263, 0.6, 2.0)),
        (lambda row, column: (row + column, column), (0.1875, 0.14894, 0.675, 1.25)),
        (lambda row, column: (column, row), (0.15278, 0.54198, 0.58333, 0.83333)),
        (lambda row, column: (row - column + 2, column), (0.125, -0.33333, 0.35, 2.5)),
    ],
    ids=["0", "45", "90", "135"],
)
def test_the_halcon_manuals_cooccurrence_example(place, expected):
    """Each direction is laid along the rows by shearing or turning the example."""
    labels, grey = np.zeros((2, 5, 3))
    places = place(*np.indices((3, 3)))
    labels[places], grey[places] = 1, 4 * np.array([[0, 0, 3], [1, 1, 2], [1, 2, 3]])
    names = "energy", "correlation", "homogeneity", "contrast"
    assert_has(features(labels, grey), dict(zip(names, expected, strict=True)), abs=1e-5)


@pytest.mark.parametrize("repeats", [1, 400])
def test_a_histogram_by_hand(repeats):
    grey = np.tile([[10, 10, 20, 40]], (repeats, 1))
    expected = {"mean": 20, "deviation": math.sqrt(150), "entropy": 1.5, "anisotropy": -1 / 3}
    assert_has(features(np.ones(grey.shape), grey), expected)


def test_ragged_touching_objects_match_scikit_image():
    rng = np.random.default_rng(1)
    field = ndimage.gaussian_filter(rng.normal(size=(200, 260)), 2.5)
    labels = measure.label(np.digitize(field, [0.02, 0.12]))  # cores inside rings
    grey = (128 + 400 * field + rng.normal(0, 9, field.shape)).clip(0, 255).astype(np.uint8)
    ours = features(labels, grey, 0.55)
    compared = [each for each in measure.regionprops(labels, grey) if each.axis_minor_length > 3]
    assert len(compared) > 60
    for region in compared:
        theirs = shape_features(region, 0.55) | texture_features(region)
        found = {name: ours[name][region.label - 1] for name in NUCLEAR_FEATURES}
        assert found == pytest.approx(theirs, rel=1e-4, abs=1e-6)


@given(masks)
def test_every_feature_is_finite_for_any_object(mask):
    found = features(measure.label(mask))
    assert np.isfinite(list(found.values())).all()
    assert (found["convexity"] <= 1).all()
    assert (2 * found["radius_um"] >= found["diameter_um"] + 1 - 1e-9).all()


@given(masks, st.integers(0, 3000))
def test_position_changes_nothing(mask, shift):
    labels = measure.label(mask)
    near, far = features(labels), features(np.pad(labels, ((3, 0), (shift, 0))))
    for name in set(NUCLEAR_FEATURES) - {"rectangularity"}:  # a pixel may lie just on its side
        assert far[name] == pytest.approx(near[name], abs=1e-4), name


def test_an_outline_keeps_only_its_corners():
    labels = np.pad(np.ones((3, 5), np.int32), 2)
    (outline,) = corners(trace_contours(labels, group_pixels(labels))).split()
    assert outline.tolist() == [[2, 2], [6, 2], [6, 4], [2, 4]]
