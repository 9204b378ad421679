"""A corpus, and the catalogue, in a terminal."""

from collections.abc import Iterable

from translator.corpus.catalog import Entry
from translator.corpus.pairs import Corpus
from translator.corpus.starter import LANGUAGES
from translator.text.languages import language_name
from translator.views.terminal.console import say

_SAMPLES = 5


def show_corpus(corpus: Corpus, entry: Entry | None = None) -> None:
    count = len(corpus.pairs)
    source = _language(corpus.source_language, "--from")
    target = _language(corpus.target_language, "--to")
    say(f"{corpus.name}: {count:,} pair{'s' if count > 1 else ''}, {source} to {target}", "bold")
    if entry:
        say(f"{entry.credit}. {entry.licence}.")
    for line in corpus.notes + (corpus.drop_lines or ["Nothing dropped"]):
        say(line)

    say(f"\n{'Characters':<10}{'shortest':>10}{'median':>10}{'95%':>10}{'longest':>10}", "bold")
    for side, name in enumerate(("source", "target")):
        lengths = sorted(len(pair[side]) for pair in corpus.pairs)
        say(f"{name:<10}" + "".join(f"{lengths[int(q * (count - 1))]:>10,}" for q in (0, 0.5, 0.95, 1)))

    # From the first pair to the last, because files that drift out of step show it at the end.
    say("\nSamples, by line" if corpus.lines else "\nSamples", "bold")
    for i in sorted({n * (count - 1) // (_SAMPLES - 1) for n in range(_SAMPLES)}):
        number = corpus.lines[i] if corpus.lines else i + 1
        for margin, text in zip((number, ""), corpus.pairs[i], strict=True):
            say(f"{margin:>8}  {text[:200]}{'…' if len(text) > 200 else ''}")


def show_catalog(entries: Iterable[Entry]) -> None:
    say("starter", "bold")
    say(f"  Everyday sentences, model-written and built in: between any two of {', '.join(LANGUAGES)}")
    for entry in entries:
        say(entry.name, "bold")
        say(f"  {entry.about}: en to and from {', '.join(entry.files)}\n  {entry.credit}. {entry.licence}.")
    say("\nUse one with: translator train --corpus NAME --to LANG")


def _language(code: str, flag: str) -> str:
    return f"an unnamed language (name it with {flag})" if code == "und" else language_name(code)
