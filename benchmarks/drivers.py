"""What the drivers cost when the devices take no time: a move, a frame, a Micro-Manager tile."""

import functools
import itertools
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from benchmarks.table import Row, median_s
from drivers.cameras.micromanager import MicroManagerCamera
from drivers.micromanager import DEMO_CONFIG, open_core
from drivers.registry import STAGES, open_camera
from drivers.settings import CameraSettings, MicroManagerSettings, StageSettings
from drivers.stage import GuardedStage
from drivers.stages.micromanager import MicroManagerStage
from scanner.acquisition.instrument import open_instrument
from scanner.profile.loading import load_profile
from tests.drivers.fakes import ids_peak, ueye, video
from tests.drivers.fakes.scene import Scene

SIDE_PX = 2048
ROUNDS = 3
PLACES_UM = [(1025.0 * (tile % 19), 1025.0 * (tile // 19)) for tile in range(1, 333)]
INSTANT_DEVICES = f"""
Property,Core,AutoShutter,0
Property,Camera,OnCameraCCDXSize,{SIDE_PX}
Property,Camera,OnCameraCCDYSize,{SIDE_PX}
Property,Camera,Exposure,0
Property,Camera,FastImage,1
Property,XY,Velocity,1000000000
"""


def measure() -> Iterator[Row]:
    floor = f"{_move_ms('simulated'):.2f} ms with no serial line"
    for dialect in STAGES:
        what = f"A move of X, Y and Z, `{dialect}`, with its simulated controller"
        yield Row(what, f"{_move_ms(dialect):.2f} ms", floor, "under 5 ms")
    yield from _frames()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "instant.cfg")
        config.write_text(DEMO_CONFIG.read_text() + INSTANT_DEVICES)
        yield from _micromanager(config)


def _move_ms(driver: str) -> float:
    profile = load_profile("simulated", [f"stage.driver={driver}", "stage.port=sim://"])
    places = itertools.cycle((x_um, y_um, x_um / 1000) for x_um, y_um in PLACES_UM)
    with open_instrument(profile) as instrument:
        return 1000 * median_s(lambda: instrument.stage.move_to(*next(places)), len(PLACES_UM))


def _frames() -> Iterator[Row]:
    scene = Scene(SIDE_PX, SIDE_PX)
    rgb = scene.counts(5, 8)
    floor = f"{1000 * median_s(rgb.copy, 50):.1f} ms to copy it"
    with pytest.MonkeyPatch.context() as patch:
        # The fakes draw their picture once, so that little but the driver is timed.
        patch.setattr(scene, "counts", lambda *settings: rgb)
        device = ids_peak.install(patch, scene)
        patch.setattr(device, "readout", functools.cache(device.readout))
        patch.setattr(ueye.install(patch, scene), "is_FreezeVideo", lambda *call: ueye.SUCCESS)
        patch.setattr(video.install(patch, scene), "retrieve", lambda: (True, rgb))
        for driver in ("ids-peak", "ueye", "video"):
            with closing(open_camera(CameraSettings(driver=driver))) as camera:
                frame_ms = 1000 * median_s(lambda: camera.grab().pixels, 50)
            what = f"A {SIDE_PX} x {SIDE_PX} RGB frame, `{driver}`, on its fake library"
            yield Row(what, f"{frame_ms:.1f} ms", floor, "under 10 ms")


def _micromanager(config: Path) -> Iterator[Row]:
    with open_core(MicroManagerSettings(config=config)) as core:
        camera = MicroManagerCamera(core, CameraSettings(driver="micromanager"))
        frame_ms = 1000 * median_s(lambda: camera.grab().pixels, 50)
        floor_ms = 1000 * median_s(lambda: (core.snap_image(), core.get_image()), 50)
        what = f"A {SIDE_PX} x {SIDE_PX} RGB frame, `micromanager`, with the core's own work"
        yield Row(what, f"{frame_ms:.1f} ms", f"{floor_ms:.1f} ms in the core", "under 10 ms")
        scans = {
            "papscan": _our_scan(core, camera),
            "pycromanager's `Acquisition`": _acquisition,
            "pymmcore-plus's MDA": _mda(config),
        }
        rounds = [[_tile_ms(scan) for scan in scans.values()] for _ in range(ROUNDS)]
    ours_ms, *peers_ms = map(statistics.median, zip(*rounds, strict=True))
    for peer, peer_ms in zip(list(scans)[1:], peers_ms, strict=True):
        yield Row(
            "A move and an RGB frame on Micro-Manager's demo devices",
            f"{ours_ms:.1f} ms, {ours_ms / peer_ms:.2f} of the peer's",
            f"{peer_ms:.1f} ms in {peer}",
            "at most 0.5",
        )


Scan = Callable[[Callable[[Any], None]], None]
"""Visits every place, and hands each image to the function that it is given."""


def _tile_ms(scan: Scan) -> float:
    shapes = []
    total_s = median_s(lambda: scan(lambda image: shapes.append(image.shape[:2])), repeats=1)
    assert shapes == [(SIDE_PX, SIDE_PX)] * len(PLACES_UM)
    return 1000 * total_s / len(PLACES_UM)


def _our_scan(core: Any, camera: MicroManagerCamera) -> Scan:
    travel_um = (0, 20_000)
    settings = StageSettings(
        driver="micromanager",
        x_range_um=travel_um,
        y_range_um=travel_um,
        require_homing=False,
        settle_s=0,
    )
    stage = GuardedStage(MicroManagerStage(core), settings)

    def scan(use: Callable[[Any], None]) -> None:
        stage.free_joystick()  # the peers have moved it
        for place_um in PLACES_UM:
            stage.move_to(*place_um)
            use(camera.grab().pixels)

    return scan


def _acquisition(use: Callable[[Any], None]) -> None:
    from pycromanager import Acquisition
    from pycromanager.acquisition.acq_eng_py.main.acq_eng_metadata import AcqEngMetadata

    AcqEngMetadata.PIX_TYPE_RGB32 = "RGB32"  # without it, a colour camera hangs the engine
    events = [{"axes": {"position": n}, "x": x, "y": y} for n, (x, y) in enumerate(PLACES_UM)]
    with Acquisition(image_process_fn=lambda image, _: use(image), show_display=False) as run:
        run.acquire(events)


def _mda(config: Path) -> Scan:
    from mm_test_adapters import device_adapter_path
    from pymmcore_plus import CMMCorePlus, configure_logging
    from useq import MDAEvent

    configure_logging(file=None, log_to_stderr=False)
    plus = CMMCorePlus(adapter_paths=[str(device_adapter_path())])
    plus.loadSystemConfiguration(config)

    def scan(use: Callable[[Any], None]) -> None:
        plus.mda.events.frameReady.connect(lambda image: use(image))
        plus.mda.run([MDAEvent(x_pos=x_um, y_pos=y_um) for x_um, y_um in PLACES_UM])
        plus.mda.events.frameReady.disconnect()

    return scan
