"""What this computer remembers between commands: the chosen profile and store."""

import json
import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    return Path(os.environ.get("PAPSCAN_HOME") or platformdirs.user_data_dir("papscan", False))


def remembered(key: str) -> str | None:
    return _choices().get(key)


def remember(key: str, value: str) -> None:
    path = home_folder() / "choices.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(_choices() | {key: value}, indent=2), encoding="utf-8")


def store_folder(named: str | Path | None = None) -> Path:
    """The store that was named, else PAPSCAN_STORE, else set-up's choice, else the default."""
    chosen = named or os.environ.get("PAPSCAN_STORE") or remembered("store")
    return Path(chosen).expanduser() if chosen else home_folder() / "store"


def _choices() -> dict[str, str]:
    path = home_folder() / "choices.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
