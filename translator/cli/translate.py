"""`translator translate`: sentences, a file, a pipe, or a prompt."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument

from translator import flags
from translator.api.translator import Translator
from translator.errors import TranslatorError, UsageError
from translator.flags import Flag, SearchOptions, options_from
from translator.store.outputs import STANDARD, check_output, writing
from translator.text.lines import check_encoding
from translator.views.terminal.console import meter, note

_FORMAT = Flag(
    "How to read the text: lines, paragraphs, markdown, html, srt, vtt or po.",
    "NAME",
    default="by the file's extension, or else lines",
)


@options_from(SearchOptions)
def translate(
    text: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]...", help="Each is one line to translate.", show_default="standard input"),
    ] = None,
    model: flags.Model = None,
    to: flags.To = None,
    source: Annotated[Path | None, Flag("Translate this file.", "FILE", name="--input")] = None,
    output: Annotated[Path | None, Flag("Write to this file.", "FILE")] = None,
    format: Annotated[
        Literal["lines", "paragraphs", "markdown", "html", "srt", "vtt", "po"] | None, _FORMAT
    ] = None,
    encoding: flags.Encoding = None,
    as_json: flags.Json = False,
    n_best: Annotated[
        int | None, Flag("Give N alternatives, with scores.", "N", flags.ADVANCED, min=1, max=64)
    ] = None,
    int8: flags.Int8 = False,
    code: flags.Code = None,
    device: flags.Device = None,
    **options: Any,
) -> None:
    """Translate lines of text, or a Markdown, HTML, subtitle or PO file. With no text on a terminal, open a prompt."""
    from translator.documents.formats import format_of
    from translator.documents.formats.paragraphs import looks_wrapped
    from translator.documents.lines import read_lines, read_whole

    source = None if source == STANDARD else source
    if text and source:
        raise UsageError("Give either TEXT or -i FILE, not both.")
    if text and not "".join(text).strip():
        raise UsageError(
            'The text is empty. Give a sentence in quotes: translator translate "The cat is black"'
        )
    by_line = as_json or n_best is not None
    if by_line and format not in (None, "lines"):
        raise UsageError(
            f"--json and --n-best go line by line. Leave them out, or leave out --format {format}."
        )
    check_encoding(encoding)
    named = format or (format_of(source) if source else None)
    chosen = named if named and not by_line else "lines"
    prompting = chosen == "lines" and not (text or source) and bool(sys.stdin) and sys.stdin.isatty()
    typed = bool(text or prompting)
    check_output(output, None if text else source or STANDARD, code, models=[model], to=to)
    with ExitStack() as files:
        sink = files.enter_context(writing(output, keep_lines=True)) if output else sys.stdout.buffer
        stream = files.enter_context(_open(source or STANDARD, text))
        translator = Translator.load(model, to=to, device=device, int8=int8, code=code)
        # This reports a wrong --to or --ablate before any input is awaited.
        translator.translate_lines([], **options)

        from translator.views.terminal.translation import Printer

        printer = Printer(sink, as_json, n_best is not None, numbered=not typed)
        # A bar would get in the way of translations that go to the same terminal.
        progress = files.enter_context(meter(shown=not (typed or sink.isatty())))
        encoding = None if text else encoding
        if chosen != "lines":
            if document := read_whole(stream, encoding):
                with warnings.catch_warnings(record=True) as doubts:
                    result = translator.translate_document(document, chosen, progress=progress, **options)
                printer.show_document(result, [str(doubt.message) for doubt in doubts])
        else:
            size = source.stat().st_size if source and source.is_file() else None
            for lines in _prompt() if prompting else read_lines(stream, encoding):
                if source and not (printer.count or format or by_line) and looks_wrapped(lines):
                    note("This text looks wrapped. To translate whole sentences, add --format paragraphs.")
                printer.show(translator.translate_lines(lines, n_best=n_best or 1, **options))
                progress(stream.tell() if size else 0, size)
        printer.finish()
        if text and len(text) > 2 and all(word.isascii() and " " not in word for word in text):
            note("Each argument is translated apart. Put a sentence in quotes.")
        if not (printer.count or prompting):
            raise TranslatorError(f"{source or 'The input'} is empty. Give some text to translate.")


def _open(path: Path, arguments: list[str] | None) -> AbstractContextManager[io.BufferedIOBase]:
    """The arguments as the lines of a file, or else the file at `path`."""
    from translator.documents.lines import check_characters, open_input

    if arguments:
        return io.BytesIO(check_characters("\n".join([*arguments, ""]), 1).encode())
    return open_input(path)


def _prompt() -> Iterator[list[str]]:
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
