"""One owner at a time for each instrument."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from drivers.errors import DeviceError
from drivers.micromanager import has_only_demo_devices
from scanner.home import home_folder
from scanner.profile.loading import Profile
from simulators.controllers.protocol_sim import SCHEME


@contextmanager
def hold_instrument(profile: Profile, store_folder: Path | None = None) -> Iterator[None]:
    """Lock each real device for the whole computer, whatever the login and the profile.

    Each store has simulated instruments of its own, locked by name. A lock ends with its process.
    """
    real = _real_devices(profile)
    folder = shared_folder() if real else (store_folder or home_folder()) / "locks"
    with ExitStack() as stack:
        for key, name in (real or {profile.name: f"The instrument '{profile.name}'"}).items():
            stack.enter_context(_locked(folder, key, name))
        yield


def shared_folder() -> Path:
    """Where every login may write. Python's temporary folder is often private to one."""
    folder = Path(os.environ["PUBLIC"] if os.name == "nt" else "/tmp") / "papscan-locks"
    with suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o777)
    return folder


@contextmanager
def _locked(folder: Path, key: str, name: str) -> Iterator[None]:
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.lock"
    try:
        held = FileLock(path, mode=0o666, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise DeviceError(
            f"{name} is in use by another papscan command.",
            "Wait for it to finish, or stop it. It may belong to another login.",
        ) from None
    except OSError as error:
        raise DeviceError(
            f"{name} cannot be locked ({error}).", f"Let this login write to {folder}."
        ) from None
    with held:
        yield


def _real_devices(profile: Profile) -> dict[str, str]:
    """Their names, by a key that is the same however a profile spells them."""
    stage, camera = profile.stage, profile.camera
    devices = {}
    for driver, port in ((stage.driver, stage.port), (stage.focus_driver, stage.focus_port)):
        if driver in (None, "none", "simulated", "micromanager") or (port or "").startswith(SCHEME):
            continue
        key = _canonical(port) if port else f"{driver} stage"
        devices[key] = f"The {driver} stage" + (f" on {port}" if port else "")
    if camera.driver not in ("simulated", "micromanager"):
        devices[f"{camera.driver} camera {camera.device}"] = f"The {camera.driver} camera"
    uses_core = "micromanager" in (stage.driver, stage.focus_driver, camera.driver)
    if uses_core and not has_only_demo_devices(profile.micromanager):
        devices["micromanager"] = "Micro-Manager's hardware"
    return devices


def _canonical(port: str) -> str:
    """/dev/serial/by-id holds links to the ports, and Windows ignores case."""
    return os.path.realpath(port) if port.startswith("/") else port.casefold()
