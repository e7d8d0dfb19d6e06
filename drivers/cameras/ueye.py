"""IDS uEye (UI-) cameras through pyueye and the IDS Software Suite."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from drivers.cameras.choosing import choose_camera
from drivers.errors import DeviceError
from drivers.protocols import CameraState, Frame
from drivers.sdk import import_sdk
from drivers.settings import CameraSettings

# The library demosaics: its name for the first pixel cannot tell the two green-first mosaics
# apart, and the UI-337x sensor reads out upside down.
COLOUR_MODES = {8: "IS_CM_RGB8_PACKED", 10: "IS_CM_RGB10_UNPACKED", 12: "IS_CM_RGB12_UNPACKED"}
GREY_MODES = {8: "IS_CM_MONO8", 10: "IS_CM_MONO10", 12: "IS_CM_MONO12"}
ERRORS = {
    -1: "it gave no reason",
    1: "it is no longer connected",
    3: "it is in use by another program",
    122: "no frame came in time",
    125: "it does not accept that setting",
    140: "it is still capturing",
    174: "it has no such bit depth",
    178: "the frame was damaged on the way",
}
TIMED_OUT, STILL_CAPTURING, TRANSFER_ERROR = 122, 140, 178
ATTEMPTS = 3
TRANSFER_MS = 1500
_KIND = "uEye camera"


def list_cameras() -> dict[str, str]:
    return _models(_cameras(_library()))


def _cameras(ueye: Any) -> dict[str, Any]:
    count = ueye.c_int()
    ueye.is_GetNumberOfCameras(count)
    if not count.value:
        return {}
    cameras = ueye.UEYE_CAMERA_LIST(ueye.UEYE_CAMERA_INFO * count.value)
    cameras.dwCount = ueye.c_uint(count.value)
    ueye.is_GetCameraList(cameras)
    return {info.SerNo.decode("latin-1"): info for info in cameras.uci}


class UeyeCamera:
    """Each frame has its own software trigger."""

    simulated = False
    _state: CameraState

    def __init__(self, settings: CameraSettings) -> None:
        self._ueye = ueye = _library()
        cameras = _cameras(ueye)
        models = _models(cameras)
        serial = choose_camera(_KIND, models, settings.device)
        self.description = f"The IDS camera {models[serial]} ({serial})"
        # Every camera leaves the factory with the same camera ID, so open it by its device ID.
        self._handle = ueye.HIDS(int(cameras[serial].dwDeviceID) | ueye.IS_USE_DEVICE_ID)
        self._call(ueye.is_InitCamera, None)
        with ExitStack() as stack:
            stack.callback(ueye.is_ExitCamera, self._handle)
            self._configure(settings)
            self._allocate(stack)
            self._open_parts = stack.pop_all()

    def state(self) -> CameraState:
        return self._state

    def set_exposure_ms(self, exposure_ms: float) -> None:
        self._exposure_ms(self._ueye.IS_EXPOSURE_CMD_SET_EXPOSURE, exposure_ms)
        actual_ms = self._exposure_ms(self._ueye.IS_EXPOSURE_CMD_GET_EXPOSURE)
        self._state = replace(self._state, exposure_ms=actual_ms)

    def grab(self) -> Frame:
        ueye, state = self._ueye, self._state
        for _ in range(ATTEMPTS):
            code = ueye.is_FreezeVideo(self._handle, int(TRANSFER_MS + state.exposure_ms) // 10)
            if code not in (TIMED_OUT, STILL_CAPTURING, TRANSFER_ERROR):
                break
            # Or the frame could yet arrive, and be taken for the next.
            ueye.is_StopLiveVideo(self._handle, ueye.IS_FORCE_VIDEO_STOP)
        self._check(code, "is_FreezeVideo")
        pixels = self._copy_pixels()
        return Frame(lambda: pixels, state)

    def close(self) -> None:
        self._open_parts.close()

    def _copy_pixels(self) -> NDArray[Any]:
        """Rows are `pitch` bytes apart, which can be more than they hold."""
        width, height = self._state.width_px, self._state.height_px
        memory = self._ueye.get_data(self._memory, width, height, self._bits, self._pitch, False)
        rows = memory.reshape(height, self._pitch)[:, : width * self._bits // 8].copy()
        shape = (height, width, 3) if self._state.colour else (height, width)
        return rows.view("u1" if self._state.bit_depth == 8 else "<u2").reshape(shape)

    def _configure(self, settings: CameraSettings) -> None:
        ueye, sensor = self._ueye, self._ueye.SENSORINFO()
        self._call(ueye.is_GetSensorInfo, sensor)
        colour = ord(sensor.nColorMode.value) != ueye.IS_COLORMODE_MONOCHROME
        # The defaults are the whole sensor, with no automatic exposure, gain or white balance.
        self._call(ueye.is_ResetToDefault)
        mode = (COLOUR_MODES if colour else GREY_MODES)[settings.bit_depth]
        self._call(ueye.is_SetColorMode, getattr(ueye, mode))
        self._call(ueye.is_SetExternalTrigger, ueye.IS_SET_TRIGGER_SOFTWARE)
        percent = ueye.is_SetHWGainFactor(
            self._handle, ueye.IS_SET_MASTER_GAIN_FACTOR, round(100 * settings.gain)
        )
        self._state = CameraState(
            int(sensor.nMaxWidth),
            int(sensor.nMaxHeight),
            colour=colour,
            bit_depth=settings.bit_depth,
            exposure_ms=self._exposure_ms(ueye.IS_EXPOSURE_CMD_GET_EXPOSURE),
            # It returns the factor that it set, or an error if the sensor has no gain.
            gain=max(percent, 100) / 100 if sensor.bMasterGain.value else 1.0,
        )

    def _allocate(self, stack: ExitStack) -> None:
        ueye, state = self._ueye, self._state
        self._bits = (8 if state.bit_depth == 8 else 16) * (3 if state.colour else 1)
        self._memory, number = ueye.c_mem_p(), ueye.c_int()
        size = state.width_px, state.height_px, self._bits
        self._call(ueye.is_AllocImageMem, *size, self._memory, number)
        stack.callback(ueye.is_FreeImageMem, self._handle, self._memory, number)
        self._call(ueye.is_SetImageMem, self._memory, number)
        width, height, bits, pitch = (ueye.c_int() for _ in range(4))
        self._call(ueye.is_InquireImageMem, self._memory, number, width, height, bits, pitch)
        self._pitch = pitch.value

    def _exposure_ms(self, command: int, exposure_ms: float = 0.0) -> float:
        value = self._ueye.c_double(exposure_ms)
        self._call(self._ueye.is_Exposure, command, value, self._ueye.sizeof(value))
        return value.value

    def _call(self, function: Any, *arguments: Any) -> None:
        self._check(function(self._handle, *arguments), function.__name__)

    def _check(self, code: int, step: str) -> None:
        """The library returns a code, and never raises."""
        if code:
            reason = ERRORS.get(code, "the uEye manual lists the codes")
            raise DeviceError(
                f"{self.description} failed in {step} with error {code}: {reason}.",
                "Plug it straight into a USB 3 port, and check that it works in uEye Cockpit.",
            )


def _library() -> Any:
    remedy = 'Install the IDS Software Suite from the maker, and: pip install "papscan[ueye]"'
    return import_sdk("pyueye.ueye", f"A {_KIND}", remedy)


def _models(cameras: dict[str, Any]) -> dict[str, str]:
    return {serial: info.Model.decode("latin-1") for serial, info in cameras.items()}
