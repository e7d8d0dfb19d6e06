import importlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def lacking():
    """Skip for a user who lacks something; CI must have everything."""

    def skip_or_fail(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return skip_or_fail


@pytest.fixture(scope="session")
def require(lacking):
    """Import an optional package."""

    def import_optional(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            lacking(f"{name} is not installed")

    return import_optional


@pytest.fixture(scope="session")
def real_data(lacking):
    folder = os.environ.get("PAPSCAN_DATA")
    if not folder or not Path(folder).is_dir():
        lacking("PAPSCAN_DATA does not name the folder of real images")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """Keep every test away from the computer's own store and set-up."""
    monkeypatch.setenv("PAPSCAN_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("PAPSCAN_STORE", raising=False)


TINY_SLIDE = (
    "simulator.sensor.width_px=384",
    "simulator.sensor.height_px=384",
    "simulator.specimen.diameter_um=440",
    "simulator.specimen.cells_per_mm2=500",
    "scan.diameter_um=560",
)


@pytest.fixture(scope="session")
def tiny_profile():
    """`simulated` with a slide of 3 x 3 small tiles, and any further overrides."""
    from scanner.profile.loading import load_profile

    return lambda *overrides: load_profile("simulated", [*TINY_SLIDE, *overrides])


@pytest.fixture(scope="session")
def tiny_options():
    """The same for the command line."""
    return ["--profile", "simulated", *(f"--set={setting}" for setting in TINY_SLIDE)]
