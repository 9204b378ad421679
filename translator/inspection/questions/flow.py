"""One piece's vector on its way up the encoder or the decoder of figure 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, get_args

import numpy as np
import torch
import torch.nn.functional as F

from translator.decoding.ablation import layer_count
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.questions.next import Prediction, predict
from translator.inspection.trace import Array, Recorded

NEAREST = 6
STEPS = ("input", "output", "sum", "result")  # what a probe can read of Add & Norm

SublayerKind = Literal["self_attention", "cross_attention", "feed_forward", "mixer", "layer"]


@dataclass(frozen=True)
class Neighbour:
    piece: str
    similarity: float  # the cosine of the angle between the two embeddings


@dataclass(frozen=True)
class Sublayer:
    """A sublayer with its Add & Norm. Each vector is (d_model,), or None if a learner's code does not report it."""

    layer: int
    kind: SublayerKind  # a mixer is an RNN or a CNN; "layer" is what a learner's layer does besides
    before: Array  # x
    input: Array | None  # what the sublayer reads: x, normalised if the model normalises first
    hidden: Array | None  # (d_ff,) inside a feed-forward
    output: Array | None  # what the sublayer adds
    sum: Array | None  # x + output
    result: Array  # the next x: that sum, normalised if the model normalises afterwards
    change: float  # the length of the output, over the length of x
    verified: bool  # whether the vectors are related as above. If not, `change` is by result − x.


@dataclass(frozen=True)
class Flow(Answer):
    stack: Literal["encoder", "decoder"]
    word: str
    pieces: list[str]  # of that word
    piece: str  # the one whose vector this is; to write a word, the decoder reads the piece before it
    writes: str | None  # in the decoder, the piece that this step writes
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
    recorded = focus.record(*names, *(["logits"] if stack == "decoder" else []))
    vectors = Recorded({name: value[place] for name, value in recorded.items()})
    layers = range(1, layer_count(focus.config, focus.kind) + 1)
    inputs = [vectors[f"{stack}.input"], *(vectors[f"{stack}.{layer}.output"] for layer in layers)]
    guesses = []
    if stack == "decoder":
        guesses = [_guess(focus, vector) for vector in inputs[1:-1]]
        guesses.append(predict(focus, place, torch.from_numpy(vectors["logits"])))

    word, side = focus.queries[focus.word], focus.side
    return Flow(
        stack=stack,
        word=word.text,
        pieces=[focus.pieces[at] for at in word.positions],
        piece=side.pieces[place],
        writes=trace.written[place] if stack == "decoder" else None,
        id=side.ids[place],
        place=place,
        embedding=vectors[f"{stack}.embedding"],
        nearest=_nearest(focus, side.ids[place]),
        position=vectors[f"{stack}.position"] if focus.adds_positions else None,
        input=inputs[0],
        sublayers=[one for layer in layers for one in _sublayers(focus, vectors, layer, inputs[layer - 1])],
        output=vectors[f"{stack}.output"],
        guesses=guesses,
    )


def _sublayers(focus: Focus, vectors: Recorded, layer: int, x: Array) -> Iterator[Sublayer]:
    """Those of one layer, whose input is x, in the order in which the model computed them."""
    prefix, verified = f"{focus.stack}.{layer}.", focus.holds("residual", focus.stack, layer)

    def change(added: Array) -> float:
        return float(np.linalg.norm(added) / (np.linalg.norm(x) or 1))

    results = {f"{prefix}{kind}.result": kind for kind in get_args(SublayerKind)}
    kinds = [results[name] for name in vectors if name in results]
    for kind in kinds:
        read, hidden, output, total = (
            vectors.get(f"{prefix}{kind}.{s}") for s in ("input", "hidden", "output", "sum")
        )
        result = vectors[f"{prefix}{kind}.result"]
        size = change(vectors[f"{prefix}{kind}.output"] if verified else result - x)
        yield Sublayer(layer, kind, x, read, hidden, output, total, result, size, verified)
        x = result
    last = vectors[f"{prefix}output"]
    if not np.array_equal(x, last) or not kinds:
        yield Sublayer(layer, "layer", x, None, None, None, None, last, change(last - x), False)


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
