"""Per-pixel loops are compiled by numba on their first use, and kept on disk from then on.

numba keeps them beside the source or, if that is read-only, in the user's cache folder. It watches
only a kernel's own file: after editing a step that other files call, touch those files too.
"""

import logging
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event
from numba.extending import register_jitable

kernel = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)  # type: ignore[call-overload]
"""Marks a loop that Python calls. It lets other threads run."""

step = register_jitable(error_model="numpy")
"""Marks a function that only kernels call, which takes half as long to compile."""

signed = cast(Callable[[Any], int], np.int64)
"""Widens a pixel or an index, since numba's `int` leaves a byte unsigned."""

unsigned = cast(Callable[[Any], int], np.uint64)
"""Marks an index that is never negative, which spares a test at each pixel."""

log = logging.getLogger(__name__)
log.propagate = False  # so the notice reaches the terminal even while a job logs to a file


class _Notice(event.Listener):
    """Explains the pause, once. Loading from the cache starts no such event."""

    given = False

    def on_start(self, event: event.Event) -> None:
        if not self.given:
            self.given = True
            log.warning("Compiling the image analysis for this computer. This happens only once.")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
