"""Which heads and which word an inspection is about. What the user left open is chosen here, with a reason."""

from dataclasses import dataclass, field

import numpy as np

from translator.corpus.starter import EXAMPLE
from translator.decoding.ablation import Head, Kind, check_head, make_probe, parse_heads
from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.inspection.options import InspectOptions
from translator.inspection.trace import KINDS, Array, Trace, translate
from translator.inspection.words import Word, locate, names, plainly
from translator.languages import language_code, language_name
from translator.model.config import Config
from translator.model.probe import Probe

PRONOUNS = {
    *("it", "they", "he", "she", "them", "il", "elle", "ils", "elles", "er", "sie", "es"),
    *("它", "他", "她", "它们", "他们", "她们"),
}


@dataclass
class Focus:
    """A traced sentence, with the heads and the word that are being looked at."""

    engine: Engine
    options: InspectOptions
    probe: Probe
    trace: Trace
    kind: Kind
    maps: dict[Head, Array]  # (queries, keys) for each head of that kind that --layer and --head leave
    word: int = 0  # the query that is followed
    head: Head | None = None  # set when the view is of one head
    choices: list[str] = field(default_factory=list)  # what was chosen for the user, and why

    @property
    def config(self) -> Config:
        return self.engine.checkpoint.transformer.config

    @property
    def queries(self) -> list[Word]:
        return self.trace.queries(self.kind)

    @property
    def keys(self) -> list[Word]:
        return self.trace.keys(self.kind)

    def guided(self, head: Head) -> bool:
        return head.kind == "encoder" and self.engine.checkpoint.metadata.guided == [head.layer, head.head]

    @property
    def off(self) -> list[Head]:
        return parse_heads(self.options.ablate, self.config)

    def query(self, name: str) -> int:
        return locate(name, self.queries, "sentence" if self.kind == "encoder" else "translation")

    def key(self, name: str) -> int:
        return locate(name, self.keys, "translation" if self.kind == "decoder" else "sentence")


def choose_focus(engine: Engine, options: InspectOptions) -> Focus:
    config, language = engine.checkpoint.transformer.config, engine.checkpoint.metadata.source_language
    if not options.sentence and language_code(language) not in ("en", "und", "mul"):
        raise UsageError(f"The example sentence is English. Give a sentence in {language_name(language)}.")
    kind = KINDS[KINDS.index(options.kind or "encoder")]
    if config.encoder != "attention" and not options.kind and not options.reach:
        # These ask for no encoder attention, so an encoder without any is no obstacle.
        kind = "cross" if options.align or options.ablate or options.window is not None else kind
    if not options.reach:
        check_head(config, kind, options.layer, options.head)
    probe = make_probe(config, options.ablate, options.window)
    trace = translate(engine, options.sentence or EXAMPLE, options.to, probe, options.pieces, options.target)
    maps = {
        head: weights
        for head, weights in trace.maps(kind).items()
        if options.layer in (None, head.layer) and options.head in (None, head.head)
    }
    focus = Focus(engine, options, probe, trace, kind, maps)
    if (name := options.link[0] if options.link else options.word) is not None:
        focus.word = focus.query(name)
    elif not options.align:
        _choose_word(focus)
    if options.explain or options.history or (options.head and not options.question):
        _choose_head(focus)
    return focus


def _far(focus: Focus) -> Array:
    """1 for each query and key that make a link worth showing: real words, and not neighbours."""
    rows, columns = ([not word.special for word in words] for words in (focus.queries, focus.keys))
    apart = abs(np.arange(len(rows))[:, None] - np.arange(len(columns))) > 1
    return (np.outer(rows, columns) & (apart | (focus.kind == "cross"))).astype(float)


def _choose_word(focus: Focus) -> None:
    real = [i for i, word in enumerate(focus.queries) if not word.special] or [0]
    if pronouns := [i for i in real if plainly(focus.queries[i].text) in PRONOUNS]:
        focus.word, why = pronouns[-1], "the last pronoun"
    elif focus.options.reach:
        focus.word, why = real[len(real) // 2], "the middle word"
    else:
        strongest = (np.stack(list(focus.maps.values())) * _far(focus)).max(axis=(0, 2))
        focus.word, why = max(real, key=lambda i: strongest[i]), "which has the strongest link"
    focus.choices.append(f'Following "{names(focus.queries)[focus.word]}", {why}; --word picks another.')


def _choose_head(focus: Focus) -> None:
    options, guided = focus.options, focus.engine.checkpoint.metadata.guided
    heads = list(focus.maps)
    if any(map(focus.guided, heads)):
        focus.head, why = next(filter(focus.guided, heads)), "since that is the guided head"
    elif guided and focus.kind == "encoder" and options.layer is None:
        focus.head, why = next(h for h in heads if h.layer == guided[0]), "the guided head's layer"
    else:
        far = _far(focus)[focus.word]
        focus.head = max(heads, key=lambda head: (focus.maps[head][focus.word] * far).max())
        why = f'where "{focus.queries[focus.word].text}" looks hardest at one '
        why += "word" if focus.kind == "cross" else "distant word"
    if unset := [name for name in ("layer", "head") if getattr(options, name) is None]:
        chosen = ", ".join(f"{name} {getattr(focus.head, name)}" for name in unset)
        flags = " and ".join(f"--{name}" for name in unset)
        focus.choices.append(f"Showing {chosen}, {why}; {flags} pick{'s' * (len(unset) == 1)} another.")
