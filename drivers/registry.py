"""Finding a driver by name, among ours and those that other packages add."""

from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from drivers.errors import DeviceError
from drivers.protocols import Camera, Controller
from drivers.settings import CameraSettings, StageSettings

STAGES = {
    "prior": "drivers.stages.prior:Prior",
    "tango": "drivers.stages.tango:Tango",
    "asi": "drivers.stages.asi:Asi",
    "grbl": "drivers.stages.grbl:Grbl",
}
CAMERAS = {
    "ids-peak": "drivers.cameras.ids_peak:PeakCamera",
    "ueye": "drivers.cameras.ueye:UeyeCamera",
    "video": "drivers.cameras.video:VideoCamera",
}
ASSEMBLED = ("micromanager", "simulated")
"""These take more than their own settings, so they are built with the instrument."""


def open_controller(settings: StageSettings) -> Controller:
    return _load("stage", STAGES, settings.driver)(settings)


def open_camera(settings: CameraSettings) -> Camera:
    return _load("camera", CAMERAS, settings.driver)(settings)


def _load(kind: str, built_in: Mapping[str, str], name: str) -> Any:
    group = f"papscan.{kind}s"
    if name in built_in:
        return EntryPoint(name, built_in[name], group).load()
    added = entry_points(group=group)
    if name not in added.names:
        known = ", ".join(sorted([*built_in, *ASSEMBLED, *added.names]))
        raise DeviceError(f"There is no {kind} driver '{name}'.", f"Set {kind}.driver to: {known}.")
    try:
        return added[name].load()
    except (ImportError, AttributeError) as error:
        raise DeviceError(
            f"The {kind} driver '{name}' cannot load ({error}).", "Reinstall its package."
        ) from error
