"""`translator translate`: sentences, a file, a pipe, or a prompt."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from translator.api import Translator
from translator.cli.options import ADVANCED, Ablate, Beam, Device, Encoding, Json, Model, To, Window
from translator.errors import TranslatorError, UsageError


def translate(
    text: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]...", help="Each is one line to translate.", show_default="standard input"),
    ] = None,
    model: Model = None,
    to: To = None,
    source: Annotated[
        Path | None, Option("--input", "-i", metavar="FILE", help="Translate this file.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    n_best: Annotated[
        int | None,
        Option(
            min=1, max=64, metavar="N", help="Give N alternatives, with scores.", rich_help_panel=ADVANCED
        ),
    ] = None,
    beam: Beam = 4,
    ablate: Ablate = None,
    window: Window = None,
    device: Device = None,
) -> None:
    """Translate text, one line out for each line in. With no text on a terminal, open a prompt."""
    from translator.corpus.specs import check_encoding
    from translator.documents.lines import read_lines
    from translator.store import folder

    source = None if source == Path("-") else source
    if text and source:
        raise UsageError("Give either TEXT or -i FILE, not both.")
    if text and not "".join(text).strip():
        raise UsageError(
            'The text is empty. Give a sentence in quotes: translator translate "The cat is black"'
        )
    check_encoding(encoding)
    if not (text or source or sys.stdin):
        raise TranslatorError("Standard input is closed. Give the text as an argument, or a file with -i.")
    prompting = not (text or source) and sys.stdin.isatty()
    with ExitStack() as files:
        # The input is opened last so that it is closed first: Windows can't replace a file that is open.
        sink = files.enter_context(folder.writing(output)) if output else sys.stdout.buffer
        stream = files.enter_context(_open(source)) if source else None

        translate_lines = partial(
            Translator.load(model, device=device).translate_lines,
            to=to,
            beam=beam,
            n_best=n_best or 1,
            ablate=ablate or (),
            window=window,
        )
        translate_lines([])  # this reports a wrong --to or --ablate before any input is awaited

        from translator.views.console import meter, note
        from translator.views.translation import Printer

        printer = Printer(sink, as_json, n_best is not None, numbered=not (text or prompting))
        # A bar would get in the way of translations that go to the same terminal.
        size = source.stat().st_size if source and source.is_file() else None
        progress = files.enter_context(meter(shown=not (text or prompting or sink.isatty())))
        batches = (
            ["\n".join(text).split("\n")]
            if text
            else _prompt()
            if prompting
            else read_lines(stream or cast(io.BufferedReader, sys.stdin.buffer), encoding)
        )
        for lines in batches:
            printer.show(translate_lines(lines))
            progress(stream.tell() if stream and size else 0, size)
        printer.finish()
        if text and len(text) > 2 and all(word.isascii() and " " not in word for word in text):
            note("Each argument is translated apart. Put a sentence in quotes.")
        if not (printer.count or prompting):
            raise TranslatorError(f"{source or 'The input'} is empty. Give some text to translate.")


def _open(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise TranslatorError(f"Can't read {path}: {error.strerror}. Check the path after -i.") from error


def _prompt() -> Iterator[list[str]]:
    from translator.views.console import note

    with suppress(ImportError):  # Windows has none, and edits lines without it
        import readline  # noqa: F401
    note("Type a sentence and press Enter. To leave, type quit.")
    while True:
        try:
            if sys.stdout.isatty():
                line = input("> ")
            else:
                print("> ", end="", file=sys.stderr, flush=True)
                line = input()
        except EOFError:
            note("")
            return
        if line.strip() in ("quit", "exit"):
            return
        yield [line]
