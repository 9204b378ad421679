"""Which heads and which word a request is about. What the user left open is chosen here, with a reason."""

from dataclasses import dataclass, field

import numpy as np

from translator.corpus.languages import language_code, language_name
from translator.corpus.starter import EXAMPLE
from translator.decoding.engine import Engine
from translator.decoding.switches import Head, check_head, make_probe, parse_heads
from translator.errors import UsageError
from translator.inspection.request import Request
from translator.inspection.trace import KINDS, Array, Trace, translate
from translator.inspection.words import Word, locate, names, plainly
from translator.model.probe import Kind, Probe

PRONOUNS = {
    *("it", "they", "he", "she", "them", "il", "elle", "ils", "elles", "er", "sie", "es"),
    *("它", "他", "她", "它们", "他们", "她们"),
}


@dataclass
class Scene:
    engine: Engine
    request: Request
    probe: Probe
    trace: Trace
    kind: Kind
    maps: dict[Head, Array]  # (queries, keys) for each head of that kind that --layer and --head leave
    word: int = 0  # the query that is followed
    head: Head | None = None  # set when the view is of one head
    choices: list[str] = field(default_factory=list)  # what was chosen for the user, and why

    @property
    def queries(self) -> list[Word]:
        return self.trace.queries(self.kind)

    @property
    def keys(self) -> list[Word]:
        return self.trace.keys(self.kind)

    def guided(self, head: Head) -> bool:
        return head.kind == "encoder" and self.engine.bundle.card.guided == [head.layer, head.head]

    @property
    def off(self) -> list[Head]:
        return parse_heads(self.request.ablate, self.engine.bundle.transformer.config)

    def query(self, name: str) -> int:
        return locate(name, self.queries, "sentence" if self.kind == "encoder" else "translation")

    def key(self, name: str) -> int:
        return locate(name, self.keys, "translation" if self.kind == "decoder" else "sentence")


def set_scene(engine: Engine, request: Request) -> Scene:
    config, language = engine.bundle.transformer.config, engine.bundle.card.source_language
    if not request.sentence and language_code(language) not in ("en", "und", "mul"):
        raise UsageError(f"The example sentence is English. Give a sentence in {language_name(language)}.")
    kind = KINDS[KINDS.index(request.kind or "encoder")]
    if config.encoder != "attention" and not request.kind and not request.reach:
        # These ask for no encoder attention, so an encoder without any is no obstacle.
        kind = "cross" if request.align or request.ablate or request.window is not None else kind
    if not request.reach:
        check_head(config, kind, request.layer, request.head)
    probe = make_probe(config, request.ablate, request.window)
    trace = translate(engine, request.sentence or EXAMPLE, request.to, probe, request.pieces, request.target)
    maps = {
        head: weights
        for head, weights in trace.maps(kind).items()
        if request.layer in (None, head.layer) and request.head in (None, head.head)
    }
    scene = Scene(engine, request, probe, trace, kind, maps)
    if (name := request.link[0] if request.link else request.word) is not None:
        scene.word = scene.query(name)
    elif not request.align:
        _choose_word(scene)
    if request.explain or request.history or (request.head and not request.question):
        _choose_head(scene)
    return scene


def _far(scene: Scene) -> Array:
    """1 for each query and key that make a link worth showing: real words, and not neighbours."""
    rows, columns = ([not word.special for word in words] for words in (scene.queries, scene.keys))
    apart = abs(np.arange(len(rows))[:, None] - np.arange(len(columns))) > 1
    return (np.outer(rows, columns) & (apart | (scene.kind == "cross"))).astype(float)


def _choose_word(scene: Scene) -> None:
    real = [i for i, word in enumerate(scene.queries) if not word.special] or [0]
    if pronouns := [i for i in real if plainly(scene.queries[i].text) in PRONOUNS]:
        scene.word, why = pronouns[-1], "the last pronoun"
    elif scene.request.reach:
        scene.word, why = real[len(real) // 2], "the middle word"
    else:
        strongest = (np.stack(list(scene.maps.values())) * _far(scene)).max(axis=(0, 2))
        scene.word, why = max(real, key=lambda i: strongest[i]), "which has the strongest link"
    scene.choices.append(f'Following "{names(scene.queries)[scene.word]}", {why}; --word picks another.')


def _choose_head(scene: Scene) -> None:
    request, guided = scene.request, scene.engine.bundle.card.guided
    heads = list(scene.maps)
    if any(map(scene.guided, heads)):
        scene.head, why = next(filter(scene.guided, heads)), "since that is the guided head"
    elif guided and scene.kind == "encoder" and request.layer is None:
        scene.head, why = next(h for h in heads if h.layer == guided[0]), "the guided head's layer"
    else:
        far = _far(scene)[scene.word]
        scene.head = max(heads, key=lambda head: (scene.maps[head][scene.word] * far).max())
        why = f'where "{scene.queries[scene.word].text}" looks hardest at one '
        why += "word" if scene.kind == "cross" else "distant word"
    if unset := [name for name in ("layer", "head") if getattr(request, name) is None]:
        chosen = ", ".join(f"{name} {getattr(scene.head, name)}" for name in unset)
        flags = " and ".join(f"--{name}" for name in unset)
        scene.choices.append(f"Showing {chosen}, {why}; {flags} pick{'s' * (len(unset) == 1)} another.")
