"""Fitting networks on a core each. They are too small for one of them to keep several busy."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count
from typing import NamedTuple

import torch

from scanner.jobs import Progress, stopping, usable_cores
from scanner.training.networks import Net


class Fit(NamedTuple):
    activity: str
    run: Callable[[int, Callable[[], None]], dict[str, Net]]
    """Takes the steps and a function to call after each. Gives networks by their file names."""
    steps: int


def fit_side_by_side(fits: Sequence[Fit], progress: Progress) -> dict[str, bytes]:
    """The ONNX files of all the fits. If one fails or the user interrupts, the others stop."""
    stop, reporting = threading.Event(), threading.Lock()
    report = stopping(progress, stop)

    def run(fit: Fit) -> dict[str, Net]:
        done = count()

        def tick() -> None:
            with reporting:
                report(fit.activity, next(done), fit.steps)

        tick()
        return fit.run(fit.steps, tick)

    nets: dict[str, Net] = {}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            for finished in as_completed(pool.submit(run, fit) for fit in fits):
                nets |= finished.result()
        finally:
            stop.set()
            torch.set_num_threads(threads)
    # Not on the threads: exporting patches torch for the whole process.
    return {name: net.to_onnx() for name, net in nets.items()}
