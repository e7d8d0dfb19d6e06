import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.geometry import Transform

numbers = st.floats(-100, 100)
transforms = st.builds(Transform, *[numbers] * 6).filter(lambda t: abs(t.determinant) > 1)


def matrix(transform):
    return np.vstack([np.reshape(transform, (2, 3)), [0, 0, 1]])


@given(transforms, transforms)
def test_composition_and_inverse_agree_with_matrices(first, second):
    assert matrix(first.then(second)) == pytest.approx(matrix(second) @ matrix(first), abs=1e-8)
    assert matrix(first.inverse()) == pytest.approx(np.linalg.inv(matrix(first)), abs=1e-6)


def test_a_quarter_turn_takes_x_to_y():
    turn = Transform.similarity(2, 90, x0=10)
    assert turn(1.0, 0.0) == pytest.approx((10, 2))
    assert turn.scale == pytest.approx(2)


def test_an_orientation_keeps_the_turn_and_drops_the_scale_and_shift():
    assert Transform.similarity(2, 90, 10, 20).orientation(1.0, 0.0) == pytest.approx((0, 1))


def test_centring_and_enlarging_count_from_pixel_centres():
    assert Transform.centring(3, 4)(1.0, 1.5) == (0, 0)
    assert Transform.enlarging(2, 4)(0.0, 0.0) == (0.5, 1.5)
