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
    from translator.documents.lines import read_lines
    from translator.store import folder

    source = None if source == Path("-") else source
    if text and source:
        raise UsageError("Give either TEXT or -i FILE, not both.")
    if text and not "".join(text).strip():
        raise UsageError(
            'The text is empty. Give a sentence in quotes: translator translate "The cat is black"'
        )
    prompting = not (text or source) and sys.stdin.isatty()
    with ExitStack() as files:
        try:
            stream = (
                files.enter_context(source.open("rb"))
                if source
                else cast(io.BufferedReader, sys.stdin.buffer)
            )
        except OSError as error:
            raise TranslatorError(
                f"Can't read {source}: {error.strerror}. Check the path after -i."
            ) from error
        sink = files.enter_context(folder.writing(output)) if output else sys.stdout.buffer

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
        size, done = source.stat().st_size if source else None, 0
        progress = files.enter_context(meter(shown=not (text or prompting or sink.isatty())))
        batches = (
            ["\n".join(text).split("\n")]
            if text
            else _prompt()
            if prompting
            else read_lines(stream, encoding)
        )
        for lines in batches:
            printer.show(translate_lines(lines))
            done += sum(len(line.encode(encoding or "utf-8")) + 1 for line in lines)
            progress(done, size)
        printer.finish()
        if text and len(text) > 2 and all(word.isascii() and " " not in word for word in text):
            note("Each argument is translated apart. Put a sentence in quotes.")
        if not (printer.count or prompting):
            raise TranslatorError(f"{source or 'The input'} is empty. Give some text to translate.")


def _prompt() -> Iterator[list[str]]:
    from translator.views.console import note

    with suppress(ImportError):  # Windows has none, and edits lines without it
        import readline  # noqa: F401
    note("Type a sentence and press Enter. Ctrl-D ends.")
    while True:
        try:
            if sys.stdout.isatty():
                yield [input("> ")]
            else:
                print("> ", end="", file=sys.stderr, flush=True)
                yield [input()]
        except EOFError:
            note("")
            return
