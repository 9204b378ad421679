"""Beam search (section 6.1): grow the few likeliest beginnings of a translation, one piece at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from translator import fast
from translator.code import code_of, forward_is_ours, is_shipped
from translator.fast.decoder import cached_next_logits
from translator.fast.topk import blockwise_topk
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer

BATCH = 16  # sentences

Ban = Callable[[list[int]], list[int]]  # the pieces so far, to those that may not come next
Choices = list[tuple[int, float]]  # pieces that could come next, each with its log probability
BeamStep = Callable[..., list[tuple[float, int, int]]]


class Hypothesis(NamedTuple):
    """A translation, or the beginning of one."""

    ids: list[int]  # without the start and end ids
    log_probability: float  # of those pieces, and of the end if it has ended
    ended: bool = True  # false while it grows, and if the length limit cut it short
    parent: int = 0  # which of the previous step's live hypotheses it grew from
    # The engine fills these in after the search; see review.py.
    source: str = ""  # the sentence that it translates
    weakest: float = 1.0  # the geometric mean of the probabilities of its two least likely pieces

    @property
    def score(self) -> float:
        """The mean log probability of a piece. Ranking by the total would always favour short translations.

        This is our length penalty. The paper's divides by about the length to the power 0.6.
        """
        return self.log_probability / (len(self.ids) + 1)

    @property
    def confidence(self) -> float:
        """The geometric mean of its pieces' probabilities."""
        return math.exp(self.score)


def beam_step(
    totals: Sequence[float], choices: Sequence[Choices], width: int
) -> list[tuple[float, int, int]]:
    """Grow each hypothesis by each of its choices, and keep the likeliest `width` of all those, best first.

    `totals` are the hypotheses' log probabilities. Each result is a new total, its parent's index, and a piece.
    """
    candidates = [
        (total + log_probability, parent, piece)
        for parent, total in enumerate(totals)
        for piece, log_probability in choices[parent]
    ]
    return sorted(candidates, reverse=True)[:width]


@dataclass
class Beam:
    """The search for one sentence. It is over when no hypothesis is live."""

    width: int  # how many hypotheses survive each step
    n_best: int  # how many translations are wanted
    max_length: int  # the most pieces in a translation, its end included
    end_id: int
    live: list[Hypothesis] = field(default_factory=lambda: [Hypothesis([], 0.0, ended=False)])
    finished: list[Hypothesis] = field(default_factory=list)  # best first
    margin: float | None = None  # if given, the beam is pruned; see `is_hopeless`
    own_step: BeamStep | None = None  # a learner's `beam_step`, from --code

    def step(self, choices: Sequence[Choices]) -> None:
        """Keep the likeliest ways to go on, and set aside those that end. `choices` are for each live hypothesis."""
        totals, growing = [hypothesis.log_probability for hypothesis in self.live], []
        for total, parent, piece in (self.own_step or beam_step)(totals, choices, self.width):
            ids = self.live[parent].ids
            if piece == self.end_id:
                self.finished.append(Hypothesis(ids, total))
            else:
                growing.append(Hypothesis([*ids, piece], total, False, parent))
        self.finished.sort(key=lambda hypothesis: -hypothesis.score)
        self.live = [hypothesis for hypothesis in growing if self.could_win(hypothesis)]
        if margin := self.margin:
            self.live = [hypothesis for hypothesis in self.live if not self.is_hopeless(hypothesis, margin)]
        if not self.live and not self.finished:  # none has ended within max_length
            self.finished = growing[:1] or [Hypothesis([], -math.inf, ended=False)]

    def could_win(self, hypothesis: Hypothesis) -> bool:
        """Its log probability can only fall, so its best possible score is that divided by `max_length`."""
        to_beat = self.finished[self.n_best - 1].score if len(self.finished) >= self.n_best else -math.inf
        best_possible = hypothesis.log_probability / self.max_length
        return len(hypothesis.ids) < self.max_length and best_possible > to_beat

    def is_hopeless(self, hypothesis: Hypothesis, margin: float) -> bool:
        """Whether it is far behind (Freitag and Al-Onaizan, 2017), or ends as a likelier one does.

        Far behind means that the leader is width ** margin times as likely.
        Two hypotheses that end alike tend to go on alike, so the second stays second (Zhang et al., 2018).
        """
        ids, total = hypothesis.ids, hypothesis.log_probability
        ahead = [rival for rival in self.live if rival.log_probability > total]
        leaders = [rival.log_probability for rival in ahead]
        leaders += [best.score * len(ids) for best in self.finished[:1]]  # as if it were of the same length
        far_behind = max(leaders, default=total) - total > margin * math.log(self.width)
        return far_behind or any(rival.ids[-2:] == ids[-2:] for rival in ahead)


def beam_search(
    model: Transformer,
    sources: Sequence[Sequence[int]],
    beams: Sequence[Beam],
    probe: Probe = NO_PROBE,
    ban: Ban | None = None,
) -> list[list[Hypothesis]]:
    """The best translations of each source, best first. `beams` has a new Beam for each source."""
    for beam in beams:
        beam.own_step = code_of(model).definitions.get("beam_step")
    # Sentences of like length are searched together, so that little is padding.
    order = sorted(range(len(sources)), key=lambda i: -len(sources[i]))
    sources, sorted_beams = [sources[i] for i in order], [beams[i] for i in order]
    cached = probe.cached and fast.enabled("cache") and is_shipped(model)
    with torch.inference_mode():
        for active, logits in (cached_next_logits if cached else next_logits)(
            model, sources, sorted_beams, probe
        ):
            hypotheses = [hypothesis for beam in active for hypothesis in beam.live]
            choices = iter(likeliest_pieces(model, logits, hypotheses, active[0].width, ban))
            for beam in active:
                beam.step([next(choices) for _ in beam.live])
    return [beam.finished[: beam.n_best] for beam in beams]


def next_logits(
    model: Transformer, sources: Sequence[Sequence[int]], beams: Sequence[Beam], probe: Probe
) -> Iterator[tuple[list[Beam], Tensor]]:
    """For each step, the beams that go on, and logits (hypotheses, vocabulary) for all their live hypotheses.

    The caller steps those beams before it asks again. The encoder runs once, and the decoder at every step.
    """
    for first in range(0, len(sources), BATCH):
        source = pad(sources[first : first + BATCH], model.config.pad_id, model.embedding.device)
        batch = beams[first : first + BATCH]
        # A `forward` of someone else's may do more than encode and decode, so it is called whole at each step.
        memory = model.encode(source, probe) if forward_is_ours(model) else None
        # For each live hypothesis, `rows` has the row of its sentence in `source`.
        while rows := [row for row, beam in enumerate(batch) for _ in beam.live]:
            so_far = [[model.config.start_id, *hypothesis.ids] for beam in batch for hypothesis in beam.live]
            target = torch.tensor(so_far, device=source.device)
            if memory is None:
                logits = model(source[rows], target, probe)[:, -1]
            else:
                logits = model.logits(model.decode(target, memory[rows], source[rows], probe)[:, -1], probe)
            yield [beam for beam in batch if beam.live], logits


def likeliest_pieces(
    model: Transformer, logits: Tensor, hypotheses: Sequence[Hypothesis], count: int, ban: Ban | None
) -> list[Choices]:
    """The `count` best choices for each hypothesis, from its row of `logits`."""
    config = model.config
    logits[:, config.pad_id] = logits[:, config.start_id] = -math.inf  # these two are never written
    log_probabilities = torch.log_softmax(logits, dim=-1, out=logits)
    for row, hypothesis in enumerate(hypotheses):
        if not hypothesis.ids:  # a translation is never empty
            log_probabilities[row, config.end_id] = -math.inf
        if ban:
            log_probabilities[row, ban(hypothesis.ids)] = -math.inf
    topk = blockwise_topk if fast.enabled("top") else torch.topk
    values, pieces = topk(log_probabilities, min(count, logits.shape[1]))
    rows = (zip(*row, strict=True) for row in zip(pieces.tolist(), values.tolist(), strict=True))
    return [[(piece, value) for piece, value in row if value > -math.inf] for row in rows]


def pad(rows: Sequence[Sequence[int]], pad_id: int, device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[pad_id] * (width - len(row))] for row in rows], device=device)
