"""For a camera that hands out frames from before it was asked."""

from drivers.protocols import Camera, CameraState, Frame


class FlushedCamera:
    def __init__(self, camera: Camera, stale_frames: int) -> None:
        self.description, self.simulated = camera.description, camera.simulated
        self._camera = camera
        self._stale_frames = stale_frames

    def state(self) -> CameraState:
        return self._camera.state()

    def set_exposure_ms(self, exposure_ms: float) -> None:
        self._camera.set_exposure_ms(exposure_ms)

    def grab(self) -> Frame:
        for _ in range(self._stale_frames):
            self._camera.grab()
        return self._camera.grab()

    def close(self) -> None:
        self._camera.close()
