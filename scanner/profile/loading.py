"""Finding a profile, applying `KEY=VALUE` overrides, and explaining what is wrong with it."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from drivers.settings import CameraSettings, MicroManagerSettings, Settings, StageSettings
from scanner.errors import ProfileError
from scanner.profile.analysis import AnalysisSettings
from scanner.profile.scanning import ObjectiveSettings, ScanSettings
from scanner.text import decode_text
from simulators.settings import SimulatorSettings

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the profiles inside the package; a checkout keeps them at the top.
SHIPPED_FOLDER = (
    _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parent / "config"
)

MAX_PROFILE_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


class Profile(Settings):
    name: str = Field(description="Names the instrument in the store and in messages.")
    stage: StageSettings
    camera: CameraSettings
    micromanager: MicroManagerSettings = MicroManagerSettings()
    objective: ObjectiveSettings = ObjectiveSettings()
    scan: ScanSettings = ScanSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    simulator: SimulatorSettings = Field(SimulatorSettings(), validate_default=True)

    @field_validator("simulator")
    @classmethod
    def _spot_fits_scan(cls, simulator: SimulatorSettings, so_far: ValidationInfo) -> Any:
        scan = so_far.data.get("scan", ScanSettings())
        return simulator.with_usual_spot(min(scan.rectangle_um or [scan.diameter_um]))


class _AnalysisOnly(Settings):
    analysis: AnalysisSettings = AnalysisSettings()


def shipped_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_FOLDER.glob("*.toml"))}


def find_profile(name_or_file: str | Path) -> Path:
    shipped = shipped_profiles()
    path = shipped.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise ProfileError(
            f"There is no profile named '{name_or_file}'.",
            f"Give a TOML file, or one of: {', '.join(shipped)}.",
        )
    return path


def load_profile(name_or_file: str | Path, overrides: Iterable[str] = ()) -> Profile:
    """Read a shipped profile or a TOML file, with overrides such as ``simulator.seed=3``."""
    path = find_profile(name_or_file)
    tables = {"name": path.stem} | _read_toml(path)
    return _validate(Profile, _override(tables, overrides), f"Profile '{name_or_file}'")


def recorded_profile(record: dict[str, Any], overrides: Iterable[str] = ()) -> Profile:
    """The profile that a stored scan was made with."""
    return _validate(Profile, _override(record, overrides), "The scan's own profile")


def load_analysis_settings(
    name_or_file: str | Path | None = None, overrides: Iterable[str] = ()
) -> AnalysisSettings:
    """The `analysis` table, for work that needs no instrument and so no profile."""
    if name_or_file is not None:
        return load_profile(name_or_file, overrides).analysis
    return _validate(_AnalysisOnly, _override({}, overrides), "--set").analysis


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_PROFILE_BYTES:
        raise ProfileError(f"{path} is over 1 MB, too large for a profile.", "Check the name.")
    try:
        tables = tomllib.loads(decode_text(path.read_bytes(), str(path)))
    except tomllib.TOMLDecodeError as error:
        raise ProfileError(
            f"{path} is not valid TOML: {error}.",
            "Correct that line. Text needs straight quotes, single ones around a Windows path, "
            "and numbers need a decimal point.",
        ) from None
    _anchor_paths(tables, path.parent.resolve())
    return tables


def _anchor_paths(tables: dict[str, Any], folder: Path) -> None:
    """A relative path in a profile means the same file wherever the command is run."""
    for key, annotation in _keys(Profile).items():
        table_name, _, name = key.partition(".")
        table = tables.get(table_name)
        is_path = annotation in (Path, Path | None)
        if is_path and isinstance(table, dict) and isinstance(table.get(name), str):
            table[name] = folder / Path(table[name]).expanduser()


def _override(tables: dict[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals or not key:
            raise ProfileError(
                f"The setting '{override}' is not KEY=VALUE.", "Write it like simulator.seed=3."
            )
        *parents, name = key.split(".")
        table = tables
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        table[name] = _parse_value(key, text)
    return tables


def _parse_value(key: str, text: str) -> Any:
    """Scalars stay text for pydantic to convert, so a port or a serial number keeps its form."""
    if not text.startswith("["):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        raise ProfileError(f"{key}={text} is not a list.", "Write it like [0, 100].") from None


def _validate(model: type[Model], tables: dict[str, Any], source: str) -> Model:
    try:
        return model.model_validate(tables)
    except ValidationError as error:
        # A mistyped key also shows up as a missing one, and the typo is the cause.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        cause, remedy = _explain(problem, model)
        raise ProfileError(f"{source}: {cause}", remedy) from None


def _explain(problem: ErrorDetails, model: type[BaseModel]) -> tuple[str, str]:
    key = ".".join(str(part) for part in problem["loc"])
    value = problem["input"]
    if problem["type"] == "extra_forbidden":
        while isinstance(value, dict) and value:
            name, value = next(iter(value.items()))
            key = f"{key}.{name}"
        known = list(_keys(model))
        close = difflib.get_close_matches(key, known, n=1)
        remedy = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(known)}."
        return f"there is no key {key}.", remedy
    if problem["type"] == "missing":
        return f"{key} is missing.", "Add it."
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if isinstance(value, dict):
        return f"{key or 'its tables'}: {reason}.", "Correct it."
    return f"{key} cannot be {value!r}.", f"{reason}."


def _keys(model: type[BaseModel], prefix: str = "") -> dict[str, Any]:
    """Every dotted key, with its type."""
    keys: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys |= _keys(field.annotation, f"{prefix}{name}.")
        else:
            keys[prefix + name] = field.annotation
    return keys
