"""The process around the commands: its start, its errors and its exit."""

import gc
import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

from translator.errors import TranslatorError, UsageError

STARTED = time.monotonic()  # a time budget counts from here


def main() -> NoReturn:
    # Importing torch makes a million objects that never die. Looking through them takes a fifth of its time.
    gc.set_threshold(1_000_000)
    _keep_freed_memory()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    code = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # every file is closed by now, and taking torch apart would cost another fifth


def _run() -> int:
    try:
        from translator.cli.app import app

        app(prog_name="translator")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except KeyboardInterrupt:
        return 130
    except (TranslatorError, OSError) as error:
        from translator.views.console import fail

        if isinstance(error, OSError):
            fail(f"{error.strerror or error}: {error.filename or 'the output'}. Mend that and try again.")
        elif str(error):  # under torchrun, rank 0 alone gives the cause
            fail(str(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0


def keep_few_kernels() -> None:
    """oneDNN keeps a kernel for each shape. Search meets a thousand, which fill 400 MiB; training needs them kept."""
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and the next step's tensors then fault them in again."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(-3, 1 << 25)  # M_MMAP_THRESHOLD
            mallopt(-1, 1 << 28)  # M_TRIM_THRESHOLD
