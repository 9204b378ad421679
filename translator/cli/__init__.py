"""The process around the commands: its start, its warnings, its errors and its exit."""

import signal
import sys
import warnings
from typing import Any, NoReturn

from translator import fast
from translator.errors import TranslatorError, TranslatorWarning, UsageError


def main() -> NoReturn:
    fast.tune_process(training=sys.argv[1:2] in (["train"], ["lesson"]))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    warnings.simplefilter("always", TranslatorWarning)
    warnings.showwarning = _show_warning
    _treat_as_ctrl_c("SIGTERM", "SIGHUP")
    fast.exit_quickly(_run())


def _treat_as_ctrl_c(*names: str) -> None:
    """Let these signals raise KeyboardInterrupt, so that a half-written file is removed on the way out."""
    for number in signal.Signals:
        if number.name in names and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(number, signal.default_int_handler)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    from translator.views.terminal.console import warn

    warn(str(message))


def _run() -> int:
    try:
        from translator.cli.app import app

        # On Windows, Click would expand %NAME%, ~ and * in the arguments, and ours are sentences.
        app(prog_name="translator", windows_expand_args=False)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except KeyboardInterrupt:
        return 130
    except (TranslatorError, OSError) as error:
        from translator.views.terminal.console import fail

        if isinstance(error, OSError):
            fail(f"{error.strerror or error}: {error.filename or 'the output'}. Mend that and try again.")
        elif str(error):  # under torchrun, rank 0 alone gives the cause
            fail(str(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0
