"""Choose what the user left open: the sentence, the word and the head. Each choice comes with its reason."""

from dataclasses import replace
from typing import cast

import numpy as np

from translator.corpus.starter import EXAMPLES
from translator.decoding.ablation import Kind, block_name, check_head, make_probe
from translator.decoding.engine import Engine, Search
from translator.errors import UsageError
from translator.inspection.focus import Focus
from translator.inspection.options import InspectOptions
from translator.inspection.preparation import trace_typed
from translator.inspection.trace import KINDS, Array, NotReported, Trace
from translator.inspection.verification import unverified
from translator.inspection.words import SPACE, locate, matches, names, normalised
from translator.model.probe import NO_PROBE, Probe
from translator.text.languages import language_code, language_name

PRONOUNS = {
    *("it", "they", "he", "she", "them", "il", "elle", "ils", "elles", "er", "sie", "es"),
    *("它", "他", "她", "它们", "他们", "她们"),
}


def choose_focus(engine: Engine, options: InspectOptions, hooks: Probe = NO_PROBE) -> Focus:
    config = engine.checkpoint.transformer.config
    sentence = options.sentence or example(engine.checkpoint.metadata.source_language)
    asked = options.asked
    kind = cast(Kind, options.kind or asked.kinds[0])
    if asked.heads != "none":
        if config.encoder != "attention" and not options.kind and options.experiment:
            kind = "cross"  # an experiment asks for no encoder attention, so an encoder without any will do
        check_head(config, kind, options.layer, options.head)
    search = Search(to=options.to, probe=make_probe(config, options.ablate, options.window, hooks))
    trace = trace_typed(engine, sentence, search, options.pieces, options.target, options.begin)
    if options.flow and options.word and not options.kind and _only_in_translation(options.word, trace):
        kind = "cross"
    # An ablation is described for what it is, so the formulas are checked without it.
    failed = unverified(engine.checkpoint.transformer, trace, make_probe(config, (), options.window, hooks))
    focus = Focus(engine, options, search.probe, trace, kind, hooks=hooks, unverified=failed)
    focus.require(*(pattern for pattern, _ in make_probe(config, options.ablate).hooks))
    if failed and asked.heads != "none" and not focus.maps:
        focus = _with_reported_heads(focus)
    if (name := options.link[0] if options.link else options.word) is not None:
        focus.word = locate(name, focus.queries, "sentence" if focus.kind == "encoder" else "translation")
    elif asked.follows_word:
        _choose_word(focus)
    if asked.heads == "one" or (options.head and not options.question):
        _choose_head(focus)
    return focus


def example(language: str) -> str:
    """The example sentence in `language`. A model that names no one language gets the English one."""
    code = language_code(language)
    if code not in (*EXAMPLES, "und", "mul"):
        raise UsageError(
            f"There is no example in {language_name(language)}. Give a sentence in that language."
        )
    return EXAMPLES.get(code, EXAMPLES["en"])


def _with_reported_heads(focus: Focus) -> Focus:
    """A learner's layer may hide its attention. A first look then falls on a kind that does have heads."""
    options = focus.options
    kinds = [kind for kind in reversed(KINDS) if focus.trace.maps(kind)]
    if not kinds or any((options.question, options.layer, options.head, options.word)):
        raise NotReported(f"{block_name(focus.kind, options.layer or 1)}.weights")
    why = f"This code reports no {focus.kind} attention, so this is --kind {kinds[0]}."
    return replace(focus, kind=kinds[0], choices=[why])


def _only_in_translation(name: str, trace: Trace) -> bool:
    return not matches(name, trace.queries("encoder")) and bool(matches(name, trace.queries("cross")))


def _distant_links(focus: Focus) -> Array:
    """1 for each query and key that make a link worth showing: real words, and not neighbours."""
    rows, columns = ([not word.special for word in words] for words in (focus.queries, focus.keys))
    apart = abs(np.arange(len(rows))[:, None] - np.arange(len(columns))) > 1
    return (np.outer(rows, columns) & (apart | (focus.kind == "cross"))).astype(float)


def _choose_word(focus: Focus) -> None:
    real = [i for i, word in enumerate(focus.queries) if not word.special and word.text != SPACE] or [0]
    if pronouns := [i for i in real if normalised(focus.queries[i].text) in PRONOUNS]:
        focus.word, why = pronouns[-1], "the last pronoun"
    elif focus.options.asked.heads == "none":
        focus.word, why = real[len(real) // 2], "the middle word"
    else:
        strongest = (np.stack(list(focus.maps.values())) * _distant_links(focus)).max(axis=(0, 2))
        focus.word, why = max(real, key=lambda i: strongest[i]), "which has the strongest link"
    focus.choices.append(f'Following "{names(focus.queries)[focus.word]}", {why}; --word picks another.')


def _choose_head(focus: Focus) -> None:
    options, guided = focus.options, focus.engine.checkpoint.metadata.guided
    heads = list(focus.maps)
    beside_guided = [head for head in heads if guided and head[:2] == ("encoder", guided[0])]
    if any(map(focus.guided, heads)):
        focus.head, why = next(filter(focus.guided, heads)), "since that is the guided head"
    elif beside_guided and not options.layer:
        focus.head, why = beside_guided[0], "the guided head's layer"
    else:
        far = _distant_links(focus)[focus.word]
        focus.head = max(heads, key=lambda head: (focus.maps[head][focus.word] * far).max())
        why = f'where "{focus.queries[focus.word].text}" looks hardest at one '
        why += "word" if focus.kind == "cross" else "distant word"
    if unset := [name for name in ("layer", "head") if len({getattr(head, name) for head in heads}) > 1]:
        chosen = ", ".join(f"{name} {getattr(focus.head, name)}" for name in unset)
        flags = " and ".join(f"--{name}" for name in unset)
        focus.choices.append(f"Showing {chosen}, {why}; pick another with {flags}.")
