"""Grades files in a worker process, so that none can stop the others, print among the results, or taint them.

One worker takes the files in turn, since torch takes seconds to import. After a file that hangs, ends the process
or changes what the files share, a new worker takes the rest. Nothing here needs fork or signals, which Windows lacks.
"""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from translator.course.exercises import Grade
from translator.errors import TranslatorError

_START = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[3])!r}); "
    "from translator.course.exercises.worker import main; main()"
)


def grade_files(paths: Sequence[str], example: bool) -> Iterator[Grade]:
    """A grade for each file, as soon as it is known. With `example`, a file that passes translates one."""
    done = 0
    while (before := done) < len(paths):
        for grade in _run_worker(paths[done:], example):
            done += 1
            yield grade
        if done == before:
            raise TranslatorError("The grader could not start. See whether Python can run: import torch")


def _run_worker(paths: Sequence[str], example: bool) -> Iterator[Grade]:
    # With -P, a submission in the current folder that is named random.py, say, doesn't replace that module.
    command = [sys.executable, "-P", "-c", _START]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        assert worker.stdin and worker.stdout
        try:
            with worker.stdin:
                worker.stdin.write(json.dumps([paths, example]).encode())
            provisional = None
            for line in worker.stdout:
                grade, final = msgspec.json.decode(line, type=tuple[Grade, bool])
                provisional = None if final else grade
                if final:
                    yield grade
            if provisional:
                yield provisional
        finally:
            worker.kill()
