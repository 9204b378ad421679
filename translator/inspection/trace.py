"""One pass of a model over a sentence and its translation. Every view is drawn from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from translator.decoding.ablation import Head, Kind, block_name, layer_count
from translator.decoding.engine import Engine, Search
from translator.decoding.search import Beam, beam_search
from translator.errors import TranslatorError, UsageError
from translator.inspection.words import END, START, TASK, Word, group, spell
from translator.model.config import Config
from translator.model.probe import Probe
from translator.model.transformer import Transformer
from translator.store.checkpoint import Checkpoint
from translator.text.tokenizer import Piece, tidy

MAX_PIECES = 256
KINDS: tuple[Kind, ...] = ("encoder", "decoder", "cross")
Array = NDArray[np.float64]


class NotReported(TranslatorError):
    """A learner's code may leave out the probe calls that a view depends on."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"This code does not report {name}, so it can't be shown or switched off. Hand the probe on as "
            "the part that it replaces does: see docs/modify.md. --next and --search work with any code."
        )


class Recorded(dict[str, Array]):
    """Activations by name."""

    def __missing__(self, name: str) -> Array:
        raise NotReported(name)


class Side(NamedTuple):
    """What the encoder or the decoder reads."""

    text: str
    ids: list[int]
    words: list[Word]
    pieces: list[str]  # a name for each id


@dataclass(frozen=True)
class Trace:
    source: Side
    target: Side
    weights: dict[tuple[Kind, int], Array]  # by kind and layer: (h, Q, K), by piece
    log_probability: float  # of the translation and its end
    # The two sides hold what the model reads and writes. These are the texts as a user types and gets them.
    sentence: str
    translation: str
    warnings: tuple[str, ...] = ()

    @property
    def written(self) -> list[str]:
        """The piece that the decoder writes at each position, which is the one after the piece that it reads."""
        return [*self.target.pieces[1:], END]

    def keys(self, kind: Kind) -> list[Word]:
        return (self.target if kind == "decoder" else self.source).words

    def queries(self, kind: Kind) -> list[Word]:
        if kind != "cross":
            return self.keys(kind)
        # A row of cross-attention is named for what the decoder writes there: the piece after its input.
        count, words = len(self.target.ids), self.target.words[1:]
        earlier = [one._replace(positions=range(one.positions[0] - 1, one.positions[-1])) for one in words]
        return [*earlier, Word(END, range(count - 1, count))]

    def maps(self, kind: Kind) -> dict[Head, Array]:
        """Each head's weights by word: (queries, keys)."""
        return {
            Head(kind, layer, head): weights
            for (of_kind, layer), heads in self.weights.items()
            if of_kind == kind
            for head, weights in enumerate(pool(heads, self.queries(kind), self.keys(kind)), 1)
        }


def pool(weights: Array, queries: list[Word], keys: list[Word]) -> Array:
    """Pieces to words: a column is the sum of its pieces' columns, and a row the mean of their rows."""
    columns = np.add.reduceat(weights, [key.positions[0] for key in keys], axis=-1)
    return np.stack([columns[..., query.positions, :].mean(axis=-2) for query in queries], axis=-2)


def translate(
    engine: Engine,
    sentence: str,
    search: Search,
    by_piece: bool,
    target: str | None = None,
    begin: Sequence[int] | None = None,
) -> Trace:
    """Trace the model's translation of `sentence`, its best that starts with `begin`, or a given `target`."""
    checkpoint, probe = engine.checkpoint, search.probe
    source = source_side(checkpoint, tidy(sentence), search.to, by_piece)
    if target is not None:
        target = tidy(target)
        pieces = _within_limits(checkpoint.tokenizer.target_pieces(target, source.text), "translation")
        written = _target(checkpoint, target, pieces, by_piece)
    elif begin:
        ids = continue_from(checkpoint.transformer, source, begin, probe)
        written = target_side(checkpoint, source, ids, by_piece)
    else:
        written = target_side(checkpoint, source, engine.search([source.text], search)[0][0].ids, by_piece)
    return trace(checkpoint.transformer, source, written, probe)


def source_side(checkpoint: Checkpoint, sentence: str, to: str | None, by_piece: bool) -> Side:
    tokenizer = checkpoint.tokenizer
    prefix = checkpoint.metadata.targets[checkpoint.metadata.target(to)]
    pieces = _within_limits(tokenizer.source_pieces(sentence), "sentence")
    ids = [*prefix, *(piece.id for piece in pieces), checkpoint.transformer.config.end_id]
    words = [Word(TASK, range(len(prefix)))] if prefix else []
    words += [*group(sentence, pieces, len(prefix), by_piece), Word(END, range(len(ids) - 1, len(ids)))]
    names = [f"{TASK} {tokenizer.source.name(piece)}" for piece in prefix]
    names += [*(tokenizer.source.name(piece.id) for piece in pieces), END]
    return Side(sentence, ids, words, names)


def can_begin(model: Transformer, begin: Sequence[int]) -> bool:
    """Whether a translation can start with these pieces. Only the last may be the end."""
    config = model.config
    pieces = begin[:-1] if begin[-1] == config.end_id and len(begin) > 1 else begin
    markers = (config.pad_id, config.start_id, config.end_id)
    writable = (0 <= piece < len(model.output_table) and piece not in markers for piece in pieces)
    return len(begin) <= MAX_PIECES and all(writable)


def continue_from(model: Transformer, source: Side, begin: Sequence[int], probe: Probe) -> list[int]:
    """The best translation that starts with the pieces `begin`: what if the model had chosen those?"""
    config, everything = model.config, range(len(model.output_table))
    if not can_begin(model, begin):
        raise UsageError("No translation can begin with those pieces. Pick another one.")

    def ban(so_far: list[int]) -> list[int]:
        if len(so_far) >= len(begin):
            return []
        return [*everything[: begin[len(so_far)]], *everything[begin[len(so_far)] + 1 :]]

    beam = Beam(width=4, n_best=1, max_length=len(begin) + 2 * (len(source.ids) + 6), end_id=config.end_id)
    return beam_search(model, [source.ids], [beam], probe, ban)[0][0].ids


def target_side(checkpoint: Checkpoint, source: Side, ids: Sequence[int], by_piece: bool = False) -> Side:
    """The pieces that the model wrote for `source`, with their text and words."""
    return _target(checkpoint, *spell(checkpoint.tokenizer, ids, source.text), by_piece)


def target_piece(checkpoint: Checkpoint, piece: int) -> str:
    """The name of a piece that the decoder can write."""
    return END if piece == checkpoint.transformer.config.end_id else checkpoint.tokenizer.target.name(piece)


def _target(checkpoint: Checkpoint, text: str, pieces: list[Piece], by_piece: bool) -> Side:
    ids = [checkpoint.transformer.config.start_id, *(piece.id for piece in pieces)]
    words = [Word(START, range(1)), *group(text, pieces, 1, by_piece)]
    return Side(text, ids, words, [START, *(target_piece(checkpoint, piece) for piece in ids[1:])])


def attention_blocks(config: Config) -> list[tuple[Kind, int]]:
    return [(kind, layer) for kind in KINDS for layer in range(1, layer_count(config, kind) + 1)]


def trace(model: Transformer, source: Side, target: Side, probe: Probe) -> Trace:
    activations, log_probability = record(model, source, target, probe, "*.weights")
    names = {block: f"{block_name(*block)}.weights" for block in attention_blocks(model.config)}
    weights = {block: activations[name] for block, name in names.items() if name in activations}
    return Trace(source, target, weights, log_probability, source.text, " ".join(target.text.split()))


def forward(
    model: Transformer, source: list[int], target: list[int], probe: Probe, copies: int = 1
) -> Tensor:
    """The logits (copies, T, vocabulary) of a batch that repeats one sentence and its translation."""
    batches = (torch.tensor([ids] * copies, device=model.embedding.device) for ids in (source, target))
    return model(*batches, probe)


@torch.inference_mode()
def record(
    model: Transformer, source: Side, target: Side, probe: Probe, *names: str
) -> tuple[Recorded, float]:
    """The named activations of one pass under `probe`, with no batch axis, and the target's log probability."""
    activations = Recorded()

    def keep(name: str, value: Tensor) -> Tensor:
        activations[name] = value[0].cpu().double().numpy()
        return value

    for name in names:
        probe = probe.with_hook(name, keep)
    logits = forward(model, source.ids, target.ids, probe)[0]
    if "logits" in names:  # A learner's `forward` may change them after the probe has seen them.
        keep("logits", logits[None])
    written = torch.tensor([*target.ids[1:], model.config.end_id], device=logits.device)
    return activations, logits.log_softmax(dim=-1).gather(1, written[:, None]).sum().item()


def _within_limits(pieces: list[Piece], what: str) -> list[Piece]:
    if not pieces:
        raise TranslatorError(f"The model can read nothing in this {what}. Give one with words in it.")
    if len(pieces) > MAX_PIECES:
        raise TranslatorError(
            f"This {what} has {len(pieces):,} pieces, and inspect takes at most {MAX_PIECES}. "
            "Give a shorter one."
        )
    return pieces
