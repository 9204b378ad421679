"""A traced sentence, with the heads and the word that an inspection is about."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from translator.decoding.ablation import Head, Kind, Layer, Part, parse_parts
from translator.decoding.engine import Engine, Search
from translator.documents.warnings import new_words
from translator.inspection.options import InspectOptions
from translator.inspection.preparation import trace_typed
from translator.inspection.trace import Array, NotReported, Recorded, Side, Trace, record
from translator.inspection.verification import Claim
from translator.inspection.words import SPACE, Word
from translator.model.config import Config
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer

Ranking = list[tuple[Head, float]]  # the largest number first


@dataclass
class Focus:
    """A traced sentence, with the heads and the word that are being looked at."""

    engine: Engine
    options: InspectOptions
    probe: Probe
    trace: Trace
    kind: Kind
    word: int = 0  # the query that is followed
    head: Head | None = None  # set when the view is of one head
    choices: list[str] = field(default_factory=list)  # what was chosen for the user, and why
    hooks: Probe = NO_PROBE  # a Python caller's own; `probe` is these and the ablations
    unverified: frozenset[Claim] = frozenset()  # the formulas of ours that don't give this model's numbers

    @property
    def model(self) -> Transformer:
        return self.engine.checkpoint.transformer

    @property
    def config(self) -> Config:
        return self.model.config

    @property
    def search(self) -> Search:
        return Search(to=self.options.to, probe=self.probe)

    @cached_property
    def maps(self) -> dict[Head, Array]:
        """The weights (queries, keys) of each head of this kind that --layer and --head leave."""
        layer, number, maps = self.options.layer, self.options.head, self.trace.maps(self.kind)
        return {h: maps[h] for h in maps if layer in (None, h.layer) and number in (None, h.head)}

    def record(self, *names: str) -> Recorded:
        """The named activations of the traced pass, with no batch axis."""
        return record(self.model, self.trace.source, self.trace.target, self.probe, *names)[0]

    def translate(self, sentence: str) -> Trace:
        """Another sentence, under the same switches."""
        return trace_typed(self.engine, sentence, self.search, self.options.pieces)

    def require(self, *patterns: str) -> None:
        """Refuse to go on if a hook on one of these names would never be called."""
        for pattern in patterns if self.unverified else ():
            if not self.record(pattern):
                raise NotReported(pattern)

    def holds(self, part: str, where: str, layer: int | None = None) -> bool:
        """Whether our formula for `part` gives the model's numbers in that layer, or else in every layer."""
        return not any(one[:2] == (part, where) and layer in (None, one.layer) for one in self.unverified)

    def sums_to_one(self, head: Head) -> bool:
        return bool(np.allclose(self.trace.weights[head[:2]][head.head - 1].sum(axis=-1), 1, atol=1e-3))

    def causal(self, head: Head) -> bool:
        """Whether this head of the decoder puts no weight on a later piece."""
        return head.kind == "decoder" and not np.triu(self.trace.weights[head[:2]][head.head - 1], 1).any()

    def batch_size(self, pieces: int) -> int:
        """How many copies of this sentence to run at once, in a batch of about `pieces`."""
        return max(1, pieces // len(self.trace.source.ids)) if self.holds("batching", "decoder") else 1

    def new_words(self, *others: Trace) -> list[str]:
        """The words that training never had, in this sentence and in `others`."""
        texts = [one.source.text for one in (self.trace, *others)]
        return list(dict.fromkeys(word for text in texts for word in new_words(self.engine, text)))

    @property
    def queries(self) -> list[Word]:
        return self.trace.queries(self.kind)

    @property
    def keys(self) -> list[Word]:
        return self.trace.keys(self.kind)

    @property
    def stack(self) -> Literal["encoder", "decoder"]:
        """Where the queries are."""
        return "encoder" if self.kind == "encoder" else "decoder"

    @property
    def side(self) -> Side:
        """What that stack reads."""
        return self.trace.source if self.kind == "encoder" else self.trace.target

    @property
    def pieces(self) -> list[str]:
        """A name for each query. In cross-attention that is the piece which the step writes."""
        return self.trace.written if self.kind == "cross" else self.side.pieces

    @property
    def place(self) -> int:
        """The position of the one piece that stands for the followed word. A bare space says nothing of it."""
        positions = self.queries[self.word].positions
        telling = [at for at in positions if self.pieces[at] != SPACE] or positions
        # In the decoder, only a word's last piece has seen the whole of it, and its first one chooses it.
        return telling[0 if self.kind == "cross" else -1]

    def guided(self, head: Head) -> bool:
        return head.kind == "encoder" and self.engine.checkpoint.metadata.guided == [head.layer, head.head]

    def describe(self, head: Head, **more: Any) -> dict[str, Any]:
        """A head as JSON names it."""
        return head._asdict() | {"guided": self.guided(head)} | more

    @cached_property
    def ablated(self) -> list[Part]:
        return parse_parts(self.options.ablate, self.config)

    @cached_property
    def off(self) -> list[Head]:
        """The heads that add nothing, whether they were ablated alone or with their layer."""
        layers = [part for part in self.ablated if isinstance(part, Layer)]
        heads = (Head(*block, n) for block in self.trace.weights for n in range(1, self.config.heads + 1))
        return [head for head in heads if head in self.ablated or any(layer.holds(head) for layer in layers)]

    @property
    def positions(self) -> str:
        """The kind of positions that this stack had in this pass."""
        kind = self.config.positions
        # These two kinds act inside self-attention, which an RNN or a CNN does not have.
        attends = self.stack == "decoder" or self.config.encoder == "attention"
        unused = kind in ("relative", "rotary") and not attends
        return "none" if unused or "positions" in self.ablated else kind

    @property
    def adds_positions(self) -> bool:
        """Whether a vector for its position is added to each embedding."""
        return self.positions not in ("relative", "rotary", "none")


def ranked(values: dict[Head, float]) -> Ranking:
    return sorted(((head, float(value)) for head, value in values.items()), key=lambda item: -item[1])
