import re
import tomllib

import pytest

from scanner.errors import ProfileError
from scanner.profile.loading import load_profile, shipped_profiles
from scanner.profile.writing import write_profile


@pytest.mark.parametrize("start", shipped_profiles())
def test_a_written_profile_means_what_its_start_did(tmp_path, start):
    write_profile(tmp_path / f"{start}.toml", start)
    assert load_profile(tmp_path / f"{start}.toml") == load_profile(start)


def test_any_value_survives_and_paths_keep_their_meaning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "profiles").mkdir()
    overrides = [
        r'stage.port=\\.\COM12 "é"',
        "stage.options.axis=a",
        "micromanager.config=bench.cfg",
        'simulator.faults=[{kind="dark", frames=[1, 2]}]',
    ]
    write_profile(path := tmp_path / "profiles" / "bx43.toml", "bx43", overrides)
    written, meant = load_profile(path), load_profile("bx43", overrides)
    assert (written.stage, written.simulator) == (meant.stage, meant.simulator)
    assert written.micromanager.config == tmp_path.resolve() / "bench.cfg"


def test_every_key_is_explained_and_can_be_uncommented(tmp_path):
    write_profile(path := tmp_path / "bench.toml", "bx43")
    text = re.sub(r"(?m)^# (\w+ =)", r"\1", path.read_text())
    path.write_text(text)
    assert load_profile(path).stage.port == "COM3"
    assert (
        tomllib.loads(text)["camera"].keys() == type(load_profile(path).camera).model_fields.keys()
    )
    assert not re.search(r"\n\n\w+ =", text)


def test_an_edited_profile_is_never_overwritten(tmp_path):
    (path := tmp_path / "bench.toml").write_text("mine")
    with pytest.raises(ProfileError, match="Give a new name"):
        write_profile(path, "bx43")
    assert path.read_text() == "mine"


def test_devices_are_read_as_people_type_them():
    profile = load_profile("bx43", ["stage.driver=ASI", "camera.bit_depth=12"])
    assert (profile.stage.driver, profile.camera.bit_depth) == ("asi", 12)
    with pytest.raises(ProfileError, match="bit_depth cannot be '11'"):
        load_profile("bx43", ["camera.bit_depth=11"])
