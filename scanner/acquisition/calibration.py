"""What is known of an instrument with one objective, and where that is kept."""

import hashlib
import io
import json
import math
import zipfile
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from drivers.protocols import Backlash, CameraState
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.plan import direction
from scanner.acquisition.setup import instrument_folder
from scanner.errors import ScanError
from scanner.geometry import Transform
from scanner.home import file_name, write_home_file
from scanner.imaging.correction import Map, shrink_to_map
from scanner.profile.loading import Profile
from simulators.sensor import Sensor

_NOMINAL_UM_PER_PX = 0.55

_TOLERANCE = 0.01
"""Cameras round an exposure or a gain to their own steps."""


@dataclass(frozen=True, eq=False)
class Calibration:
    camera: CameraState
    axes: Transform
    """From a step in pixels to the move of the stage, in um, that brings it to the middle."""
    backlash: Backlash
    dark: Map
    """The counts with no light."""
    flat: Map
    """What blank glass adds to them. Dividing by it also balances the white."""
    measured_at: str | None = None
    """None for the one that a simulated camera comes with."""

    @classmethod
    def nominal(cls, camera: CameraState) -> "Calibration":
        """Ideal 10x optics: a start for measuring the true ones."""
        flat = np.full((1, 1, 3)[: 2 + camera.colour], 2**camera.bit_depth - 1, np.float32)
        axes = Transform.similarity(_NOMINAL_UM_PER_PX * camera.binning)
        return cls(camera, axes, Backlash(), np.zeros_like(flat), flat)

    @property
    def um_per_px(self) -> float:
        return self.axes.scale

    @property
    def rotation_deg(self) -> float:
        """How far the camera is turned from the nearest axis of the stage."""
        return (math.degrees(math.atan2(self.axes.yx, self.axes.xx)) + 45) % 90 - 45

    @property
    def white_balance(self) -> list[float]:
        """Each channel's gain against the brightest."""
        levels = np.atleast_3d(self.flat).mean(axis=(0, 1))
        return (levels.max() / levels).round(3).tolist()

    def placement(self, x_um: float, y_um: float) -> Transform:
        """From a frame's pixels to stage positions, with the stage at (x, y)."""
        middle = self.axes((self.camera.width_px - 1) / 2, (self.camera.height_px - 1) / 2)
        return self.axes.shifted(x_um - middle[0], y_um - middle[1])

    def describe(self) -> dict[str, str]:
        """Its figures for a person to read, by their headings."""
        right, down = direction(self.axes.xx, self.axes.yx), direction(self.axes.xy, self.axes.yy)
        dimmest = (self.flat / self.flat.max(axis=(0, 1))).min()
        return {
            "Scale": f"{self.um_per_px:.4f} um per pixel",
            "Mounting": f"right is {right}, down is {down}, turned {self.rotation_deg:z.2f} deg",
            "Backlash": "X {:.1f}, Y {:.1f}, Z {:.1f} um".format(*self.backlash),
            "Exposure": f"{self.camera.exposure_ms:.3g} ms",
            "White balance": ", ".join(f"{gain:.3f}" for gain in self.white_balance),
            "Dark level": f"{self.dark.mean():z.1f} counts",
            "Flat field": f"{dimmest:.0%} of the light in the dimmest corner",
        }

    def record(self) -> dict[str, Any]:
        """All but the dark and flat fields, which are known by their checksum."""
        return {
            "measured_at": self.measured_at,
            "camera": asdict(self.camera),
            "axes": list(self.axes),
            "backlash_um": list(self.backlash),
            "um_per_px": self.um_per_px,
            "rotation_deg": self.rotation_deg,
            "white_balance": self.white_balance,
            "fields_sha256": hashlib.sha256(self.dark.tobytes() + self.flat.tobytes()).hexdigest(),
        }


def save_calibration(instrument: Instrument, profile: Profile, calibration: Calibration) -> None:
    """Add it beside the earlier ones, which stored scans may have used."""
    data = io.BytesIO()
    record = json.dumps(calibration.record())
    np.savez(data, record=record, dark=calibration.dark, flat=calibration.flat)
    folder = _folder(instrument, profile)
    number = max((int(path.stem) for path in _files(folder)), default=0) + 1
    write_home_file(folder / f"{number:04d}.npz", data.getvalue())


def current_calibration(instrument: Instrument, profile: Profile) -> Calibration:
    """The newest for this objective. It sets the camera's exposure, and must fit the rest."""
    if files := _files(_folder(instrument, profile)):
        calibration = _load(files[-1])
    elif instrument.camera.simulated:
        calibration = _built_in(instrument, profile)
    else:
        raise ScanError(
            f"'{profile.name}' has no calibration for the {profile.objective.name} objective.",
            "Load any stained slide and run `papscan calibrate`.",
        )
    if instrument.camera.state().exposure_ms != calibration.camera.exposure_ms:
        instrument.camera.set_exposure_ms(calibration.camera.exposure_ms)
    check_camera(instrument.camera.state(), calibration)
    return calibration


def check_camera(state: CameraState, calibration: Calibration) -> None:
    pairs = {
        f.name: (getattr(calibration.camera, f.name), getattr(state, f.name)) for f in fields(state)
    }
    changes = [
        f"{name} was {then} and is {now}"
        for name, (then, now) in pairs.items()
        if (not math.isclose(then, now, rel_tol=_TOLERANCE) if type(now) is float else then != now)
    ]
    if changes:
        raise ScanError(
            f"The camera has changed since it was calibrated: {'; '.join(changes)}.",
            "Set it back, or run `papscan calibrate`.",
        )


def _folder(instrument: Instrument, profile: Profile) -> Path:
    name = profile.objective.name
    if instrument.virtual_camera:  # other virtual optics are another instrument
        simulator = profile.simulator
        name += f" {simulator.sensor} {simulator.optics.um_per_px} {simulator.motion.backlash_um}"
    return instrument_folder(instrument, profile) / file_name(name)


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 4 + ".npz"))


def _load(path: Path) -> Calibration:
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            record = json.loads(str(stored["record"]))
            return Calibration(
                CameraState(**record["camera"]),
                Transform(*record["axes"]),
                Backlash(*record["backlash_um"]),
                stored["dark"],
                stored["flat"],
                record["measured_at"],
            )
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ScanError(
            f"The calibration {path} cannot be read.", "Run `papscan calibrate`."
        ) from error


def _built_in(instrument: Instrument, profile: Profile) -> Calibration:
    if not instrument.virtual_camera:  # a test pattern, with no optics to measure
        return Calibration.nominal(instrument.camera.state())
    simulator = profile.simulator
    usual_lamp = simulator.optics.model_copy(update={"lamp": 1})
    sensor = Sensor(simulator.model_copy(update={"optics": usual_lamp}))
    (xx, xy), (yx, yy) = sensor.view().axes.tolist()
    flat = shrink_to_map(sensor.flat())
    return Calibration(
        sensor.state(),
        Transform(xx, xy, 0, yx, yy, 0),
        Backlash(*simulator.motion.backlash_um),
        np.full_like(flat, sensor.dark),
        flat,
    )
