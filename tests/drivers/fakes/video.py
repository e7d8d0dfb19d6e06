"""A UVC camera as OpenCV shows it: BGR, automatic, running freely into a queue of old frames."""

import math
from collections import deque

import cv2

LARGEST = {cv2.CAP_PROP_FRAME_WIDTH: "width_px", cv2.CAP_PROP_FRAME_HEIGHT: "height_px"}
FRAMES_ON_THE_WAY = 2


def install(monkeypatch, scene):
    capture = VideoCapture(scene)

    def connect(device, backend):
        return capture.connect(backend) if device == 0 else VideoCapture(scene)

    monkeypatch.setattr(cv2, "VideoCapture", connect)
    return capture


class VideoCapture:
    def __init__(self, scene):
        self.scene, self.released = scene, True
        self.fixed = {cv2.CAP_PROP_BUFFERSIZE}

    def connect(self, backend):
        self.backend, self.automatic, self.queue = backend, True, deque()
        self.released = self.scene.in_use or not self.scene.plugged_in
        self.values = {cv2.CAP_PROP_BUFFERSIZE: 4, **dict.fromkeys(LARGEST, 16)}
        self.values[cv2.CAP_PROP_EXPOSURE] = -8 if backend == cv2.CAP_DSHOW else 50
        return self

    def isOpened(self):
        return not self.released

    def release(self):
        self.released = True

    def get(self, name):
        return float(self.values.get(name, 0))

    def set(self, name, value):
        if name in self.fixed:
            return False
        if name == cv2.CAP_PROP_AUTO_EXPOSURE:
            self.automatic = value != 1
        elif name == cv2.CAP_PROP_EXPOSURE and self.automatic:
            if self.backend == cv2.CAP_V4L2:
                return False
            self.automatic = False
        self.values[name] = min(value, getattr(self.scene, LARGEST.get(name, ""), math.inf))
        return True

    def grab(self):
        value = self.values[cv2.CAP_PROP_EXPOSURE]
        exposure_ms = 1000 * 2.0**value if self.backend == cv2.CAP_DSHOW else value / 10
        width_px, height_px = map(self.values.get, LARGEST)
        rgb = self.scene.counts(exposure_ms, 8, self.automatic)[:height_px, :width_px]
        while len(self.queue) <= self.values[cv2.CAP_PROP_BUFFERSIZE] + FRAMES_ON_THE_WAY:
            self.queue.append(rgb)
        self.grabbed = self.queue.popleft()
        return self.scene.plugged_in

    def retrieve(self):
        return True, self.grabbed[..., ::-1].copy()
