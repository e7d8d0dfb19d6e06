"""What first set-up learns about an instrument: where the spot is, and where it may move."""

from pathlib import Path

from pydantic import ValidationError

from drivers.protocols import Limits
from drivers.settings import Range, Settings
from scanner.acquisition.instrument import Instrument
from scanner.errors import ScanError
from scanner.home import file_name, home_folder, write_home_file
from scanner.profile.loading import Profile


class Setup(Settings):
    centre_um: tuple[float, float]
    focus_um: float | None
    x_range_um: Range
    y_range_um: Range
    z_range_um: Range | None
    """None where Z is not to be moved."""


def instrument_folder(instrument: Instrument, profile: Profile) -> Path:
    """Numbers that were learnt on a simulator, or on other devices, are never found here."""
    stage = profile.stage
    devices = (stage.driver, stage.focus_driver, profile.camera.driver)
    simulated = (instrument.stage.simulated, instrument.camera.simulated)
    return home_folder() / "instruments" / file_name(f"{profile.name} {devices} {simulated}")


def save_setup(instrument: Instrument, profile: Profile, setup: Setup) -> None:
    write_home_file(_file(instrument, profile), setup.model_dump_json(indent=2).encode())
    apply_setup(instrument, profile)


def apply_setup(instrument: Instrument, profile: Profile) -> Setup | None:
    """Give the stage its saved limits, narrowed by any that the profile has. None if not set up."""
    path = _file(instrument, profile)
    if not path.exists():
        return None
    try:
        setup = Setup.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise ScanError(f"The set-up {path} cannot be read.", "Run `papscan setup`.") from error
    instrument.stage.limits = Limits(
        _narrowed(setup.x_range_um, profile.stage.x_range_um),
        _narrowed(setup.y_range_um, profile.stage.y_range_um),
        _narrowed(setup.z_range_um, profile.stage.z_range_um),
    )
    return setup


def require_setup(instrument: Instrument, profile: Profile) -> Setup | None:
    """Apply the set-up, which only an instrument with a simulated part may lack."""
    setup = apply_setup(instrument, profile)
    if setup is None and not instrument.simulated:
        raise ScanError(
            f"'{profile.name}' has not been set up on this computer.",
            "Run `papscan setup`, then `papscan calibrate`.",
        )
    return setup


def _file(instrument: Instrument, profile: Profile) -> Path:
    return instrument_folder(instrument, profile) / "setup.json"


def _narrowed(saved: Range | None, stated: Range | None) -> Range | None:
    return (max(saved[0], stated[0]), min(saved[1], stated[1])) if saved and stated else saved
