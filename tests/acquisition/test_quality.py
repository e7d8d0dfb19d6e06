"""Bad tiles are recognised, retaken, and named if they stay bad."""

import cv2
import numpy as np
import pytest
from sqlalchemy import text

from scanner.errors import InputError, ScanError
from scanner.imaging.appearance import Appearance
from scanner.imaging.quality import picture_fault

AT_TILE_8 = "at=[0, 192, 20]"


def takes_of(bench, number):
    query = "SELECT fault FROM tiles JOIN sites ON sites.id = site_id WHERE number = :number"
    with bench.store.read() as db:
        return list(db.scalars(text(f"{query} ORDER BY tiles.id"), {"number": number}))


def test_each_tile_stores_its_place_focus_sharpness_and_exposure(bench):
    bench.scan("simulator.glass.focus_um=31")
    middle = bench.tiles()[4]
    assert bench.middle_um(middle) == pytest.approx((0, 0), abs=0.01)
    assert middle.z_um == pytest.approx(31, abs=1)
    assert 0.6 < middle.sharpness < 1
    assert middle.exposure_ms == 5


@pytest.mark.parametrize(
    ("kind", "stain"),
    [("blurred", "pap"), ("blurred", "feulgen"), ("saturated", "feulgen"), ("dark", "pap")],
)
def test_a_bad_tile_is_retaken(bench, kind, stain):
    fault = f"simulator.faults=[{{kind='{kind}', {AT_TILE_8}, times=1}}]"
    result = bench.scan(fault, f"analysis.stain={stain}")
    assert takes_of(bench, 8) == [kind, None]
    assert (result.status, result.tiles_done) == ("scant", 9)


def test_a_retake_replaces_the_cells_of_the_bad_take(bench, other_bench):
    result = bench.scan(f"simulator.faults=[{{kind='saturated', {AT_TILE_8}, times=1}}]")
    assert result.cells == pytest.approx(other_bench.scan().cells, abs=3)


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        (f"simulator.faults=[{{kind='dark', {AT_TILE_8}}}]", "dark"),
        (f"simulator.faults=[{{kind='saturated', {AT_TILE_8}}}]", "saturated"),
        ("simulator.glass.bubbles=[[0, 205, 95]]", "under a bubble"),
    ],
)
def test_a_tile_that_stays_bad_is_named_and_can_be_rescanned_alone(bench, cause, reason):
    result = bench.scan(cause)
    assert (result.status, result.tiles_done) == ("incomplete", 8)
    assert result.notes[0] == f"tile 8 at (0, 192) um: {reason}."
    others = [tile.id for tile in bench.good_tiles()]

    assert bench.resume().status == "scant"
    assert [tile.id for tile in bench.tiles() if tile.site_number != 8] == others


def test_the_inside_of_a_large_bubble_is_not_good(bench):
    spot = ("scan.diameter_um=900", "simulator.specimen.diameter_um=800")
    bench.scan(*spot, "simulator.glass.bubbles=[[192, 192, 200]]")
    by_place = {tuple(np.round(bench.middle_um(tile))): tile for tile in bench.tiles()}
    assert not by_place[192, 192].good
    assert by_place[-192, -192].good


def test_a_real_rim_is_a_bubble_unless_it_ends_within_the_picture(real_data):
    (field,) = real_fields(real_data, "lbc/NL_38/10.jpg", 0.42, 1)
    assert fault_of(field) == "under a bubble"
    assert fault_of(np.pad(field, ((300, 300), (300, 300), (0, 0)), constant_values=235)) is None


def test_a_chosen_tile_can_be_retaken(bench):
    bench.scan()
    bench.resume(retake=[2])
    assert [len(takes_of(bench, number)) for number in (1, 2, 3)] == [1, 2, 1]
    with pytest.raises(InputError, match="Its tiles are 1 to 9"):
        bench.resume(retake=[10])


def test_a_lamp_that_fails_stops_the_scan(bench):
    spot = ("scan.diameter_um=1100", "simulator.specimen.diameter_um=1000")
    with pytest.raises(ScanError, match="Switch the lamp on"):
        bench.scan(*spot, "simulator.faults=[{kind='dark', after=40}]")
    assert 0 < len(bench.good_tiles()) < len(bench.tiles()) < bench.result().tiles_planned
    assert bench.resume(*spot).status == "scant"


def test_an_overlap_with_no_cells_falls_back_on_the_stage(bench):
    sparse = "simulator.specimen.cells_per_mm2=60"
    bench.scan(sparse)
    distances_um = np.linalg.norm(bench.nuclei_um(sparse)[:, None] - bench.cells_um(), axis=2)
    assert np.median(distances_um.min(axis=1)) < 1


def real_fields(real_data, pattern, um_per_px, every):
    """At the reference scale, with their own background made the calibrated white."""
    for path in sorted(real_data.glob(pattern))[::every]:
        scale = um_per_px / 0.55
        pixels = cv2.resize(
            cv2.imread(path), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        white = np.quantile(pixels[::4, ::4], 0.9, axis=(0, 1))
        yield np.clip(pixels[..., ::-1] * (235 / white[::-1]), 0, 255).astype(np.uint8)


def fault_of(pixels):
    return picture_fault(pixels, 0.55, Appearance(pixels, 0.55))


def alone_on_blank_glass(pixels):
    """A field's middle, 130 um wide, in a whole frame: as sparse as a slide gets."""
    frame = np.full((1024, 1024, 3), 235.0)
    top, left = (side // 2 - 120 for side in pixels.shape[:2])
    fade = cv2.GaussianBlur(np.pad(np.ones((180, 180)), 30), (0, 0), 12)[..., None]
    frame[400:640, 400:640] += fade * (pixels[top : top + 240, left : left + 240] - 235.0)
    return frame.round().astype(np.uint8)


@pytest.mark.parametrize(
    ("pattern", "um_per_px", "every"),
    [("cric/**/*.jpg", 0.27, 12), ("lbc/NL*/*.jpg", 0.42, 15), ("cervix93/*/*.jpg", 0.25, 12)],
)
@pytest.mark.parametrize("sparse", [False, True])
def test_real_fields_are_sharp_until_they_are_blurred(real_data, pattern, um_per_px, every, sparse):
    fields = list(real_fields(real_data, pattern, um_per_px, every))
    fields = list(map(alone_on_blank_glass, fields)) if sparse else fields
    blurred = [cv2.GaussianBlur(pixels, (0, 0), 2.2 / 0.55) for pixels in fields]
    assert len(fields) > 5
    assert np.mean([fault_of(pixels) is None for pixels in fields]) > 0.9
    assert np.mean([fault_of(pixels) == "blurred" for pixels in blurred]) > 0.9


def test_the_softest_real_fields_scan_to_the_end_on_the_virtual_glass(bench, real_data):
    frame = ("simulator.sensor.width_px=1024", "simulator.sensor.height_px=1024")
    images = (f"simulator.images={real_data / 'lbc/SCC_1'}", "simulator.um_per_px=0.42")
    result = bench.scan(*frame, *images)
    assert result.tiles_done == result.tiles_planned > 1
    assert result.status != "incomplete"
