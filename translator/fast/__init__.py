"""Speed-ups. Each replaces one plain part and is tested against it; none is needed to understand the model.

TRANSLATOR_PLAIN=1 turns them all off, and TRANSLATOR_PLAIN=packing,loss turns off those that it names.
This file imports no torch, because the command line uses it before it has checked its arguments.
"""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import Literal, NoReturn

Trick = Literal["bf16", "cache", "dropout", "loss", "matrices", "muon", "packing", "process", "top"]


def enabled(trick: Trick) -> bool:
    return {"1", trick}.isdisjoint(os.environ.get("TRANSLATOR_PLAIN", "").split(","))


def tune_process(training: bool) -> None:
    """Settings for a process that is all ours, which the Python API therefore leaves alone."""
    if not enabled("process"):
        return
    # Importing torch makes a million lasting objects, and the garbage collector would search them many times.
    gc.set_threshold(1_000_000)
    if sys.platform == "linux":
        import ctypes

        # glibc hands large blocks back to the system, and the next step's tensors then have to ask again.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(-3, 1 << 25)  # M_MMAP_THRESHOLD
            mallopt(-1, 1 << 28)  # M_TRIM_THRESHOLD
    if not training:
        # oneDNN keeps a kernel for each shape of matrix. A search meets a thousand, which would fill 400 MiB.
        for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(variable, "16")


def exit_quickly(code: int) -> NoReturn:
    """sys.exit, but once a profiler has written its file, skip the slow work of freeing all that torch made."""

    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        os._exit(code)

    if enabled("process"):
        atexit.register(leave)
    sys.exit(code)
