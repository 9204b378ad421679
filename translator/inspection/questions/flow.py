"""One piece's vector on its way up the encoder or the decoder of figure 1."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal, cast

import numpy as np
import torch
import torch.nn.functional as F

from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.questions.next import Prediction, predict
from translator.inspection.trace import Array

NEAREST = 6
STEPS = ("input", "output", "sum", "result")  # what a probe can read of Add & Norm

SublayerKind = Literal["self_attention", "cross_attention", "feed_forward", "mixer"]


@dataclass(frozen=True)
class Neighbour:
    piece: str
    similarity: float  # the cosine of the angle between the two embeddings


@dataclass(frozen=True)
class Sublayer:
    """A sublayer with its Add & Norm. Each vector is (d_model,)."""

    layer: int
    kind: SublayerKind  # a mixer is an RNN or a CNN
    before: Array  # x
    input: Array  # what the sublayer reads: x, normalised if the model normalises first
    hidden: Array | None  # (d_ff,) inside a feed-forward
    output: Array  # what the sublayer adds
    sum: Array  # x + output
    result: Array  # the next x: that sum, normalised if the model normalises afterwards
    change: float  # the length of the output, over the length of x


@dataclass(frozen=True)
class Flow(Answer):
    stack: Literal["encoder", "decoder"]
    word: str
    pieces: list[str]  # of that word
    piece: str  # the one whose vector this is; to write a word, the decoder reads the piece before it
    id: int
    place: int  # its position, from 0
    embedding: Array  # (d_model,)
    nearest: list[Neighbour]
    position: Array | None  # (d_model,); None if the model adds no vector for it
    input: Array  # (d_model,) of the first layer
    sublayers: list[Sublayer]  # from the bottom up
    output: Array  # (d_model,) of the whole stack
    guesses: list[Prediction]  # if the decoder stopped after each layer; the last is its real softmax


def answer(focus: Focus) -> Flow:
    stack, place, trace = focus.stack, focus.place, focus.trace
    names = [f"{stack}.{name}" for name in ("embedding", "position", "input", "output")]
    names += [f"{stack}.*.{step}" for step in (*STEPS, "feed_forward.hidden")]
    vectors = {name.removeprefix(f"{stack}."): value[place] for name, value in focus.record(*names).items()}

    sublayers, x = [], vectors["input"]
    # The activations were recorded in the order in which the model computed them.
    for name in [name.removesuffix(".sum") for name in vectors if name.endswith(".sum")]:
        layer, kind = name.split(".")
        steps = {step: vectors[f"{name}.{step}"] for step in STEPS}
        change = float(np.linalg.norm(steps["output"]) / (np.linalg.norm(x) or 1))
        hidden = vectors.get(f"{name}.hidden")
        sublayers.append(
            Sublayer(int(layer), cast(SublayerKind, kind), x, hidden=hidden, change=change, **steps)
        )
        x = steps["result"]

    word, side = focus.queries[focus.word], focus.side
    pieces = trace.written if focus.kind == "cross" else side.pieces
    layers = range(1, focus.config.decoder_layers + 1) if stack == "decoder" else ()
    return Flow(
        stack=stack,
        word=word.text,
        pieces=[pieces[at] for at in word.positions],
        piece=side.pieces[place],
        id=side.ids[place],
        place=place,
        embedding=vectors["embedding"],
        nearest=_nearest(focus, side.ids[place]),
        position=vectors["position"] if focus.adds_positions else None,
        input=vectors["input"],
        sublayers=sublayers,
        output=vectors["output"],
        guesses=[_guess(focus, vectors[f"{layer}.output"]) for layer in layers],
    )


@torch.inference_mode()
def _nearest(focus: Focus, piece: int) -> list[Neighbour]:
    """The pieces whose embeddings point most nearly the same way. Raw bytes and markers are left out."""
    model, tokenizer, encoder = focus.model, focus.engine.checkpoint.tokenizer, focus.stack == "encoder"
    vocabulary = tokenizer.source if encoder else tokenizer.target
    table = (model.embedding if encoder else model.target_table)[: len(vocabulary)]
    cosines = table @ F.normalize(table[piece], dim=0) / table.norm(dim=1).clamp(min=1e-12)
    left_out = {piece, focus.config.pad_id, focus.config.start_id, focus.config.end_id}
    order = [i for i in cosines.argsort(descending=True).tolist() if i not in left_out]
    whole = (i for i in order if vocabulary.spells([i]))
    return [Neighbour(vocabulary.name(i), cosines[i].item()) for i in islice(whole, NEAREST)]


@torch.inference_mode()
def _guess(focus: Focus, vector: Array) -> Prediction:
    """Send a layer's output straight to the output layer. This is known as the logit lens."""
    x = torch.tensor(vector).to(focus.model.embedding)
    return predict(focus, focus.place, focus.model.logits(focus.model.decoder.norm(x)))
