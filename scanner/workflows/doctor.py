"""Checking that a computer and its instrument are ready to scan."""

import os
import shutil
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from serial.tools.list_ports import comports

from drivers.cameras import ids_peak, ueye, video
from drivers.errors import DeviceError
from scanner.acquisition.calibration import Calibration, current_calibration
from scanner.acquisition.instrument import Instrument, reserve_instrument
from scanner.acquisition.plan import Layout
from scanner.acquisition.setup import Setup, require_setup
from scanner.acquisition.station import usual_area
from scanner.errors import PapscanError, ScanError, StoreError
from scanner.imaging.appearance import Appearance
from scanner.imaging.correction import Correction
from scanner.imaging.quality import Fault, clipped_share, exposure_fault
from scanner.profile.loading import Profile
from scanner.screening.recipe import Recipe
from scanner.workflows.attending import bytes_needed, check_room

TRIAL_MOVE_UM = 200.0
_CAMERA_LISTS = {"ids-peak": ids_peak, "ueye": ueye, "video": video}
_LIGHT_REMEDIES = {
    Fault.DARK: "Switch the lamp on or turn it up, and send its light to the camera.",
    Fault.SATURATED: "Turn the lamp down.",
}


class Finding(NamedTuple):
    subject: str
    text: str
    """What was found. For a failure, its cause and its remedy."""
    passed: bool = True


def list_devices() -> Iterator[Finding]:
    """What is plugged in, under the names that a profile uses. No port is opened."""
    ports = [f"{port.device} ({port.description})" for port in sorted(comports())]
    yield Finding("Ports", ", ".join(ports) or "none")
    for driver, module in _CAMERA_LISTS.items():
        try:
            found = [f"{device} ({model})" for device, model in module.list_cameras().items()]
        except DeviceError:
            found = ["the maker's software is not installed"]
        yield Finding("Cameras", f"{driver}: {', '.join(found) or 'none'}")


def examine(
    profile: Profile, store_folder: Path, *, home: bool = False, move: bool = False
) -> Iterator[Finding]:
    """Run each check that can be run. Only `home` and `move` move anything, and never Z."""
    with ExitStack() as stack:
        checks = _Checks(profile, stack)
        if (yield from _attempt("Profile", checks.reserve)):
            yield from _examine_instrument(checks, home, move)
        yield from _attempt("Disk", lambda: checks.disk(store_folder))
        yield from _attempt("Model", checks.model)


def _examine_instrument(checks: "_Checks", home: bool, move: bool) -> Iterator[Finding]:
    has_stage = yield from _attempt("Stage", checks.stage)
    if not has_stage and checks.profile.camera.driver == "simulated":
        return  # that camera sees only what the stage carries
    has_camera = yield from _attempt("Camera", checks.camera)
    if has_stage and has_camera and (yield from _attempt("Set-up", checks.setup)):
        yield from _attempt("Calibration", checks.calibration)
    if has_camera:
        yield from _attempt("Light", checks.light)
    if has_stage and home:
        yield from _attempt("Homing", checks.home)
    if has_stage and move:
        yield from _attempt("Motion", checks.move)


def _attempt(subject: str, check: Callable[[], str]) -> Generator[Finding, None, bool]:
    try:
        finding = Finding(subject, check())
    except (PapscanError, DeviceError) as error:
        finding = Finding(subject, str(error), passed=False)
    yield finding
    return finding.passed


class _Checks:
    """Each check returns what it found or raises, and leaves what it learnt for the later ones."""

    _instrument: Instrument

    def __init__(self, profile: Profile, stack: ExitStack) -> None:
        self.profile = profile
        self._stack = stack
        self._setup: Setup | None = None
        self._calibration: Calibration | None = None

    def reserve(self) -> str:
        self._instrument = self._stack.enter_context(reserve_instrument(self.profile))
        return self.profile.name

    def stage(self) -> str:
        stage = self._instrument.stage
        focus = "" if stage.has_focus else ", with no focus motor"
        homing = " A scan will home X and Y first." if stage.needs_homing else ""
        return f"{stage.description} is at {self._place()}{focus}.{homing}"

    def camera(self) -> str:
        camera = self._instrument.camera
        frame = camera.grab()
        height_px, width_px = frame.pixels.shape[:2]
        # Ideal optics stand in until a measured calibration is found.
        self._calibration = Calibration.nominal(state := frame.state)
        form = f"{state.bit_depth}-bit {'colour' if state.colour else 'grey'}"
        return f"{camera.description} took a frame of {width_px} x {height_px}, {form}."

    def setup(self) -> str:
        self._setup = require_setup(self._instrument, self.profile)
        stage = self._instrument.stage
        axes = zip("XYZ" if stage.has_focus else "XY", stage.limits, strict=False)
        return ", ".join(
            f"{axis} stays within {ends[0]:.0f} to {ends[1]:.0f} um"
            if ends
            else f"{axis} has no range, so it is never moved"
            for axis, ends in axes
        )

    def calibration(self) -> str:
        self._calibration = found = current_calibration(self._instrument, self.profile)
        source = f"measured {found.measured_at[:10]}" if found.measured_at else "built in"
        return f"{found.um_per_px:.4f} um per pixel at {self.profile.objective.name}, {source}"

    def light(self) -> str:
        camera, calibration = self._instrument.camera, self._calibration
        assert calibration
        if camera.simulated and not self._instrument.virtual_camera:
            return "not judged, since a demo camera draws a test pattern"
        frame = camera.grab()
        correct = Correction(calibration.dark, calibration.flat, frame.state.width_px)
        appearance = Appearance(correct(frame.pixels), calibration.um_per_px)
        level = f"{appearance.brightness:.0%} of white at {frame.state.exposure_ms:.3g} ms"
        if fault := exposure_fault(appearance, clipped_share(frame.pixels, frame.state.bit_depth)):
            raise ScanError(
                f"The picture is {fault}: {level}.",
                f"{_LIGHT_REMEDIES[fault]} Or let `papscan calibrate` choose a new exposure.",
            )
        return level

    def home(self) -> str:
        self._instrument.stage.home()
        return f"ended at {self._place()}"

    def move(self) -> str:
        stage = self._instrument.stage
        start_um = stage.position()[:2]
        x_um, y_um = (
            um + (TRIAL_MOVE_UM if ends is None or um < sum(ends) / 2 else -TRIAL_MOVE_UM)
            for um, ends in zip(start_um, stage.limits, strict=False)
        )
        started_s = time.perf_counter()
        stage.move_to(x_um, y_um)
        took_s = time.perf_counter() - started_s
        stage.move_to(*start_um)
        return f"X and Y went {TRIAL_MOVE_UM:.0f} um in {took_s:.2f} s, and came back"

    def disk(self, store_folder: Path) -> str:
        store_folder = store_folder.resolve()
        nearest = next(path for path in (store_folder, *store_folder.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise StoreError(
                f"{nearest} is not a folder that this login may write to.",
                "Change its permissions, or name another store with --store.",
            )
        free_bytes = shutil.disk_usage(nearest).free
        room = f"{free_bytes / 1e9:,.1f} GB free for {store_folder}"
        if self._calibration is None:
            return room
        camera = self._calibration.camera
        area = usual_area(self._instrument, self.profile, self._setup)
        size_px = camera.width_px, camera.height_px
        tiles = len(
            Layout.over(area, self._calibration.axes, *size_px, self.profile.scan.overlap).plan()
        )
        slide_bytes = bytes_needed(tiles, camera, self.profile.analysis.stain.needs_lossless_tiles)
        check_room(nearest, slide_bytes)
        return f"{room}: about {free_bytes // slide_bytes:,} slides of {tiles} tiles"

    def model(self) -> str:
        recipe = Recipe.load(self.profile.analysis)
        if self._calibration:
            recipe.check_scale(self._calibration.um_per_px)
        return f"{recipe.model.card.name}, for {recipe.settings.stain} stain"

    def _place(self) -> str:
        axes = zip("XYZ", self._instrument.stage.position(), strict=True)
        return ", ".join(f"{axis} {um:z.1f}" for axis, um in axes if um is not None) + " um"
