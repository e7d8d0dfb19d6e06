"""IDS USB cameras through IDS peak. A UI- model also needs the uEye transport layer."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from drivers.cameras.choosing import choose_camera
from drivers.errors import DeviceError
from drivers.protocols import CameraState, Frame
from drivers.sdk import import_sdk, reporting
from drivers.settings import CameraSettings

# OpenCV's two-letter names start from another pixel than GenICam's; the long names agree.
DEMOSAICS = {
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
    "Mono": None,
}
USB_PRODUCERS = ("ids_u3vgentl", "ids_ueyegentl")
ATTEMPTS = 3
TRANSFER_MS = 1500
_KIND = "IDS peak camera"
_INSTALL = (
    "Install IDS peak from the maker (for a UI- model, with the uEye transport layer and "
    'IDS Software Suite 4.94 or later), and: pip install "papscan[ids-peak]"'
)


def list_cameras() -> dict[str, str]:
    with _library() as peak:
        return {serial: found.ModelName() for serial, found in _descriptors(peak).items()}


class PeakCamera:
    """Each frame has its own software trigger."""

    simulated = False

    def __init__(self, settings: CameraSettings) -> None:
        self.description = f"The {_KIND}"
        with ExitStack() as stack:
            self._peak = stack.enter_context(_library())
            self._images = import_sdk("ids_peak.ids_peak_ipl_extension", self.description, _INSTALL)
            with self._reporting():
                self._open(settings.device)
                stack.callback(self._release)
                self._configure(settings)
                self._start()
            self._open_parts = stack.pop_all()
        self._trigger_unanswered = False

    def state(self) -> CameraState:
        return self._state

    def set_exposure_ms(self, exposure_ms: float) -> None:
        with self._reporting():
            self._set_number("ExposureTime", 1000 * exposure_ms)
            self._state = self._read_state()

    def grab(self) -> Frame:
        with self._reporting():
            for _ in range(ATTEMPTS):
                if (raw := self._expose()) is not None:
                    return Frame(partial(_develop, raw, self._demosaic), self._state)
        raise DeviceError(
            f"{self.description} sent no whole frame in {ATTEMPTS} tries.",
            "Plug it straight into a USB 3 port, with a short cable.",
        )

    def close(self) -> None:
        self._open_parts.close()

    def _expose(self) -> NDArray[Any] | None:
        if self._trigger_unanswered:
            # Its frame may yet arrive, and be taken for this one.
            self._stop()
            self._start()
        self._trigger_unanswered = True
        self._run("TriggerSoftware")
        try:
            buffer = self._stream.WaitForFinishedBuffer(TRANSFER_MS + int(self._state.exposure_ms))
        except self._peak.TimeoutException:
            return None
        self._trigger_unanswered = False
        try:
            if buffer.IsIncomplete():
                return None
            # The array does not keep `image` alive, and the buffer is about to be reused.
            image = self._images.BufferToImage(buffer)
            deep = self._state.bit_depth > 8
            return (image.get_numpy_2D_16() if deep else image.get_numpy_2D()).copy()
        finally:
            self._stream.QueueBuffer(buffer)

    def _open(self, wanted: str | None) -> None:
        descriptors = _descriptors(self._peak)
        models = {serial: found.ModelName() for serial, found in descriptors.items()}
        serial = choose_camera(_KIND, models, wanted)
        self.description = f"The IDS camera {models[serial]} ({serial})"
        control = self._peak.DeviceAccessType_Control
        if not descriptors[serial].IsOpenable(control):
            raise DeviceError(
                f"{self.description} is in use by another program.", "Close that program."
            )
        self._device = descriptors[serial].OpenDevice(control)
        self._nodes = self._device.RemoteDevice().NodeMaps()[0]
        self._stream = self._device.DataStreams()[0].OpenDataStream()

    def _configure(self, settings: CameraSettings) -> None:
        if self._select("UserSetSelector", "Default"):
            self._run("UserSetLoad")
        for automatic in ("ExposureAuto", "GainAuto", "BalanceWhiteAuto"):
            self._select(automatic, "Off")
        formats = {f"{layout}{settings.bit_depth}": code for layout, code in DEMOSAICS.items()}
        self._demosaic = formats[self._require("PixelFormat", *formats)]
        self._bit_depth = settings.bit_depth
        self._select("GainSelector", "AnalogAll", "DigitalAll", "All")
        if settings.gain != 1 or self._writeable("Gain"):
            self._set_number("Gain", settings.gain)
        self._require("TriggerSelector", "ExposureStart", "FrameStart", "ReadOutStart")
        self._require("TriggerMode", "On")
        self._require("TriggerSource", "Software")
        self._state = self._read_state()

    def _read_state(self) -> CameraState:
        def value(name: str, usual: float) -> float:
            readable = self._nodes.HasNode(name) and self._node(name).IsReadable()
            return self._node(name).Value() if readable else usual

        return CameraState(
            self._node("Width").Value(),
            self._node("Height").Value(),
            colour=self._demosaic is not None,
            bit_depth=self._bit_depth,
            exposure_ms=self._node("ExposureTime").Value() / 1000,
            gain=value("Gain", 1.0),
            binning=round(value("BinningHorizontal", 1)),
            black_level=round(value("BlackLevel", 0)),
        )

    def _start(self) -> None:
        size = self._node("PayloadSize").Value()
        for _ in range(self._stream.NumBuffersAnnouncedMinRequired()):
            self._stream.QueueBuffer(self._stream.AllocAndAnnounceBuffer(size))
        self._node("TLParamsLocked").SetValue(1)
        self._stream.StartAcquisition()
        self._run("AcquisitionStart")

    def _stop(self) -> None:
        if self._stream.IsGrabbing():
            self._run("AcquisitionStop")
            self._stream.StopAcquisition(self._peak.AcquisitionStopMode_Default)
        self._stream.Flush(self._peak.DataStreamFlushMode_DiscardAll)
        for buffer in self._stream.AnnouncedBuffers():
            self._stream.RevokeBuffer(buffer)
        self._node("TLParamsLocked").SetValue(0)

    def _release(self) -> None:
        with suppress(self._peak.Exception):
            self._stop()
        # The device closes when the last reference to it goes.
        self._stream = self._nodes = self._device = None

    def _select(self, name: str, *choices: str) -> str | None:
        """Set the first choice that the camera offers. UI- models lack some nodes."""
        if not self._nodes.HasNode(name):
            return None
        node = self._node(name)
        offered = {entry.SymbolicValue() for entry in node.AvailableEntries()}
        choice = next((choice for choice in choices if choice in offered), None)
        if choice and choice != node.CurrentEntry().SymbolicValue():
            node.SetCurrentEntry(choice)
        return choice

    def _require(self, name: str, *choices: str) -> str:
        if choice := self._select(name, *choices):
            return choice
        raise DeviceError(
            f"{self.description} offers no {name} of {', '.join(choices)}.",
            "Try camera.bit_depth = 8, or the ueye driver for a UI- model.",
        )

    def _set_number(self, name: str, value: float) -> None:
        node = self._node(name)
        node.SetValue(float(min(max(value, node.Minimum()), node.Maximum())))

    def _writeable(self, name: str) -> bool:
        return self._nodes.HasNode(name) and self._node(name).IsWriteable()

    def _run(self, name: str) -> None:
        command = self._node(name)
        command.Execute()
        command.WaitUntilDone()

    def _node(self, name: str) -> Any:
        return self._nodes.FindNode(name)

    def _reporting(self) -> AbstractContextManager[None]:
        remedy = "Check its cable, and that it works in IDS peak Cockpit."
        return reporting(self._peak.Exception, self.description, remedy)


def _develop(raw: NDArray[Any], demosaic: int | None) -> NDArray[Any]:
    return raw if demosaic is None else cv2.cvtColor(raw, demosaic)


@contextmanager
def _library() -> Iterator[Any]:
    peak = import_sdk("ids_peak.ids_peak", f"An {_KIND}", _INSTALL)
    peak.Library.Initialize()
    try:
        yield peak
    finally:
        peak.Library.Close()


def _descriptors(peak: Any) -> dict[str, Any]:
    """Left to itself, `Update` loads every maker's producer, and those search the network."""
    with reporting(peak.Exception, f"The search for an {_KIND}", _INSTALL):
        installed = peak.EnvironmentInspector.CollectCTIPaths()
        producers = [path for path in installed if Path(path).name.startswith(USB_PRODUCERS)]
        if not producers:
            raise DeviceError(f"An {_KIND} needs a USB transport layer, and has none.", _INSTALL)
        manager = peak.DeviceManager.Instance()
        for producer in producers:
            manager.AddProducerLibrary(producer)
        manager.Update(peak.DeviceManager.UpdatePolicy_DontScanEnvironmentForProducerLibraries)
        return {found.SerialNumber(): found for found in manager.Devices()}
