"""The uEye C library, faked beneath the real pyueye, so its names, structures and casts all run."""

import ctypes
import functools
import importlib
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np

SUCCESS, BAD_HANDLE, CANNOT_OPEN, TIMED_OUT, BAD_PARAMETER = 0, 1, 3, 122, 125
STILL_CAPTURING, TRANSFER_ERROR = 140, 178
HANDLE, DEVICE_ID, ROW_PADDING = 7, 1001, 4


@functools.cache
def _wrapper():
    """A private copy of `pyueye.ueye`, whose C functions are those of its attribute `library`."""

    def bind(name, types=None, returns=None, optfunc=None):
        def call(*arguments):
            # ctypes checks and converts the arguments, as it would for the real library.
            function = ctypes.CFUNCTYPE(returns, *types)(getattr(module.library, name))
            return function(*arguments)

        return call

    loader = SimpleNamespace(load_dll=lambda *names: ("ueye_api", bind))
    with mock.patch.dict(sys.modules, {"pyueye.dll": loader}):
        module = importlib.import_module("pyueye.ueye")
    return module


def install(monkeypatch, scene):
    ueye = _wrapper()
    ueye.library = Library(ueye, scene)
    monkeypatch.setitem(sys.modules, "pyueye.ueye", ueye)
    return ueye.library


class Library:
    """It starts as uEye Cockpit may leave a camera: BGR, running freely, exposing automatically."""

    def __init__(self, ueye, scene):
        self.ueye, self.scene = ueye, scene
        self.serials = ["4103"]
        self.opened = self.triggered = False
        self.automatic, self.exposure_ms, self.mode = True, 5.0, ueye.IS_CM_BGR8_PACKED
        self.memory = self.under_way = None
        self.depths = {ueye.IS_CM_MONO8: 8, ueye.IS_CM_MONO10: 10, ueye.IS_CM_MONO12: 12}
        if scene.colour:
            self.depths = {
                ueye.IS_CM_RGB8_PACKED: 8,
                ueye.IS_CM_RGB10_UNPACKED: 10,
                ueye.IS_CM_RGB12_UNPACKED: 12,
            }

    @property
    def released(self):
        return not self.opened and self.memory is None

    def is_GetNumberOfCameras(self, count):
        count[0] = len(self.serials) if self.scene.plugged_in else 0
        return SUCCESS

    def is_GetCameraList(self, cameras):
        entries = ctypes.cast(cameras[0].uci, ctypes.POINTER(self.ueye.UEYE_CAMERA_INFO))
        for place, serial in enumerate(self.serials[: cameras[0].dwCount.value]):
            entry = entries[place]
            entry.dwCameraID, entry.dwDeviceID = 1, DEVICE_ID + place
            entry.SerNo, entry.Model = serial.encode(), b"UI-3370CP"
        return SUCCESS

    def is_InitCamera(self, handle, window):
        if self.scene.in_use or not handle[0] & self.ueye.IS_USE_DEVICE_ID:
            return CANNOT_OPEN
        self.opened = self.serials[(handle[0] ^ self.ueye.IS_USE_DEVICE_ID) - DEVICE_ID]
        handle[0] = HANDLE
        return SUCCESS

    def is_ExitCamera(self, handle):
        self.opened = False
        return SUCCESS

    def is_GetSensorInfo(self, handle, info):
        ueye, sensor = self.ueye, info[0]
        kind = ueye.IS_COLORMODE_BAYER if self.scene.colour else ueye.IS_COLORMODE_MONOCHROME
        sensor.nColorMode, sensor.bMasterGain = bytes([kind]), 1
        sensor.nMaxWidth, sensor.nMaxHeight = self.scene.width_px, self.scene.height_px
        return self._code(handle)

    def is_ResetToDefault(self, handle):
        self.automatic = False
        return self._code(handle)

    def is_SetColorMode(self, handle, mode):
        self.mode = mode
        return self._code(handle) if mode in self.depths else BAD_PARAMETER

    def is_SetExternalTrigger(self, handle, mode):
        self.triggered = mode == self.ueye.IS_SET_TRIGGER_SOFTWARE
        return self._code(handle)

    def is_SetHWGainFactor(self, handle, mode, percent):
        return min(percent, 400)

    def is_Exposure(self, handle, command, address, size):
        value = ctypes.c_double.from_address(address)
        if command == self.ueye.IS_EXPOSURE_CMD_SET_EXPOSURE:
            self.exposure_ms = min(value.value, 500)
        value.value = self.exposure_ms
        return self._code(handle) if size == 8 else BAD_PARAMETER

    def is_AllocImageMem(self, handle, width, height, bits, memory, number):
        self.memory = np.full((height, width * bits // 8 + ROW_PADDING), 255, np.uint8)
        memory[0], number[0] = self.memory.ctypes.data, 1
        return self._code(handle)

    def is_SetImageMem(self, handle, memory, number):
        return self._code(handle) if memory.value == self.memory.ctypes.data else BAD_PARAMETER

    def is_InquireImageMem(self, handle, memory, number, width, height, bits, pitch):
        pitch[0] = self.memory.shape[1]
        return self._code(handle)

    def is_FreeImageMem(self, handle, memory, number):
        self.memory = None
        return self._code(handle)

    def is_FreezeVideo(self, handle, wait):
        if code := self._code(handle) or (0 if self.triggered else STILL_CAPTURING):
            return code
        counts, self.under_way = self.under_way, None
        if counts is None:
            counts = self.scene.counts(self.exposure_ms, self.depths[self.mode], self.automatic)
        if mishap := self.scene.next_mishap():
            self.under_way = np.zeros_like(counts) if mishap == "late" else None
            return TIMED_OUT if mishap == "late" else TRANSFER_ERROR
        self.memory[:, :-ROW_PADDING] = counts.reshape(len(counts), -1).view(np.uint8)
        return SUCCESS

    def is_StopLiveVideo(self, handle, wait):
        self.under_way = None
        return self._code(handle)

    def _code(self, handle):
        return SUCCESS if self.opened and handle == HANDLE and self.scene.plugged_in else BAD_HANDLE
