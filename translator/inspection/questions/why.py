"""Why two sentences are translated differently, by activation patching.

At the first piece where the translations part, the model prefers one piece for the sentence and another for
the other sentence. Each head in turn is given its output from the other sentence's run. Its effect is how far
that moves the difference between those two pieces' logits: 0 for not at all, and 1 for all the way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby
from os.path import commonprefix
from typing import Any, NamedTuple

import torch
from torch import Tensor

from translator.code import forward_is_ours
from translator.decoding.ablation import Head, Kind, block_name
from translator.errors import UsageError
from translator.inspection.focus import Focus, ranked
from translator.inspection.questions import Answer
from translator.inspection.questions.compare import Comparison, compare
from translator.inspection.trace import NotReported, Trace, attention_blocks, target_side
from translator.model.probe import Probe

BATCH_PIECES = 1024  # the most source pieces in one batch of patched runs, which bounds the memory
LEAST_GAP = 0.01  # A smaller difference between the runs' logits is too close to rounding to be shared out.


@dataclass(frozen=True)
class HeadEffect:
    kind: Kind
    layer: int
    head: int
    guided: bool
    effect: float  # Heads can work against each other or back each other up, so it may lie outside 0 to 1.


@dataclass(frozen=True)
class PositionEffect:
    label: str  # a source word, or in the decoder the piece that a step writes
    effect: float  # of the best head's output there alone


@dataclass(frozen=True)
class Why(Answer):
    """Each pair has the sentence's own first, and then the other sentence's."""

    other: dict[str, str]  # its `source` and its `translation`
    step: int  # how many pieces the translations share before they part
    prefix: str  # the text of those
    pieces: tuple[str, str]  # where they part
    words: tuple[str, str]  # that hold those pieces
    probabilities: list[list[float]]  # in each run, of each of the two pieces
    heads: list[HeadEffect]  # the largest effect first
    positions: list[PositionEffect]
    unpaired: int  # source pieces that have no partner in the other sentence, and so are never patched
    comparison: Comparison = field(repr=False)  # what --compare alone finds

    @property
    def others(self) -> list[Trace]:
        return self.comparison.others

    def for_json(self, focus: Focus) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "comparison"}
        return self.comparison.for_json(focus) | {"why": own}


class Patch(NamedTuple):
    head: Head
    places: Sequence[int] | slice = slice(None)  # the queries at which its output is replaced


def answer(focus: Focus) -> Why:
    return why(focus, focus.translate(str(focus.options.compare)))


def why(focus: Focus, theirs: Trace) -> Why:
    ours, runs = focus.trace, PatchedRuns(focus, theirs)
    step, heads = runs.step, ranked(runs.sweep())
    best = heads[0][0]
    if best.kind == "encoder":
        places = [(word.text, word.positions) for word in ours.source.words]
    else:
        places = [(piece, range(at, at + 1)) for at, piece in enumerate(ours.written[: step + 1])]
    effects = runs.effects([Patch(best, list(positions)) for _, positions in places])
    own, other = (next(w.text for w in one.queries("cross") if step in w.positions) for one in (ours, theirs))
    return Why(
        other={"source": theirs.sentence, "translation": theirs.translation},
        step=step,
        prefix=target_side(focus.engine.checkpoint, ours.source, ours.target.ids[1 : step + 1]).text.strip(),
        pieces=(ours.written[step], theirs.written[step]),
        words=(own, other),
        probabilities=runs.logits.softmax(dim=-1)[:, runs.pieces].tolist(),
        heads=[HeadEffect(*head, focus.guided(head), effect) for head, effect in heads],
        positions=[PositionEffect(label, effect) for (label, _), effect in zip(places, effects, strict=True)],
        unpaired=runs.partners.count(None),
        comparison=compare(focus, theirs),
    )


def pair_pieces(ours: list[int], theirs: list[int]) -> list[int | None]:
    """For each of our source pieces, the place of the other sentence's piece whose vector may replace it.

    Sentences of one length are paired by position. Otherwise equal stretches are paired, and the stretches
    between them from their ends, since a word's last piece stands for the word.
    """
    if len(ours) == len(theirs):
        return list(range(len(ours)))
    partners: list[int | None] = []
    stretches = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    for _, our_start, our_end, their_start, their_end in stretches:
        places = range(their_end - (our_end - our_start), their_end)
        partners += [place if place >= their_start else None for place in places]
    return partners


class PatchedRuns:
    """The two sentences' runs up to the step where their translations part, and patched runs between them."""

    def __init__(self, focus: Focus, other: Trace) -> None:
        self.model, self.probe, self.source = focus.model, focus.probe, focus.trace.source.ids
        self.batch_size = focus.batch_size(BATCH_PIECES)
        written = [[*one.target.ids[1:], focus.config.end_id] for one in (focus.trace, other)]
        identical = focus.trace.translation == other.translation
        if identical or written[0] == written[1]:
            same = "the same" if identical else "alike but for copied words"
            raise UsageError(
                f"The two translations are {same}, so there is no choice to explain: {other.translation}\n"
                "Compare with a sentence that changes the translation."
            )
        self.step = len(commonprefix(written))
        self.prefix = focus.trace.target.ids[: self.step + 1]
        self.pieces = [ids[self.step] for ids in written]
        self.partners = pair_pieces(self.source, other.source.ids)
        self.donor: dict[str, Tensor] = {}  # each block's heads (1, h, Q, d_k) in the other run
        keeping = self.probe.with_hook("*.heads", self.donor.setdefault)
        own_logits = self._run(self.source, 1, self.probe)
        self.logits = torch.cat([own_logits, self._run(other.source.ids, 1, keeping)])
        self.own_lead, self.other_lead = self._leads(self.logits)
        if not self.donor:
            raise NotReported("any head")
        if abs(self.other_lead - self.own_lead) < LEAST_GAP:
            raise UsageError(
                "Where the translations part, the model's odds are the same for both sentences: beam search "
                "chose by what comes later. Compare with a sentence that differs in an earlier word."
            )

    def sweep(self) -> dict[Head, float]:
        """The effect of each head, patched at every position."""
        heads: list[Head] = []
        for block in attention_blocks(self.model.config):
            if (outputs := self.donor.get(f"{block_name(*block)}.heads")) is not None:
                heads += [Head(*block, number) for number in range(1, outputs.shape[1] + 1)]
        return dict(zip(heads, self.effects([Patch(head) for head in heads]), strict=True))

    def effects(self, patches: list[Patch]) -> list[float]:
        """Each row of a batch is the sentence's run with one patch."""
        leads, size = [], self.batch_size
        for in_encoder, group in groupby(patches, key=lambda patch: patch.head.kind == "encoder"):
            alike = list(group)
            for batch in (alike[first : first + size] for first in range(0, len(alike), size)):
                probe = self.probe.with_hook("*.heads", partial(self._patch, batch))
                leads += self._leads(self._run(self.source, len(batch), probe, same_memory=not in_encoder))
        return [(lead - self.own_lead) / (self.other_lead - self.own_lead) for lead in leads]

    def _patch(self, batch: list[Patch], name: str, heads: Tensor) -> Tensor:
        patched = heads.clone()
        for row, (head, places) in enumerate(batch):
            if name == f"{block_name(head.kind, head.layer)}.heads":
                own, donor = heads[row, head.head - 1], self.donor[name][0, head.head - 1]
                if head.kind == "encoder":
                    paired = [own[i] if at is None else donor[at] for i, at in enumerate(self.partners)]
                    donor = torch.stack(paired)
                patched[row, head.head - 1, places] = donor[places]
        return patched

    @torch.inference_mode()
    def _run(self, ids: list[int], copies: int, probe: Probe, same_memory: bool = False) -> Tensor:
        """The logits (copies, vocabulary) at the step where the translations part."""
        model, device = self.model, self.model.embedding.device
        source, target = (torch.tensor([row] * copies, device=device) for row in (ids, self.prefix))
        if not forward_is_ours(model):
            return model(source, target, probe)[:, -1]
        memory = model.encode(source[:1] if same_memory else source, probe).expand(copies, -1, -1)
        return model.logits(model.decode(target, memory, source, probe)[:, -1], probe)

    def _leads(self, logits: Tensor) -> list[float]:
        """By how much the other translation's piece leads ours, in each row."""
        return (logits[:, self.pieces[1]] - logits[:, self.pieces[0]]).tolist()
