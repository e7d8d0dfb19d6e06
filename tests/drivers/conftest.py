import importlib.util
from contextlib import ExitStack

import pytest

from tests.drivers.rigs import connect, peer_for

CAMERA_PACKAGES = {"ids-peak": "ids_peak", "ueye": "pyueye", "video": "cv2"}


@pytest.fixture
def stack(monkeypatch):
    """It closes devices while their fakes are still in place."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def rig(stack):
    def build(dialect, peer=None, **settings):
        return stack.enter_context(connect(dialect, peer or peer_for(dialect), **settings))

    return build


@pytest.fixture
def micromanager(require):
    require("mm_test_adapters")
    return require("pycromanager")


@pytest.fixture
def plug_in(lacking, monkeypatch):
    """Put a fake library, with a camera that looks at a scene, beneath a real driver."""

    def install(driver, scene):
        # pyueye cannot be imported until its library is there.
        if not importlib.util.find_spec(package := CAMERA_PACKAGES[driver]):
            lacking(f"{package} is not installed")
        fake = importlib.import_module(f"tests.drivers.fakes.{driver.replace('-', '_')}")
        return fake.install(monkeypatch, scene)

    return install
