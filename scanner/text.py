"""Text files as Notepad and Excel save them."""

import locale
import os

from charset_normalizer import from_bytes

from scanner.errors import InputError

_ANSI = locale.getencoding() if os.name == "nt" else "cp1252"


def decode_text(data: bytes, name: str) -> str:
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", _ANSI]).best()
    if text is None:
        raise InputError(f"{name} is not text in a known encoding.", "Save it as UTF-8.")
    return str(text)
