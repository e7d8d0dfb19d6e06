"""The microscope, through the API."""

import pytest

from drivers.errors import DeviceError
from scanner.web.address import Address
from scanner.web.app import create_app
from scanner.web.desk import Job
from scanner.workflows.scanning import scan_slide


def finished(app, tess):
    app.state.workstation.desk.job.future.exception()
    return tess.get("/instrument")["job"]


def test_jogging_moves_the_stage_and_defocus_lowers_the_sharpness(tess):
    tess.post("/instrument/spot")
    before = tess.post("/instrument/frame")
    tess.post("/instrument/jog", focus_um=30)
    assert tess.post("/instrument/frame")["sharpness"] < before["sharpness"] / 2
    tess.post("/instrument/jog", right_um=100, down_um=-10)
    after = tess.post("/instrument/frame")
    moved_um = [after[axis] - before[axis] for axis in ("x_um", "y_um", "z_um")]
    assert moved_um == pytest.approx([100, -10, 30], abs=1)


def test_a_jog_stops_short_of_the_limits(tess):
    tess.post("/instrument/spot")
    tess.post("/instrument/jog", 422, focus_um=1e6)
    for status in (None, None, 400):
        tess.post("/instrument/jog", status, focus_um=100)
    assert tess.post("/instrument/frame")["z_um"] == pytest.approx(200, abs=1)


def test_one_job_at_a_time(app, tess, pat):
    job = Job("scan", "tess", "SIM")
    app.state.workstation.desk.start(job, lambda _: job.stop.wait())
    assert "busy" in tess.post("/instrument/scan", 409, barcode="B")["cause"]
    tess.post("/instrument/jog", 409, right_um=10)
    pat.post("/instrument/go-to", 409, tile=1, x_px=10, y_px=10)
    tess.post("/scans/1/void", 409, reason="Wrong label")
    tess.post("/instrument/stop")
    assert not finished(app, tess)["running"]


def test_going_to_a_cell_centres_it(pat, tess):
    card = pat.get("/slides/1/gallery")[0]
    pat.post("/instrument/go-to", tile=card["tile"], x_px=card["x_px"], y_px=card["y_px"])
    at = tess.post("/instrument/frame")
    assert (at["x_um"], at["y_um"]) == pytest.approx((card["x_um"], card["y_um"]), abs=5)


def test_a_failed_job_says_why(app, tess):
    tess.post("/instrument/scan", barcode="P1")
    assert "already has a slide 'P1'" in finished(app, tess)["error"]["cause"]


def test_without_a_profile_there_is_no_instrument(store, person):
    tess = person(create_app(store, Address()), "tess")
    assert "--profile" in tess.post("/instrument/scan", 400, barcode="B")["remedy"]


def test_a_command_cannot_take_the_store_s_simulator_from_the_workstation(tess, store, profile):
    tess.post("/instrument/frame")
    with pytest.raises(DeviceError, match="in use"):
        scan_slide(store, profile, "B1")
