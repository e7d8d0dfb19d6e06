import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def papscan():
    """Run the command as its own process."""

    def run(*words, python_options=()):
        command = [sys.executable, *python_options, "-m", "scanner", *map(str, words)]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
        )

    return run
