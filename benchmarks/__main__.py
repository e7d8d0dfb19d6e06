"""`python -m benchmarks [NAME...]` prints one Markdown table for each benchmark, or those named."""

import importlib
import os
import platform
import sys
import tempfile

NAMES = (
    *("commands", "analysis", "features", "segmenters", "rendering", "scan", "drivers"),
    *("workstation", "store", "files", "cluster", "dna"),
)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark '{unknown.pop()}'. Choose from: {', '.join(NAMES)}.")
    print(f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}")
    for name in names or NAMES:
        print(f"\n### {name}\n\n| What | Measured | Beside it | Target |\n|---|---|---|---|")
        for row in importlib.import_module(f"benchmarks.{name}").measure():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["PAPSCAN_HOME"] = home
        os.environ.pop("PAPSCAN_STORE", None)
        main(sys.argv[1:])
