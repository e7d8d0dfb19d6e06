"""A generic (UVC) video camera, through OpenCV."""

import math
import sys
from dataclasses import replace
from functools import partial

import cv2

from drivers.cameras.choosing import choose_camera
from drivers.errors import DeviceError
from drivers.protocols import CameraState, Frame
from drivers.settings import CameraSettings

INDICES = range(8)
LARGEST_PX = 10_000
USUAL_BUFFERS = 4
FRAMES_UNDER_WAY = 2
"""One is being exposed while the one before it crosses the cable."""
V4L2_MANUAL_EXPOSURE = 1


def list_cameras() -> dict[str, str]:
    found = {}
    # OpenCV warns of each index that has no camera.
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    for index in INDICES:
        capture = cv2.VideoCapture(index, _backend())
        if capture.isOpened():
            width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
            found[str(index)] = f"{width:.0f} x {height:.0f}"
        capture.release()
    cv2.utils.logging.setLogLevel(level)
    return found


class VideoCamera:
    """It runs freely, so every frame that could predate a request is thrown away."""

    simulated = False
    _state: CameraState

    def __init__(self, settings: CameraSettings) -> None:
        device = settings.device or choose_camera("video camera", list_cameras(), None)
        self.description = f"The video camera {device}"
        self._backend = _backend()
        self._capture = cv2.VideoCapture(
            int(device) if device.isdecimal() else device, self._backend
        )
        try:
            self._configure()
        except BaseException:
            self.close()
            raise

    def state(self) -> CameraState:
        return self._state

    def set_exposure_ms(self, exposure_ms: float) -> None:
        if self._backend == cv2.CAP_DSHOW:
            self._lock_exposure(round(math.log2(exposure_ms / 1000)))
        else:
            self._lock_exposure(max(1, round(10 * exposure_ms)))
        self._state = replace(self._state, exposure_ms=self._exposure_ms())

    def grab(self) -> Frame:
        bgr = self._read(skipping=self._stale_frames)
        return Frame(partial(cv2.cvtColor, bgr, cv2.COLOR_BGR2RGB), self._state)

    def close(self) -> None:
        self._capture.release()

    def _configure(self) -> None:
        capture = self._capture
        if not capture.isOpened():
            raise DeviceError(
                f"{self.description} cannot be opened.",
                "Close other programs that use it. `papscan doctor` lists the cameras.",
            )
        # The driver picks the nearest size that it has.
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, LARGEST_PX)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, LARGEST_PX)
        buffers = 1 if capture.set(cv2.CAP_PROP_BUFFERSIZE, 1) else USUAL_BUFFERS
        self._stale_frames = buffers + FRAMES_UNDER_WAY
        capture.set(cv2.CAP_PROP_AUTO_WB, 0)
        capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)
        # DirectShow makes a control manual when it is set; V4L2 has a switch for it.
        if self._backend == cv2.CAP_V4L2:
            capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, V4L2_MANUAL_EXPOSURE)
        self._lock_exposure(capture.get(cv2.CAP_PROP_EXPOSURE))
        gain = capture.get(cv2.CAP_PROP_GAIN)
        capture.set(cv2.CAP_PROP_GAIN, gain)
        height_px, width_px = self._read(skipping=0).shape[:2]
        self._state = CameraState(width_px, height_px, True, 8, self._exposure_ms(), gain)

    def _lock_exposure(self, value: float) -> None:
        if not self._capture.set(cv2.CAP_PROP_EXPOSURE, value):
            raise DeviceError(
                f"{self.description} does not let its exposure be set, so tiles would not match.",
                "Use a camera with manual exposure, on Windows or Linux.",
            )

    def _exposure_ms(self) -> float:
        """DirectShow counts in powers of two of a second, and V4L2 in tenths of a millisecond."""
        value = self._capture.get(cv2.CAP_PROP_EXPOSURE)
        return 1000 * 2**value if self._backend == cv2.CAP_DSHOW else value / 10

    def _read(self, skipping: int) -> cv2.typing.MatLike:
        if all(self._capture.grab() for _ in range(skipping + 1)):
            delivered, bgr = self._capture.retrieve()
            if delivered:
                return bgr
        raise DeviceError(f"{self.description} sends no frames.", "Check its cable.")


def _backend() -> int:
    """Never "any", which would also open files and network streams."""
    return cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_V4L2
