"""Picking the camera that a profile means, among those that are plugged in."""

from collections.abc import Mapping

from drivers.errors import DeviceError


def choose_camera(kind: str, found: Mapping[str, str], wanted: str | None) -> str:
    """`found` gives each camera's model by its `camera.device`. Return one of its keys."""
    if not found:
        raise DeviceError(
            f"No {kind} was found.", "Check its cable, and that its driver is installed."
        )
    if wanted is None and len(found) == 1:
        return next(iter(found))
    if wanted is None or wanted not in found:
        choices = ", ".join(f"{device} ({model})" for device, model in found.items())
        cause = f"There is no {kind} '{wanted}'." if wanted else f"There is more than one {kind}."
        raise DeviceError(cause, f"Set camera.device to one of: {choices}.")
    return wanted
