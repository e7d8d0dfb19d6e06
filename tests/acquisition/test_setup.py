import os
import stat

import platformdirs
import pytest

from scanner import home
from scanner.acquisition.instrument import open_instrument
from scanner.acquisition.setup import apply_setup

HOMING = ("--set=stage.require_homing=true", "--set=simulator.motion.origin_shift_um=[4000, 0]")


def saved(bench):
    with open_instrument(bench.profile()) as instrument:
        return apply_setup(instrument, bench.profile())


def test_it_homes_and_saves_the_spot_the_limits_and_the_store(
    bench, command, as_if_real, motion, tmp_path, monkeypatch
):
    monkeypatch.delenv("PAPSCAN_STORE")
    homing = ["A-123", "", "home"]
    to_the_spot = ["x+1500", "y -200", "Z+40", "z+500", "left", ""]
    z_margin = ["wide", "5000", "80"]
    corners = ["x-5000", "y-4000", "", "x+9000", "y+9000", ""]
    typed = [*homing, *to_the_spot, *z_margin, *corners, f'"{tmp_path / "Pap tests é"}"']
    status, output = command("setup", *HOMING, typed=typed)

    assert status == 0
    assert output.count("Type 'home'") == 3
    assert motion.mechanics.homed
    assert motion.along("z") == [40]
    assert saved(bench).model_dump() == {
        "centre_um": (1500, -200),
        "focus_um": 40,
        "x_range_um": (-3500, 5500),
        "y_range_um": (-4200, 4800),
        "z_range_um": (-40, 120),
    }
    assert home.store_folder() == tmp_path / "Pap tests é"


def test_a_set_up_that_is_broken_off_saves_nothing(bench, command):
    status, output = command("setup", typed=["x+100", ""])
    assert (status, saved(bench)) == (1, None)
    assert "nothing was saved" in output


def test_a_scan_goes_to_the_saved_spot(bench, command):
    off = "--set=simulator.specimen.offset_um=[9000, 0]"
    assert command("setup", off, typed=["x+9000", "", "", "", ""])[0] == 0
    assert command("scan", "A", off)[0] == 0
    assert bench.middle_um(bench.tiles()[4]) == pytest.approx((9000, 0), abs=0.01)


@pytest.mark.skipif(os.name == "nt", reason="Windows shares through access lists")
def test_every_login_gets_the_same_store(command, tmp_path, monkeypatch):
    import grp

    monkeypatch.delenv("PAPSCAN_HOME")
    monkeypatch.delenv("PAPSCAN_STORE")
    monkeypatch.setattr(home, "_EVERY_LOGIN", grp.getgrgid(os.getgid()).gr_name)
    monkeypatch.setattr(platformdirs, "site_data_path", lambda *_: tmp_path / "computer")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_: tmp_path / "ann")
    usual_mask = os.umask(0o022)
    try:
        assert command("setup", typed=[""] * 4)[0] == 0
        monkeypatch.setattr(platformdirs, "user_data_path", lambda *_: tmp_path / "bo")
        os.umask(0o022)
        assert command("scan", "A")[0] == 0
    finally:
        os.umask(usual_mask)
    made = list((tmp_path / "computer").rglob("*"))
    assert tmp_path / "computer/store/tiles/1" in made
    assert [path for path in made if not path.stat().st_mode & stat.S_IWGRP] == []
