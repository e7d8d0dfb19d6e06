"""What this computer remembers between commands: set-ups, calibrations, the profile and store."""

import hashlib
import json
import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from scanner.errors import StoreError
from scanner.files import write_durably

_EVERY_LOGIN = "staff" if sys.platform == "darwin" else "users"
_WINDOWS_USERS_MAY_MODIFY = "*S-1-5-32-545:(OI)(CI)M"
_GROUP_MAY_WRITE = 0o2770
_MOVED_WHEN_SHARED = ("choices.json", "instruments/**/*")


def home_folder() -> Path:
    """PAPSCAN_HOME, else the computer's folder once set-up has made it, else this login's."""
    if named := os.environ.get("PAPSCAN_HOME"):
        return Path(named)
    return _computer_folder() if _computer_folder().is_dir() else _login_folder()


def remembered(key: str) -> str | None:
    return _choices().get(key)


def remember(key: str, value: str) -> None:
    text = json.dumps(_choices() | {key: value}, indent=2)
    write_home_file(home_folder() / "choices.json", text.encode())


def store_folder(named: str | Path | None = None) -> Path:
    """The store that was named, else PAPSCAN_STORE, else set-up's choice, else the default."""
    chosen = named or os.environ.get("PAPSCAN_STORE") or remembered("store")
    return Path(chosen).expanduser() if chosen else home_folder() / "store"


def share_home() -> None:
    """Move what is remembered from this login's folder to one that every login uses."""
    if os.environ.get("PAPSCAN_HOME") or (_computer_folder().is_dir() and _is_in_use()):
        return
    folder = _computer_folder()
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True)
            open_to_every_login(folder)
        keep_new_files_shared()
        for name in _MOVED_WHEN_SHARED:
            for file in filter(Path.is_file, _login_folder().glob(name)):
                write_home_file(folder / file.relative_to(_login_folder()), file.read_bytes())
    except OSError as error:
        raise StoreError(
            f"This login may not make {folder}, where set-up is kept for every login.",
            f"Run `sudo install -d -m 2770 -g {_EVERY_LOGIN} '{folder}'` and put each login in "
            "that group, or name another folder with PAPSCAN_HOME.",
        ) from error


def is_shared() -> bool:
    """Whether other logins use the same home."""
    return _is_group_folder(home_folder()) or home_folder() == _computer_folder()


def open_to_every_login(folder: Path) -> None:
    """Let the computer's other users change a folder and all that is in it."""
    if os.name == "nt":
        grant = ["icacls", str(folder), "/grant", _WINDOWS_USERS_MAY_MODIFY, "/T", "/Q"]
        if subprocess.run(grant, capture_output=True, check=False).returncode:
            raise PermissionError(f"icacls could not share {folder}")
        return
    group = home_folder().stat().st_gid if _is_group_folder(home_folder()) else _EVERY_LOGIN
    for path in (folder, *folder.rglob("*")):
        shutil.chown(path, group=group)
        path.chmod(_GROUP_MAY_WRITE if path.is_dir() else _GROUP_MAY_WRITE & 0o660)


def keep_new_files_shared() -> None:
    """Where logins share a home, what one of them writes must stay writable by the others."""
    if _is_group_folder(home_folder()):
        os.umask(0o007)


def file_name(text: str) -> str:
    """A name that is safe on any system, and different for each text."""
    readable = re.sub(r"[^A-Za-z0-9-]", "_", text.partition(" ")[0])[:40]
    return f"{readable}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def write_home_file(path: Path, data: bytes) -> None:
    with _explaining_faults(path):
        write_durably(path, data)


def _computer_folder() -> Path:
    return platformdirs.site_data_path("papscan", False)


def _login_folder() -> Path:
    return platformdirs.user_data_path("papscan", False)


def _is_in_use() -> bool:
    return (_computer_folder() / "choices.json").exists()


def _is_group_folder(folder: Path) -> bool:
    shared = stat.S_ISGID | stat.S_IWGRP
    return folder.is_dir() and folder.stat().st_mode & shared == shared


def _choices() -> dict[str, str]:
    path = home_folder() / "choices.json"
    with _explaining_faults(path):
        return json.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}


@contextmanager
def _explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise StoreError(
            f"{path} cannot be used: {getattr(error, 'strerror', None) or error}.",
            "Let this login write to its folder. If the file is damaged, delete it and run "
            "`papscan setup`.",
        ) from error
