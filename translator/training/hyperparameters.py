"""One rule that picks a run's hyperparameters from its corpus and its budget. docs/training.md explains it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from translator.corpus import Pair
from translator.fast.training import bf16_pays
from translator.model.config import SIZES, Config
from translator.store.metadata import Metadata
from translator.training.architecture import architecture_fields, layer_weights
from translator.training.options import TrainOptions

PART = 4096  # pieces in one forward pass at most; a larger batch is accumulated
MAX_PASSES = 120  # more passes over a corpus teach nothing new
MIN_STEPS = 300
SHORT_RUN = 1.95  # minutes
LONG_RUN = 1.5e6  # target pieces

Speed = Callable[[int], float]  # a model's width to its `flops`


@dataclass(frozen=True)
class Hyperparameters:
    size: str
    merges: int  # pieces in each vocabulary besides single characters
    batch: int  # target pieces in one update
    adam_learning_rate: float
    muon_learning_rate: float = 0.0  # 0: Adam trains the matrices too
    embedding_learning_rate: float | None = None  # None: the same as Adam's for the other weights
    warmup: int = 30
    dropout: float = 0.0
    weight_decay: float = 0.0
    embedding_weight_decay: float | None = None  # None: the same as for the other matrices
    label_smoothing: float = 0.1
    paper_schedule: bool = False
    rotary: bool = False  # whether positions are rotary, unless the user chooses
    accumulate: int = 1  # forward passes in one update
    seconds: float | None = None  # the budget, unless it is in steps
    steps: int = 0  # the budget, or under a time budget the most that is worth taking


def flops(device: torch.device, fp32: bool, ranks: int, width: int) -> float:
    """A guess at the arithmetic that training does in a second. Timing it would make runs of one seed differ."""
    if device.type != "cpu":
        return ranks * (5e12 if device.type == "cuda" else 5e11)
    per_thread = min(150e9, 3.4e6 * width**2) if bf16_pays(device, width) and not fp32 else 30e9
    return per_thread * (ranks * torch.get_num_threads()) ** 0.8


def count_pieces(pairs: Sequence[Pair]) -> float:
    """About how many pieces the target side has, known before the tokenizer is: one for four bytes."""
    return sum(len(target.encode()) / 4 + 1 for _, target in pairs)


def vocabulary_size(pieces: float) -> int:
    """For this much text. A piece that a run seldom meets only slows the output layer."""
    return int(min(6000, max(500, 5 * math.sqrt(pieces))))


def choose(
    options: TrainOptions, pairs: Sequence[Pair], speed: Speed, init: Metadata | None, rehearsed: float = 0
) -> Hyperparameters:
    """`rehearsed` is the share of each batch that does not come from `pairs`; see rehearsal.py."""
    pieces = count_pieces(pairs) / (1 - rehearsed)
    words = {word for source, _ in pairs[:: 1 + len(pairs) // 50_000] for word in source.lower().split()}
    # A corpus with few different words has little to teach, so it gets a small model and a short run.
    simple = len(words) < 3000
    by_size = SHORT_RUN if pieces < 450_000 else min(10, pieces // 150_000 * 1.5)
    minutes = options.minutes or (1.4 if simple and not init else by_size)
    merges = vocabulary_size(pieces)

    def affords(fields: dict[str, Any]) -> float:
        """How many target pieces the budget trains a model of that shape on."""
        if options.steps:
            return options.steps * (options.batch or 1024)
        config = Config(merges, **fields)
        work = 60 * minutes * speed(config.d_model)
        return work / (6 * (layer_weights(config) + merges * config.d_model))

    # The largest size that still gets enough training. A short default run has one size on every machine,
    # so that a class which follows the tour all see the same layers.
    short = not (options.minutes or options.steps) and minutes <= SHORT_RUN
    large = not short and affords(SIZES["base"]) >= 3.5e6
    size = options.size or ("tiny" if simple else "base" if large else "small")
    trained = min(affords(architecture_fields(options, size)), MAX_PASSES * pieces)
    width = options.width or SIZES[size]["d_model"]
    batch = min(256 * max(2, round(math.sqrt(trained) / 320)), 12 * width)
    read = options.steps * (options.batch or batch) if options.steps else trained
    merges, passes = vocabulary_size(min(pieces, 2 * read)), trained / pieces
    # The more often a pair comes round, the more the model must be kept from learning it by heart.
    dropout = 0.0 if passes < 5 else 0.1 if passes < 30 else 0.2 if passes < 60 else 0.3
    # A run of few steps needs a high learning rate, and a narrow model can bear a higher one.
    steps = trained / batch
    muon = min(0.04, 1.6 / math.sqrt(width) / steps**0.25)
    adam = 0.4 * muon
    # At these learning rates the embeddings would soon grow so long that the positions added to them got lost.
    decay = min(0.7, max(0.1, 6 / (adam * steps)))
    settings = Hyperparameters(
        size, merges, batch, adam, muon, dropout=dropout, weight_decay=0.1, embedding_weight_decay=decay
    )
    # Rotary positions translate better. Short runs, and experiments in --steps, keep the paper's sinusoids.
    settings = replace(settings, rotary=trained >= LONG_RUN and not options.steps)
    if init:
        learning_rate = {"t5": 5e-4, "marian": 1e-4}.get(
            init.pretrained or "", 1e-3 if init.size != "paper" else 1e-4
        )
        # The parent knows more than a short run can rehearse, and smaller steps disturb less of that.
        learning_rate *= 1 - rehearsed * (1 / 3 if init.pretrained else 0.6)
        settings = Hyperparameters(init.size, 0, 512, learning_rate, warmup=15)
    elif size == "paper":
        learning_rate = (512 * 4000) ** -0.5  # the peak of the paper's equation 3
        settings = Hyperparameters(
            size, merges, 25_000, learning_rate, warmup=4000, dropout=0.1, paper_schedule=True
        )

    batch = options.batch or min(settings.batch, math.ceil(pieces))
    enough = max(MIN_STEPS, round(MAX_PASSES * pieces / batch))
    return replace(
        overridden(settings, options, width),
        batch=batch,
        accumulate=options.accumulate or math.ceil(batch / PART),
        seconds=None if options.steps else 60 * minutes,
        steps=options.steps or (100_000 if size == "paper" else enough),
    )


def overridden(settings: Hyperparameters, options: TrainOptions, width: int) -> Hyperparameters:
    """The rule's choice, changed by --optimizer, --lr and --dropout."""
    adam, muon, embedding = settings.adam_learning_rate, settings.muon_learning_rate, None
    if options.optimizer == "adam" and muon:
        # Adam moves every number of a matrix by about the rate, and Muon by the rate / √width. The embeddings
        # keep their high rate, since each row is seldom updated. Adam's averages need a longer warm-up.
        adam, muon, embedding = min(adam, 0.023 / math.sqrt(width)), 0.0, adam
        settings = replace(settings, warmup=60)
    elif options.optimizer == "muon" and not muon:
        muon = 4 * adam
    if options.lr:  # It is the rate of the layers' matrices, and the other rates keep in proportion.
        factor = options.lr / (muon or adam)
        adam, muon = (factor * adam, options.lr) if muon else (options.lr, 0.0)
        embedding = embedding and factor * embedding
    dropout = settings.dropout if options.dropout is None else options.dropout
    settings = replace(settings, adam_learning_rate=adam, muon_learning_rate=muon)
    return replace(settings, embedding_learning_rate=embedding, dropout=dropout)


def learning_rate_schedule(settings: Hyperparameters, step: int, progress: float) -> float:
    """The share of the peak learning rate for update number `step`, from 1, when `progress` of the run is over."""
    if settings.paper_schedule:
        return min(step / settings.warmup, math.sqrt(settings.warmup / step))  # equation 3
    return min(1, step / settings.warmup) * min(1, (1 - progress) / 0.8)
