"""Micro-Manager's core, through pycromanager's Python backend.

Only `Core` is used. pycromanager's `Acquisition` fails on colour cameras, merges the tiles of a
stage that it does not drive into one burst, swallows errors in hooks, and keeps every frame.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drivers.errors import DeviceError
from drivers.sdk import import_sdk, reporting
from drivers.settings import MicroManagerSettings

DEMO_CONFIG = Path(__file__).with_name("micromanager_demo.cfg")
DEMO_ADAPTERS = {
    "DemoCamera",
    "FakeCamera",
    "NotificationTester",
    "SequenceTester",
    "SimulatedCamera",
}
WRAPPING_ADAPTER = "Utilities"
BUFFER_MB = 64
DEVICE_REMEDY = "Check its cable and its power, and that it works in Micro-Manager itself."
_INSTALL = 'Install it with: pip install "papscan[micromanager]"'


@contextmanager
def open_core(settings: MicroManagerSettings) -> Iterator[Any]:
    config = _config_file(settings)
    pycromanager = import_sdk("pycromanager", "Micro-Manager", _INSTALL)
    if import_sdk("mmpycorex", "Micro-Manager", _INSTALL).is_pymmcore_active():
        raise DeviceError(
            "Micro-Manager is already running in this program, and `Core` can reach only one.",
            "Close the other instrument first.",
        )
    folder = _adapter_folder(settings)
    version = import_sdk("pymmcore", "Micro-Manager", _INSTALL).__version__.split(".")[3]
    remedy = (
        "Close Micro-Manager itself, and switch every device on. The adapters in "
        f"{folder} (micromanager.folder) must have device interface version {version}."
    )
    with reporting((RuntimeError, OSError), f"Loading {config} into Micro-Manager", remedy):
        # Without `python_backend`, it would look for a Java server.
        pycromanager.start_headless(
            folder, str(config), python_backend=True, buffer_size_mb=BUFFER_MB
        )
    try:
        yield pycromanager.Core()
    finally:
        pycromanager.stop_headless()


def has_only_demo_devices(settings: MicroManagerSettings) -> bool:
    """Known from the file alone, before any device is touched."""
    lines = _config_file(settings).read_text(encoding="latin-1").splitlines()
    rows = (line.strip().split(",") for line in lines)
    adapters = {row[2] for row in rows if row[0] == "Device" and len(row) > 2}
    return adapters <= {*DEMO_ADAPTERS, WRAPPING_ADAPTER}


def is_demo_device(core: Any, label: str) -> bool:
    wraps = core.get_device_library(label) == WRAPPING_ADAPTER
    labels = core.get_loaded_devices() if wraps else [label]
    return any(core.get_device_library(each) in DEMO_ADAPTERS for each in labels)


def required_device(label: str, role: str) -> str:
    if not label:
        raise DeviceError(
            f"The Micro-Manager configuration has no default {role}.",
            "Choose one in its Hardware Configuration Wizard, and save the file.",
        )
    return label


def _config_file(settings: MicroManagerSettings) -> Path:
    config = settings.config or (DEMO_CONFIG if settings.demo else None)
    if config is None or not config.is_file():
        raise DeviceError(
            f"Micro-Manager's configuration file is missing ({config or 'none is named'}).",
            "Set micromanager.config to the .cfg file that its wizard saved.",
        )
    # It would look for a relative path in the adapters' folder.
    return config.resolve()


def _adapter_folder(settings: MicroManagerSettings) -> str:
    if settings.folder:
        return str(settings.folder.resolve())
    if has_only_demo_devices(settings):
        return str(import_sdk("mm_test_adapters", "The demo", _INSTALL).device_adapter_path())
    raise DeviceError(
        "The profile does not say where Micro-Manager is installed.",
        "Set micromanager.folder to the folder that holds its device adapters.",
    )
