"""Calibrating the light: the exposure, and the dark and flat fields."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from drivers.protocols import Camera
from scanner.acquisition.microscope import MAX_STALE_FRAMES
from scanner.errors import ScanError
from scanner.imaging.correction import Map, shrink_to_map

log = logging.getLogger(__name__)

# Of the camera's full scale, for blank glass in its brightest channel.
_TARGET_LEVEL = 0.85
_USABLE_LEVELS = (0.4, 0.96)

_TRIES = 8
_MAX_EXPOSURE_MS = 500.0
_DARK_EXPOSURE_SHARES = (1 / 16, 1 / 2, 1)
_LINEAR_WITHIN = 0.02
_BLANK_WITHIN = 0.04
_BLANK_SHARE = 0.97
_MIN_BLANK_FIELDS = 4


def settle_exposure(camera: Camera) -> None:
    """Bring the background close to white, with room to spare. Any stained field will do."""
    for _ in range(_TRIES):
        level, exposure_ms = _white_level(camera), camera.state().exposure_ms
        if abs(level - _TARGET_LEVEL) < 0.02:
            return
        factor = 0.4 if level > _USABLE_LEVELS[1] else min(_TARGET_LEVEL / max(level, 1e-3), 8)
        camera.set_exposure_ms(min(exposure_ms * factor, _MAX_EXPOSURE_MS))
    level = _white_level(camera)
    if level < _USABLE_LEVELS[0]:
        raise ScanError(
            f"The picture stays dark at an exposure of {camera.state().exposure_ms:g} ms.",
            "Switch the lamp on or turn it up, and send its light to the camera.",
        )
    if level > _USABLE_LEVELS[1]:
        raise ScanError("The picture stays saturated.", "Turn the lamp down.")


def dark_and_flat(
    camera: Camera, places: Iterable[tuple[float, float]], visit: Callable[[float, float], None]
) -> tuple[Map, Map]:
    """From blank glass at several places, so that dust on the slide drops out."""
    fields = []
    for place in places:
        visit(*place)
        fields.append(_fresh_map(camera))
    white = np.median(_blank_among(fields), axis=0).astype(np.float32)
    dark = _dark(camera)
    return dark, white - dark


def _blank_among(fields: list[Map]) -> list[Map]:
    usual = np.median(fields, axis=0) if fields else 0
    blank = [
        field
        for field in fields
        if np.mean(np.abs(field - usual) <= _BLANK_WITHIN * usual) >= _BLANK_SHARE
    ]
    if len(blank) < _MIN_BLANK_FIELDS:
        raise ScanError(
            "No blank glass was found within the stage's limits to measure the light on.",
            "Give the stage position of a clear patch, 2 mm wide, with --blank X Y.",
        )
    return blank


def _dark(camera: Camera) -> Map:
    """Where the counts would be at no exposure at all, so nobody has to cap the camera."""
    state = camera.state()
    exposures_ms, fields = [], []
    for share in _DARK_EXPOSURE_SHARES:  # the last restores the exposure
        camera.set_exposure_ms(share * state.exposure_ms)
        fields.append(_fresh_map(camera))
        exposures_ms.append(camera.state().exposure_ms)
    (short, middle, full), (short_ms, middle_ms, full_ms) = fields, exposures_ms
    if short.mean() < full.mean() / 2 and short_ms < full_ms:
        per_ms = (full - short) / (full_ms - short_ms)
        dark = short - per_ms * short_ms
        if abs((dark + per_ms * middle_ms - middle).mean()) < _LINEAR_WITHIN * full.mean():
            return np.asarray(dark, np.float32)
    log.warning("The camera's counts are not linear in its exposure, so no dark field is used")
    return np.zeros_like(full)


def _white_level(camera: Camera) -> float:
    brightest = np.atleast_3d(_fresh_map(camera)).max(axis=2)
    return float(np.quantile(brightest, 0.99)) / (2 ** camera.state().bit_depth - 1)


def _fresh_map(camera: Camera) -> Map:
    """How late the camera follows a move or a new exposure is not known yet."""
    for _ in range(MAX_STALE_FRAMES):
        camera.grab()
    return shrink_to_map(camera.grab().pixels)
