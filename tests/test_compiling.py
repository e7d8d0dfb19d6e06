import subprocess
import sys

SCRIPT = """
from scanner.compiling import kernel

@kernel
def double(value):
    return 2 * value

print(double(4), double(0.5))
"""


def test_compiling_is_announced_once_and_not_repeated(tmp_path, monkeypatch):
    """A file in the way of `__pycache__` stands for an installation that cannot be written to."""
    (tmp_path / "__pycache__").touch()
    (script := tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    first, second = (
        subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "8 1.0\n"
    assert first.stderr.count("Compiling") == 1
    assert not second.stderr
