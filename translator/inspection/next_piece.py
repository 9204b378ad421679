"""The softmax at each step of a translation: what else the model might have written, and the loss."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from translator.inspection.focus import Focus
from translator.inspection.trace import target_piece

CANDIDATES = 8


@dataclass(frozen=True)
class Candidate:
    piece: str
    id: int
    probability: float


@dataclass(frozen=True)
class Prediction(Candidate):
    """One softmax over the vocabulary, and what it gives to the piece that the translation has there."""

    loss: float  # −ln probability: the cross-entropy
    rank: int  # 1 if no piece is likelier
    candidates: list[Candidate]  # the likeliest pieces, best first

    @property
    def rest(self) -> float:
        """The probability of all the pieces that are neither candidates nor the written one."""
        named = {one.id: one.probability for one in (self, *self.candidates)}
        return max(0.0, 1 - sum(named.values()))


@dataclass(frozen=True)
class NextPieces:
    steps: list[Prediction]  # for each piece of the translation, and for its end

    @property
    def loss(self) -> float:
        """The mean loss of a piece."""
        return sum(step.loss for step in self.steps) / len(self.steps)


@torch.inference_mode()
def next_pieces(focus: Focus) -> NextPieces:
    model, trace = focus.engine.checkpoint.transformer, focus.trace
    source, target = (
        torch.tensor([side.ids], device=model.embedding.device) for side in (trace.source, trace.target)
    )
    logits = model(source, target, focus.probe)[0]
    return NextPieces([predict(focus, place, row) for place, row in enumerate(logits)])


def predict(focus: Focus, place: int, logits: Tensor) -> Prediction:
    """From the logits (vocabulary,) that the decoder gave on reading its input at `place`."""
    checkpoint = focus.engine.checkpoint
    written = [*focus.trace.target.ids[1:], focus.config.end_id][place]
    log_probabilities = logits.double().log_softmax(dim=-1)
    values, ids = log_probabilities.topk(min(CANDIDATES, len(logits)))
    own = log_probabilities[written].item()
    return Prediction(
        piece=target_piece(checkpoint, written),
        id=written,
        probability=math.exp(own),
        loss=abs(own),
        rank=1 + int((log_probabilities > own).sum()),
        candidates=[
            Candidate(target_piece(checkpoint, piece), piece, math.exp(value))
            for piece, value in zip(ids.tolist(), values.tolist(), strict=True)
        ],
    )
