"""The process that runs learners' files. It reads their paths, and writes lines of JSON: a grade, and if it is final.

Before each risky step it sends the provisional grade, which stands if the process dies during that step.
"""

import builtins
import faulthandler
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic, process_time
from typing import Any

from msgspec import to_builtins
from msgspec.json import encode

from translator.course.exercises import Finding, Grade

# These count processor time, so that a busy machine fails nobody. Code that only waits gets PATIENCE times as long.
GRADING_SECONDS = 5
EXAMPLE_SECONDS = 15
PATIENCE = 6


def main() -> None:
    paths, example = json.load(sys.stdin)
    results = os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    import torch

    from translator.course.exercises.grading import grade, with_example

    os.dup2(nowhere, 2)  # Until here, a failure is ours and should be seen.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    torch.set_num_threads(1)

    def send(grade: Grade, final: bool) -> None:
        results.write(encode([_printable(to_builtins(grade)), final]) + b"\n")
        results.flush()

    is_unchanged = _remember_shared_state()
    for path in paths:
        send(_failed(path, "crashes", "It ended the whole Python process, or froze it."), False)
        with _time_limit(GRADING_SECONDS, lambda path=path: send(_too_slow(path), True)):  # type: ignore[misc]
            result = grade(path)
        if example and result.passed:
            note = (
                "The example was not translated in time. Python loops are right, but slow in a whole model."
            )
            send(replace(result, notes=[*result.notes, note]), False)
            with _time_limit(EXAMPLE_SECONDS, lambda: None):
                result = with_example(result)
        send(result, True)
        if not is_unchanged():
            break
    os._exit(0)  # A learner's threads and exit handlers must not keep the process alive.


def _failed(path: str, name: str, message: str) -> Grade:
    return Grade(path, False, findings=[Finding(name, message)])


def _too_slow(path: str) -> Grade:
    stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident or 0])
    lines = [f"\n    line {frame.lineno}: {frame.line}" for frame in stack if frame.filename == path]
    message = (
        "It ran past the time limit, on tiny inputs. Does a loop never end, or does it wait for something?"
    )
    return _failed(path, "never-ends", message + "".join(lines[-1:]))


def _printable(value: Any) -> Any:
    """A file's name or an error's text may hold surrogates, which no encoder accepts."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


@contextmanager
def _time_limit(seconds: float, before_exit: Callable[[], None]) -> Iterator[None]:
    """Past the limit, call `before_exit` and end the process."""
    finished = threading.Event()
    processor_deadline, deadline = process_time() + seconds, monotonic() + seconds * PATIENCE

    def watch() -> None:
        while not finished.wait(0.1):
            if process_time() > processor_deadline or monotonic() > deadline:
                try:
                    before_exit()
                finally:
                    os._exit(1)

    # One endless operation, such as 9**9**9, keeps Python's threads from running, but not faulthandler's.
    faulthandler.dump_traceback_later(seconds * PATIENCE + 2, exit=True, file=2)
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        faulthandler.cancel_dump_traceback_later()


def _remember_shared_state() -> Callable[[], bool]:
    """Returns a test of whether all modules, torch's classes and the global settings are still as they are now."""
    import numpy
    import torch

    def settings() -> list[Any]:
        return [
            *(torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()),
            *(torch.is_grad_enabled(), torch.is_anomaly_enabled(), torch.is_autocast_enabled("cpu")),
            *(torch.get_float32_matmul_precision(), torch.overrides.has_torch_function((torch.empty(0),))),
            *(
                numpy.geterr(),
                sys.getrecursionlimit(),
                sys.gettrace(),
                list(sys.path),
                threading.active_count(),
            ),
            *(Path.cwd(), list(vars(builtins)), sys.stdin.closed, sys.stdout.closed, sys.stderr.closed),
            [dict(vars(one)) for one in (torch.Tensor, *vars(torch.nn).values()) if isinstance(one, type)],
        ]

    modules = {name: (module, dict(vars(module))) for name, module in list(sys.modules.items()) if module}
    before = settings()

    def is_unchanged(name: str, module: Any, names: dict[str, Any]) -> bool:
        # A global that was None or a number is a flag or a cache, which a module may set by itself.
        fixed = (key for key, value in names.items() if not isinstance(value, int | None))
        return sys.modules.get(name) is module and all(vars(module).get(key) is names[key] for key in fixed)

    return lambda: settings() == before and all(is_unchanged(name, *then) for name, then in modules.items())
