"""Device faults, each told as its cause and then its remedy."""


class DeviceError(Exception):
    """A stage or camera is missing, refuses a request or misbehaves."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class LimitError(DeviceError):
    """A move was refused before anything was sent."""
