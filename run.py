"""From a fresh clone: `python run.py demo` runs the demo, and `python run.py test` the tests.

The first call installs papscan into `.venv`. Any other words are passed on to `papscan`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirement: str, record: Path) -> None:
    """Install, unless `record` shows that it was done for the present dependencies."""
    project = (ROOT / "pyproject.toml").read_bytes()
    if record.exists() and record.read_bytes() == project:
        return
    print(f"Installing papscan into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", requirement]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. Check the network, delete .venv and try again.")
    record.write_bytes(project)


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("papscan needs Python 3.11 or newer.")
    if words[:1] == ["test"]:
        install(".[test]", ENVIRONMENT / "installed-test")
        pytest = [str(PYTHON), "-m", "pytest", "-n", "auto", "--dist", "worksteal", *words[1:]]
        one_thread_a_worker = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.call(pytest, cwd=ROOT, env=one_thread_a_worker)
    install(".", ENVIRONMENT / "installed")
    papscan = subprocess.Popen([str(PYTHON), "-m", "scanner", *words])
    while True:
        try:
            return papscan.wait()
        except KeyboardInterrupt:
            continue  # papscan got it too, and needs a moment to stop the stage


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
