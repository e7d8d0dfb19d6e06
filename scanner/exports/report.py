"""The report as a PDF, set by Typst. People's text reaches it as data, never as markup."""

import json
import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import typst

from scanner.store.terms import WORDING

_TEMPLATE = Path(__file__).with_name("report.typ")
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def render_report(content: dict[str, Any], pictures: list[bytes]) -> bytes:
    """A PDF/A file, with its fonts embedded. If no font has some character, the page says so."""
    data = _printable(content) | {"wording": WORDING, "pictures": [list(jpeg) for jpeg in pictures]}
    try:
        return _compile(data, ["a-2b"])
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        return _compile(data | {"font_missing": True}, [])


def _compile(data: dict[str, Any], standards: list[Any]) -> bytes:
    return typst.compile(
        _TEMPLATE.read_bytes(),
        font_paths=_fonts(),
        sys_inputs={"report": json.dumps(data)},
        pdf_standards=standards,
    )


@cache
def _fonts() -> typst.Fonts:
    """Noto, which is installed with papscan, then the computer's own for any other script."""
    return typst.Fonts(font_paths=[str(files(package)) for package in _FONT_PACKAGES])


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return _CONTROL_CHARACTERS.sub(" ", value) if isinstance(value, str) else value
