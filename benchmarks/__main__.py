"""`python -m benchmarks [NAME...]` prints one Markdown table for each benchmark, or those named."""

import importlib
import os
import subprocess
import sys
import tempfile

NAMES = (
    *("commands", "analysis", "features", "segmenters", "rendering", "scan", "drivers"),
    *("workstation", "store", "files", "cluster", "dna"),
)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark '{unknown.pop()}'. Choose from: {', '.join(NAMES)}.")
    if len(names) == 1:
        return _print_table(names[0])
    # A process each, so that none inherits another's threads or warm caches.
    runs = [subprocess.run([sys.executable, "-m", "benchmarks", name]) for name in names or NAMES]
    sys.exit(any(run.returncode for run in runs))


def _print_table(name: str) -> None:
    print(
        f"\n### {name}\n\n| What | Measured | Beside it | Target |\n|---|---|---|---|", flush=True
    )
    with tempfile.TemporaryDirectory() as home:
        os.environ["PAPSCAN_HOME"] = home
        os.environ.pop("PAPSCAN_STORE", None)
        for row in importlib.import_module(f"benchmarks.{name}").measure():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
