"""The two consoles. Markup is off on both, so that users' text stays text."""

from rich.console import Console
from rich.text import Text

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROLS = {code: "\ufffd" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}


def plain(text: str) -> str:
    """`text` without the control characters that would steer a terminal."""
    return text.translate(_CONTROLS)


def note(message: str) -> None:
    err.print(plain(message), soft_wrap=True)


def warn(message: str) -> None:
    err.print(Text.assemble(("Warning: ", "bold yellow"), plain(message)), soft_wrap=True)


def fail(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), plain(message)), soft_wrap=True)
