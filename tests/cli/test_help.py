"""`papscan --help`, the first page that a newcomer reads."""

import re

import typer
from typer.testing import CliRunner

from scanner.cli import app


def test_every_command_is_listed_once_with_a_whole_summary():
    text = CliRunner().invoke(app, ["--help"]).output
    listed = re.findall(r"^  ([a-z][a-z-]+)  +[A-Z]", text, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert listed.index("setup") < listed.index("scan") < listed.index("report")
    assert "..." not in text.partition("\n")[2]
