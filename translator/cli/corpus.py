"""`translator corpus`: show what the reader makes of a corpus."""

import sys
from typing import Annotated

from typer import Argument

from translator import flags
from translator.errors import UsageError
from translator.flags import Flag
from translator.store.outputs import check_output
from translator.views.terminal.console import note

_SPEC = "starter, a catalogue name, a file, or the prefix of two line-aligned files."


def corpus(
    spec: Annotated[str | None, Argument(metavar="[SPEC]", help=_SPEC)] = None,
    source: flags.From = None,
    target: flags.To = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
    dump: Annotated[bool, Flag("Print the pairs, as source<TAB>target.")] = False,
) -> None:
    """Check a corpus: its pairs, drops, lengths and samples. With no SPEC, list the catalogue."""
    from translator.corpus import read_corpus
    from translator.corpus.catalog import catalog
    from translator.views.terminal.corpus import show_catalog, show_corpus

    if spec is None:
        if dump:
            raise UsageError("--dump needs a corpus, as in: translator corpus starter --dump")
        show_catalog(catalog().values())
        return
    check_output(None, corpora=[spec])
    read = read_corpus(spec, source, target, encoding=encoding, columns=columns)
    if not dump:
        show_corpus(read, catalog().get(spec))
        return
    for line in read.notes + read.drop_lines:
        note(line)
    # Bytes, so that the dump is a UTF-8 corpus whatever the locale.
    sys.stdout.buffer.writelines(f"{left}\t{right}\n".encode() for left, right in read.pairs)
    sys.stdout.buffer.flush()
