"""One rule that picks a run's sizes and rates from its corpus and its budget. docs/training.md explains it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from translator.corpus import Pair
from translator.model.config import SIZES, Config
from translator.store.card import Card
from translator.training.settings import Settings

PART = 4096  # pieces in one forward pass at most; a larger batch is accumulated
MAX_PASSES = 120  # more passes over a corpus teach nothing new
MIN_STEPS = 300

Speed = Callable[[int], float]  # a model's width to its `flops`


@dataclass(frozen=True)
class Recipe:
    size: str
    merges: int  # pieces in each vocabulary besides single characters
    batch: int  # target pieces in one update
    adam_rate: float
    muon_rate: float = 0.0  # 0: Adam trains the matrices too
    warmup: int = 30
    dropout: float = 0.0
    weight_decay: float = 0.0
    smoothing: float = 0.1
    paper_schedule: bool = False
    accumulate: int = 1  # forward passes in one update
    seconds: float | None = None  # the budget, unless it is in steps
    steps: int = 0  # the budget, or under a time budget the most that is worth taking


def bf16_pays(device: torch.device, width: int) -> bool:
    """Without hardware for it, bf16 is far slower than fp32. On a CPU, narrow matrices gain nothing."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and width >= 128 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def flops(device: torch.device, fp32: bool, ranks: int, width: int) -> float:
    """About how much arithmetic training gets done in a second. Not timed, so that a seed means one run."""
    if device.type != "cpu":
        return ranks * (5e12 if device.type == "cuda" else 5e11)
    per_thread = min(150e9, 0.7e9 * width) if bf16_pays(device, width) and not fp32 else 30e9
    return per_thread * (ranks * torch.get_num_threads()) ** 0.8


def count_pieces(pairs: Sequence[Pair]) -> float:
    """About how many pieces the target side has, known before the tokenizer is: one for four bytes."""
    return sum(len(target.encode()) / 4 + 1 for _, target in pairs)


def choose(settings: Settings, pairs: Sequence[Pair], speed: Speed, init: Card | None) -> Recipe:
    pieces = count_pieces(pairs)
    words = {word for source, _ in pairs[:: 1 + len(pairs) // 50_000] for word in source.lower().split()}
    # Little to learn: a narrow language, or few pairs.
    simple = len(words) < 3000
    minutes = settings.minutes or (1.4 if simple and not init else min(10, max(2, round(pieces / 100_000))))
    merges = int(min(6000, max(500, 3 * math.sqrt(pieces))))

    def affords(size: str) -> float:
        """How many target pieces the budget trains that size on."""
        config = Config(merges, **SIZES[size])
        square, inner = 4 * config.d_model**2, 2 * config.d_model * config.d_ff
        weights = config.encoder_layers * (square + inner) + config.decoder_layers * (2 * square + inner)
        work = 60 * minutes * speed(config.d_model)
        return settings.steps * 2048 if settings.steps else work / (6 * (weights + merges * config.d_model))

    # The largest size that still gets enough training.
    size = settings.size or ("tiny" if simple else "base" if affords("base") >= 3.5e6 else "small")
    trained = min(affords(size), MAX_PASSES * pieces)
    width = SIZES[size]["d_model"]
    batch = min(256 * max(2, round(math.sqrt(trained) / 256)), 12 * width)
    passes = trained / pieces
    # The more often a pair comes round, the more the model must be kept from learning it by heart.
    dropout = 0.0 if passes < 8 else 0.1 if passes < 30 else 0.2 if passes < 60 else 0.3
    # Few steps must each be long ones, and a narrow model can take longer ones.
    rate = min(0.04, 1.6 / math.sqrt(width) / (trained / batch) ** 0.25)
    recipe = Recipe(size, merges, batch, 0.8 * rate, rate, dropout=dropout, weight_decay=0.1)
    if init:
        rate = {"t5": 5e-4, "marian": 1e-4}.get(init.pretrained or "", 1e-3 if init.size != "paper" else 1e-4)
        recipe = Recipe(init.size, 0, 512, rate, warmup=15)
    elif size == "paper":
        rate = (512 * 4000) ** -0.5  # the peak of the paper's equation 3
        recipe = Recipe(size, merges, 25_000, rate, warmup=4000, dropout=0.1, paper_schedule=True)

    batch = settings.batch or min(recipe.batch, math.ceil(pieces))
    enough = max(MIN_STEPS, round(MAX_PASSES * pieces / batch))
    return replace(
        recipe,
        batch=batch,
        accumulate=settings.accumulate or math.ceil(batch / PART),
        seconds=None if settings.steps else 60 * minutes,
        steps=settings.steps or (100_000 if size == "paper" else enough),
    )


def rate_factor(recipe: Recipe, step: int, progress: float) -> float:
    """The share of the peak rate for update number `step`, from 1, when `progress` of the run is over."""
    if recipe.paper_schedule:
        return min(step / recipe.warmup, math.sqrt(recipe.warmup / step))  # equation 3
    return min(1, step / recipe.warmup) * min(1, (1 - progress) / 0.8)
