import cv2
import numpy as np
import pytest
from PIL import Image

from drivers.errors import DeviceError
from scanner.errors import ProfileError
from scanner.profile.loading import load_profile


def field(seed, height=90, width=120):
    pixels = np.full((height, width, 3), 224, np.uint8)
    pixels[20:60, 30:70] = np.random.default_rng(seed).integers(20, 200, (40, 40, 3))
    return pixels


@pytest.fixture
def folder(tmp_path):
    for number in (1, 2, 10, 11, 20):
        Image.fromarray(field(number, width=110 + number)).save(tmp_path / f"é{number}.png")
    (tmp_path / "notes.txt").write_text("not an image")
    (tmp_path / "._é1.png").write_text("left by macOS")
    return tmp_path


def test_images_lie_whole_and_unchanged_in_natural_order(microscope, folder):
    scope = microscope(ideal=True, images=folder, um_per_px=0.55)
    origins = scope.glass.image_origins_um()
    in_reading_order = sorted(origins, key=lambda name: origins[name][::-1])
    assert in_reading_order == ["é1.png", "é2.png", "é10.png", "é11.png", "é20.png"]
    left, top, right, bottom = scope.glass.extent_um()
    for name, (x_um, y_um) in origins.items():
        original = np.asarray(Image.open(folder / name))
        height, width, _ = original.shape
        seen = scope.transmittance(x_um + 159.6 * 0.55, y_um + 127.4 * 0.55)[:height, :width]
        np.testing.assert_allclose(seen * 224, original, atol=0.1)
        assert left < x_um < x_um + (width - 1) * 0.55 < right
        assert top < y_um < y_um + (height - 1) * 0.55 < bottom


@pytest.mark.parametrize(("um_per_px", "rotation_deg"), [(0.27, 0), (0.27, 2), (0.8, 35)])
def test_what_the_camera_sees_maps_back_to_its_pixel(microscope, tmp_path, um_per_px, rotation_deg):
    tinted = np.full((150, 200, 3), (90, 120, 160), np.uint8)
    Image.fromarray(cv2.circle(tinted, (141, 52), 12, (9, 12, 16), -1)).save(tmp_path / "a.png")
    glass = {"shift_um": (5, -3), "rotation_deg": rotation_deg}
    scope = microscope(ideal=True, images=tmp_path, um_per_px=um_per_px, glass=glass)
    seen = scope.transmittance()
    np.testing.assert_allclose(np.median(seen, axis=(0, 1)), 1, atol=0.01)
    view = scope.camera.sensor.view()
    dot_um = view.axes @ np.argwhere(seen[..., 1] < 0.55).mean(axis=0)[::-1] + view.origin_um
    place = scope.glass.locate(*dot_um)
    assert place.image == "a.png"
    assert place[1:] == pytest.approx((141, 52), abs=0.3 / um_per_px)
    assert scope.glass.locate(500, 0) is None


def test_an_image_ends_in_no_step(microscope, tmp_path):
    pixels = np.full((120, 120), 224, np.uint8)
    pixels[:, 60:] = 100
    Image.fromarray(pixels).save(tmp_path / "grey.tif")
    row = microscope(ideal=True, images=tmp_path, um_per_px=0.55).transmittance()[128, 170:, 0]
    assert (row[0], row[-1]) == pytest.approx((100 / 224, 1), abs=0.01)
    assert np.abs(np.diff(row)).max() < 0.05


def test_bad_folders_and_files_are_named(microscope, tmp_path):
    def look(folder):
        microscope(images=folder, um_per_px=0.55).look()

    with pytest.raises(DeviceError, match="missing is not a folder"):
        look(tmp_path / "missing")
    with pytest.raises(DeviceError, match="holds no images"):
        look(tmp_path)
    Image.fromarray(field(1)).save(tmp_path / "a.jpg")
    whole = (tmp_path / "a.jpg").read_bytes()
    for damaged in (b"", b"text", whole[: len(whole) * 2 // 3]):
        (tmp_path / "a.jpg").write_bytes(damaged)
        with pytest.raises(DeviceError, match=r"a\.jpg is not a readable image"):
            look(tmp_path)


def test_images_too_large_for_the_glass_are_refused(microscope, tmp_path):
    Image.new("1", (5000, 10)).save(tmp_path / "wide.png")
    with pytest.raises(DeviceError, match="50 mm of glass"):
        microscope(images=tmp_path, um_per_px=10)
    Image.new("1", (7000, 7000)).save(tmp_path / "huge.png")
    with pytest.raises(DeviceError, match=r"huge\.png has over 40 megapixels"):
        microscope(images=tmp_path, um_per_px=0.55)


def test_images_need_their_pixel_size(folder):
    with pytest.raises(ProfileError, match=r"needs simulator\.um_per_px"):
        load_profile("simulated", [f"simulator.images={folder}"])
