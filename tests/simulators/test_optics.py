from itertools import product

import cv2
import numpy as np
import pytest

from drivers.errors import DeviceError

CROWDED = {"cells_per_mm2": 900}
EMPTY = {"loaded": False}


def sharpness(image):
    green = image[..., 1].astype("f4")
    return np.mean(np.diff(green, axis=0) ** 2) + np.mean(np.diff(green, axis=1) ** 2)


@pytest.mark.parametrize(("mirror_x", "mirror_y", "swap"), list(product([False, True], repeat=3)))
def test_a_camera_can_be_mirrored_and_swapped(microscope, mirror_x, mirror_y, swap):
    square = {"width_px": 200, "height_px": 200}
    expected = microscope(ideal=True, specimen=CROWDED, sensor=square).transmittance()
    expected = expected.transpose(1, 0, 2) if swap else expected
    expected = expected[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]
    mount = square | {"mirror_x": mirror_x, "mirror_y": mirror_y, "swap_axes": swap}
    seen = microscope(ideal=True, specimen=CROWDED, sensor=mount).transmittance()
    np.testing.assert_allclose(seen, expected, atol=1e-3)


def test_nuclei_lie_where_the_truth_and_the_sensor_say(microscope):
    scope = microscope(
        stain="feulgen",
        ideal=True,
        glass={"shift_um": (500, -300), "rotation_deg": 11},
        optics={"um_per_px": 0.4},
        sensor={
            "rotation_deg": 2,
            "mirror_x": True,
            "binning": 2,
            "width_px": 1400,
            "height_px": 1000,
        },
    )
    truth = scope.glass.truth()
    nuclei = (scope.transmittance(400, 100)[..., 0] < 0.8).astype("u1")
    found_px = cv2.connectedComponentsWithStats(nuclei)[3][1:]
    points_um = np.column_stack([truth.x_um, truth.y_um])[truth.kind == "epithelial"]
    true_px = scope.camera.sensor.view(400, 100).to_pixels(points_um)
    true_px = true_px[((true_px > 10) & (true_px < (690, 490))).all(axis=1)]
    assert nuclei.shape == (500, 700)
    assert len(true_px) > 15
    assert np.median(np.linalg.norm(true_px[:, None] - found_px, axis=2).min(axis=1)) < 0.4


def test_reloaded_glass_carries_its_cells_and_its_tilt_along(microscope):
    tilted = {"tilt_um": (100, 40), "warp_um": 10}
    before = microscope(glass=tilted).glass
    after = microscope(glass=tilted | {"shift_um": (500, 20), "rotation_deg": 90}).glass
    np.testing.assert_allclose(after.truth().x_um, 500 - before.truth().y_um)
    assert after.focus_um(500, 1020) == pytest.approx(before.focus_um(1000, 0))


def test_tilt_and_warp_have_their_sizes(microscope):
    tilted = microscope(glass={"tilt_um": (100, 0), "focus_um": 7}).glass
    assert [tilted.focus_um(x, 0) for x in (-10_000, 10_000)] == [-43, 57]
    warped = microscope(glass={"warp_um": 10}).glass
    steps = range(-10_000, 10_001, 1000)
    assert 9 < np.ptp([warped.focus_um(x, y) for x, y in product(steps, steps)]) <= 10


def test_sharpness_falls_steadily_away_from_the_focus(microscope):
    scope = microscope(ideal=True, specimen=CROWDED, glass={"tilt_um": (400, 0)})
    curve = [sharpness(scope.look(1000, 0, 20 + z)) for z in [0, *np.geomspace(1, 200, 45)]]
    ratios = np.divide(curve[1:], curve[:-1])
    assert 0.6 < ratios.min() <= ratios.max() < 1
    assert sharpness(scope.look(1000, 0, 15)) == pytest.approx(sharpness(scope.look(1000, 0, 25)))


def test_with_no_focus_motor_the_middle_is_in_focus(microscope):
    scope = microscope(ideal=True, glass={"focus_um": 80})
    np.testing.assert_array_equal(scope.look(z_um=None), scope.look(z_um=80))


def test_dust_comes_to_focus_above_the_cells(microscope):
    scope = microscope(ideal=True, specimen={"cells_per_mm2": 0}, glass={"dust_per_mm2": 200})
    assert max(range(-30, 200, 10), key=lambda z: sharpness(scope.look(z_um=z))) == 110


def test_a_bubble_blurs_what_it_covers_within_a_dark_rim(microscope):
    clear = microscope(ideal=True, specimen=CROWDED).transmittance()
    covered = microscope(ideal=True, specimen=CROWDED, glass={"bubbles": [(-500, 0, 500)]})
    covered = covered.transmittance()
    assert sharpness(covered[:, :120]) < 0.15 * sharpness(clear[:, :120])
    assert covered[120:136, 155].max() < 0.15
    np.testing.assert_allclose(covered[:, 165:], clear[:, 165:], atol=1e-3)


@pytest.mark.parametrize("sensor", [{}, {"bit_depth": 12}, {"colour": False, "binning": 2}])
def test_an_empty_holder_shows_the_flat_field_under_noise(microscope, sensor):
    scope = microscope(glass=EMPTY, sensor=sensor | {"noise": 0.01})
    first, second = scope.transmittance(), scope.transmittance()
    assert first.mean() == pytest.approx(1, abs=1e-3)
    assert first.std() == pytest.approx(0.0115, rel=0.1)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.05


def test_brightness_is_linear_in_lamp_tint_and_exposure(microscope):
    def level(exposure_ms, **optics):
        scope = microscope(glass=EMPTY, optics=optics, sensor={"bit_depth": 12, "dark": 0.1})
        scope.camera.set_exposure_ms(exposure_ms)
        assert scope.camera.state().exposure_ms == exposure_ms
        return scope.look().mean(axis=(0, 1)) - 410

    white = level(4, tint=(1, 1, 1))
    np.testing.assert_allclose(level(1, tint=(1, 1, 1)) / white, 0.25, rtol=1e-3)
    np.testing.assert_allclose(
        level(4, lamp=0.5, tint=(1, 0.8, 0.6)) / white, (0.5, 0.4, 0.3), 1e-3
    )
    np.testing.assert_allclose(level(4, lamp=0), 0, atol=0.5)
    np.testing.assert_array_equal(level(4, lamp=3), 4095 - 410)


def test_the_corners_are_darker(microscope):
    frame = microscope(ideal=True, glass=EMPTY, optics={"vignetting": 0.3}).look()[..., 0]
    assert frame[::255, ::319].mean() / frame.max() == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize(
    ("fault", "shown"),
    [
        ({"kind": "stale"}, [0, 0, 1, 2]),
        ({"kind": "stale", "frames": [3]}, [0, 1, 1, 3]),
        ({"kind": "repeated", "after": 2}, [0, 1, 1, 1]),
        ({"kind": "repeated", "after": 1, "times": 2}, [0, 0, 0, 3]),
    ],
)
def test_old_frames_come_when_set(microscope, fault, shown):
    sound, faulty = microscope(), microscope(faults=[fault])
    frames = [sound.look(200 * step) for step in range(4)]
    for step, expected in enumerate(shown):
        np.testing.assert_array_equal(faulty.look(200 * step), frames[expected])


@pytest.mark.parametrize(
    ("kind", "is_spoilt"),
    [
        ("saturated", lambda frame: np.median(frame) == 255),
        ("dark", lambda frame: frame.max() < 30),
        ("blurred", lambda frame: sharpness(frame) < 12),
    ],
)
def test_a_place_is_spoilt_once_or_always(microscope, kind, is_spoilt):
    for times, expected in [(1, [False, True, False]), (None, [False, True, True])]:
        fault = {"kind": kind, "at": (400, 0, 50), "times": times}
        scope = microscope(specimen=CROWDED, faults=[fault])
        assert [is_spoilt(scope.look(x)) for x in (0, 400, 400)] == expected


def test_the_camera_can_be_unplugged(microscope):
    scope = microscope(faults=[{"kind": "unplugged", "after": 1}])
    frame = scope.camera.grab()
    with pytest.raises(DeviceError, match="stopped answering"):
        scope.look()
    assert frame.pixels.shape == (256, 320, 3)
