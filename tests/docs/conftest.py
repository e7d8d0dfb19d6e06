"""A reader who types every `papscan` command on a page of the manual, in order."""

import io
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

from drivers.protocols import Position
from scanner.cli import main
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings

ROOT = Path(__file__).parents[2]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Reader:
    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd = monkeypatch, capfd

    @staticmethod
    def blocks(page, language):
        """The text of each fenced block in that language."""
        fenced = (ROOT / page).read_text(encoding="utf-8").split("```")[1::2]
        return [block.partition("\n")[2] for block in fenced if block.split("\n")[0] == language]

    def commands(self, page):
        lines = "".join(self.blocks(page, "sh")).replace("\\\n", "").splitlines()
        typed = (shlex.split(line, comments=True) for line in lines)
        return [words[1:] for words in typed if words[:1] == ["papscan"]]

    def run(self, *words, typed=""):
        """One command, in this process. It understands `> FILE`."""
        words = [str(word) for word in words]
        target = None
        if ">" in words:
            at = words.index(">")
            target, words = Path(words[at + 1]), words[:at] + words[at + 2 :]
        self._monkeypatch.setattr(sys, "argv", ["papscan", *words])
        self._monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        self._capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = self._capfd.readouterr()
        if target:
            target.write_text(out, encoding="utf-8")
        code = ending.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code, out, err)

    def follow(self, page, add=None, typed=None, instead=None):
        """Run a page's commands, which must succeed, and return each one's outcome by its text.

        Each option maps the start of a command to something for it: words to `add`, such as those
        that make a slide small; text that is `typed` at its prompts; or a function that is given
        its words `instead`, for a command that runs until it is stopped.
        """
        outcomes = {}
        for words in self.commands(page):
            text = shlex.join(words)
            words = [*words, *_chosen(add, text, ())]
            if runner := _chosen(instead, text, None):
                outcomes[text] = runner(words)
                continue
            outcomes[text] = self.run(*words, typed=_chosen(typed, text, ""))
            assert outcomes[text].status == 0, f"papscan {text}: {outcomes[text].err}"
        assert outcomes, f"{page} has no commands"
        return outcomes


def _chosen(options, text, default):
    return next(
        (value for start, value in (options or {}).items() if text.startswith(start)), default
    )


@pytest.fixture
def reader(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return Reader(monkeypatch, capfd)


@pytest.fixture
def drawn_fields(reader):
    """A folder named `fields`, with one picture of the virtual slide."""
    settings = SimulatorSettings(sensor={"width_px": 512, "height_px": 512})
    camera = VirtualCamera(settings, 1, "pap", lambda: Position(0, 0, 0))
    Path("fields").mkdir()
    Image.fromarray(camera.grab().pixels).save("fields/1.png")
