import pytest

from scanner.errors import ProfileError
from scanner.profile.loading import load_analysis_settings, load_profile, shipped_profiles

MINIMAL = '[stage]\ndriver = "simulated"\n[camera]\ndriver = "simulated"\n'


@pytest.mark.parametrize("name", shipped_profiles())
def test_shipped_profiles_load(name):
    assert load_profile(name).name == name


def test_overrides_take_their_keys_types():
    profile = load_profile(
        "simulated", ["simulator.seed = 7", "analysis.second_look=false", "stage.port=007"]
    )
    assert (profile.simulator.seed, profile.analysis.second_look) == (7, False)
    assert profile.stage.port == "007"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("simulator.sead=1", "no key simulator.sead. Did you mean simulator.seed"),
        ("analisis.segmenter=em", "Did you mean analysis.segmenter"),
        ("simulator.seed=many", "simulator.seed cannot be 'many'"),
        ("simulator.um_per_px=nan", "simulator.um_per_px cannot be"),
        ("analysis.segmenter=magic", "'threshold'"),
        ("simulator.seed", "not KEY=VALUE"),
        ("stage.x_range_um=[1,", "not a list"),
    ],
)
def test_a_bad_override_is_named(override, message):
    with pytest.raises(ProfileError, match=message):
        load_profile("simulated", [override])


def test_analysis_needs_no_profile():
    assert not load_analysis_settings(None, ["analysis.second_look=false"]).second_look
    with pytest.raises(ProfileError, match=r"Did you mean analysis\.second_look"):
        load_analysis_settings(None, ["analysis.secondlook=false"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_profile_reads_the_same_however_notepad_saves_it(tmp_path, encoding):
    path = tmp_path / "lab.toml"
    path.write_text('name = "Bénin"  # 0.55 µm\n' + MINIMAL, encoding=encoding, newline="\r\n")
    assert load_profile(path).name == "Bénin"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MINIMAL.replace('"simulated"', "simulated").encode(), "line 2"),
        (b'[stage]\ndriver = "simulated"', "camera is missing"),
        (b"#" * 2_000_000, "too large"),
    ],
    ids=["unquoted", "no camera", "huge"],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "lab.toml").write_bytes(content)
    with pytest.raises(ProfileError, match=message):
        load_profile(tmp_path / "lab.toml")


def test_paths_in_a_profile_are_relative_to_it(tmp_path):
    (tmp_path / "lab.toml").write_text(MINIMAL + '[analysis]\nmodel = "ours"\n')
    assert load_profile(tmp_path / "lab.toml").analysis.model == tmp_path.resolve() / "ours"


def test_an_unknown_profile_lists_the_shipped_ones():
    with pytest.raises(ProfileError, match=r"one of: .*simulated"):
        load_profile("simulatd")
