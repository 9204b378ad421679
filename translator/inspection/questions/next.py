"""The softmax at each step of a translation: what else the model might have written, and the loss."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import target_piece

CANDIDATES = 8


@dataclass(frozen=True)
class Candidate:
    piece: str
    id: int
    probability: float
    logit: float  # its score before the softmax


@dataclass(frozen=True)
class Prediction(Candidate):
    """One softmax over the vocabulary, and what it gives to the piece that the translation has there."""

    loss: float  # −ln probability: the cross-entropy
    rank: int  # 1 if no piece is likelier
    candidates: list[Candidate]  # the likeliest pieces, best first
    rest: float  # the probability of all the pieces that are neither candidates nor the written one


@dataclass(frozen=True)
class NextPieces(Answer):
    steps: list[Prediction]  # for each piece of the translation, and for its end
    loss: float  # the mean of the steps'

    def for_json(self, focus: Focus) -> dict[str, Any]:
        return {"next": self.steps, "loss": self.loss}


def answer(focus: Focus) -> NextPieces:
    logits = torch.from_numpy(focus.record("logits")["logits"])
    steps = [predict(focus, place, row) for place, row in enumerate(logits)]
    return NextPieces(steps, sum(step.loss for step in steps) / len(steps))


def predict(focus: Focus, place: int, logits: Tensor) -> Prediction:
    """From the logits (vocabulary,) that the decoder gave on reading its input at `place`."""
    log_probabilities = logits.cpu().double().log_softmax(dim=-1)  # Apple's GPUs have no float64.

    def candidate(piece: int) -> Candidate:
        name = target_piece(focus.engine.checkpoint, piece)
        return Candidate(name, piece, log_probabilities[piece].exp().item(), logits[piece].item())

    written = candidate([*focus.trace.target.ids[1:], focus.config.end_id][place])
    likeliest = [candidate(piece) for piece in logits.topk(min(CANDIDATES, len(logits))).indices.tolist()]
    return Prediction(
        **vars(written),
        loss=abs(log_probabilities[written.id].item()),
        rank=1 + int((logits > logits[written.id]).sum()),
        candidates=likeliest,
        rest=max(0.0, 1 - math.fsum(one.probability for one in {written, *likeliest})),
    )
