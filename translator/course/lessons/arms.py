"""A lesson's models: built by `Config`, trained by `Trainer` and decoded by `Engine`, as any other model is."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from translator.code import Code
from translator.corpus import Pair
from translator.course.lessons.parts import Arm, Lesson, Pattern, Words
from translator.decoding.engine import GREEDY, Engine
from translator.errors import TranslatorError
from translator.model.config import SIZES, Config
from translator.model.probe import Probe
from translator.store import registry
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import LESSON, Metadata
from translator.store.provenance import with_code
from translator.text.tokenizer import Tokenizer, tidy
from translator.training.batches import Batch, Batcher
from translator.training.data import Examples, TrainingData, encode
from translator.training.distributed import Ranks
from translator.training.hyperparameters import Hyperparameters
from translator.training.initialization import random_transformer
from translator.training.options import TrainOptions
from translator.training.rehearsal import Criterion
from translator.training.state import TrainingState
from translator.training.step import translation_loss
from translator.training.trainer import Trainer

MODEL = SIZES["tiny"] | dict(encoder_layers=1, decoder_layers=1, d_model=32, heads=2, d_ff=64, dropout=0.0)
TRAINING_PAIRS, TEST_PAIRS = 20_000, 600
WATCHED_PAIRS, WATCHES = 100, 8  # the curve of accuracy is measured on so many pairs, so many times
WEIGHTS = {
    "encoder": "encoder.*.self_attention.weights",
    "decoder": "decoder.*.self_attention.weights",
    "cross": "decoder.*.cross_attention.weights",
}


@dataclass
class Task:
    """The data that all arms share."""

    train: list[Pair]
    test: list[Pair]  # No source of these is trained on. The examples come first.
    tokenizer: Tokenizer
    examples: Examples | None = None  # `train` as piece ids

    @classmethod
    def draw(cls, lesson: Lesson, seed: int) -> "Task":
        random = Random(seed)
        drawn = [lesson.pair(random) for _ in range(TEST_PAIRS + TRAINING_PAIRS)]
        pairs = [(tidy(source), tidy(target)) for source, target in [*lesson.examples, *drawn]]
        sources = list(dict.fromkeys(source for source, _ in pairs))
        if len(sources) < 50:
            raise TranslatorError(
                f"The lesson's `pair` gives only {len(sources)} different sentences. "
                "Let it give at least 50, so that some can be held out for the test."
            )
        held_out, targets = sources[: min(TEST_PAIRS, len(sources) // 5)], dict(reversed(pairs))
        # With merges to spare, every word becomes one piece.
        words = [sorted({word for pair in pairs for word in pair[side].split()}) for side in (0, 1)]
        tokenizer = Tokenizer.learn(words[0], words[1], merges=4000, fold=False)
        unseen = set(held_out)
        train = [pair for pair in pairs if pair[0] not in unseen]
        return cls(train, [(source, targets[source]) for source in held_out], tokenizer)


class TrainedArm:
    """What a lesson's `study` and `watch` get: one arm's model, and ways to measure it."""

    def __init__(self, lesson: Lesson, lesson_name: str, arm: Arm, task: Task, seed: int, code: Code) -> None:
        self.name, self.test, self.example = arm.name, task.test, task.test[0]
        self.history: dict[str, dict[int, float]] = defaultdict(dict)  # by measure, then by step
        self.seconds = 0.0
        self._lesson, self._task, self._translations = lesson, task, dict[str, str]()
        # It makes this arm anew, with the weights that it began with.
        self.untrained = lambda: TrainedArm(lesson, lesson_name, arm, task, seed, code)
        self.probe = Probe(tuple(arm.hooks.items()), cached=not arm.hooks)

        fields: dict[str, Any] = {**MODEL, **lesson.model, **arm.changes}
        try:
            sizes = dict(vocab_size=len(task.tokenizer.source), target_vocab_size=len(task.tokenizer.target))
            config = Config(**{**fields, **sizes})
        except (TypeError, ValueError) as error:
            raise TranslatorError(
                f"Can't build the arm {arm.name}: {error} Mend the lesson's file."
            ) from error
        self.model = random_transformer(config, seed, code)
        self.parameters = sum(weight.numel() for weight in self.model.parameters())
        metadata = Metadata("en", {"und": []}, LESSON + lesson_name, size="tiny", parameters=self.parameters)
        self.checkpoint = Checkpoint(arm.name, self.model, task.tokenizer, with_code(metadata, code))
        self.learning_rate = rate = arm.learning_rate
        # With no label smoothing, a model that makes no mistake has a loss of 0.
        settings = Hyperparameters(
            "tiny", 0, lesson.batch, 0.4 * rate, rate, weight_decay=0.1, label_smoothing=0, steps=lesson.steps
        )
        options = TrainOptions(steps=lesson.steps, seed=seed, fp32=True)
        self._state = TrainingState(options, settings, {}, self.checkpoint)
        self.log = self._state.log

    def train(self, progress: Callable[[str, int], None]) -> None:
        """`progress` gets the name and the step. There is no validation, so no arm ends early."""
        task, begun = self._task, time.monotonic()
        task.examples = task.examples or encode(task.train, self.checkpoint, {})
        data = TrainingData(task.examples, [], None, self.example[0], guides=False)
        trainer = Trainer(self._state, data, Criterion(), Ranks(torch.device("cpu")), lambda event: None)
        trainer.batcher = _ProbedBatcher(task.examples, self, trainer.seed)
        watched = {round(self._lesson.steps * i / WATCHES) for i in range(WATCHES + 1)}

        def between_steps() -> bool:
            self._translations.clear()
            if self.log.step in watched:
                self._watch()
            progress(self.name, self.log.step)
            return False  # The trainer asks this function whether to stop.

        first_weights = trainer.copy_weights()
        try:
            trainer.train(begun, between_steps, save=lambda: None)
        except FloatingPointError:
            trainer.fall_back(first_weights)
            self._translations.clear()
        self.model.eval()
        self.seconds = time.monotonic() - begun

    def _watch(self) -> None:
        self.model.eval()
        last = self.log.step == self._lesson.steps
        measures = {"accuracy": self.accuracy(self.test if last else self.test[:WATCHED_PAIRS])}
        for key, value in {**measures, **(self._lesson.watch(self) if self._lesson.watch else {})}.items():
            self.history[key][self.log.step] = float(value)

    @property
    def loss(self) -> float:
        """The mean training loss over the last tenth of the steps. It is infinite if the run diverged."""
        late = [one.loss for one in self.log.losses if one.step > 0.9 * self.log.step]
        return fmean(late) if late and self.log.diverged_at is None else math.inf

    def translate(self, sources: Sequence[str]) -> list[str]:
        """Greedily, with no second try."""
        if new := [source for source in dict.fromkeys(sources) if source not in self._translations]:
            engine = Engine(self.checkpoint)
            engine.lend_model()  # The weights are still changing, so a faster copy of them would not pay.
            found = engine.search(new, replace(GREEDY, probe=self.probe))
            self._translations.update(zip(new, (engine.text(best) for best, *_ in found), strict=True))
        return [self._translations[source] for source in sources]

    def accuracy(self, pairs: Sequence[Pair] | None = None) -> float:
        """The share of `pairs`, by default the test pairs, that it translates exactly."""
        sources, targets = zip(*(self.test if pairs is None else pairs), strict=True)
        return fmean(made == target for made, target in zip(self.translate(sources), targets, strict=True))

    def _batch(self, pairs: Sequence[Pair]) -> Batch:
        examples = encode(pairs, self.checkpoint, {})
        return Batcher(examples, self.model).padded(range(len(examples)))

    @torch.no_grad()
    def weights(self, pairs: Sequence[Pair], kind: str) -> dict[str, Tensor]:
        """Each head's weights (pairs, queries, keys), by names such as "cross:1.2", as it reads `pairs`.

        `kind` is "encoder", "decoder" or "cross".
        """
        layers, _ = self._read(pairs, kind)
        return {
            f"{kind}:{layer}.{head}": weights
            for layer, heads in enumerate(layers, start=1)
            for head, weights in enumerate(heads.unbind(dim=1), start=1)
        }

    def weights_and_gradient(self, pairs: Sequence[Pair], head: str) -> tuple[Tensor, Tensor]:
        """One head's weights (pairs, queries, keys), and the gradient of the loss with respect to each."""
        kind, _, numbers = head.partition(":")
        layer, index = (int(number) - 1 for number in numbers.split("."))
        layers, loss = self._read(pairs, kind)
        [gradient] = torch.autograd.grad(loss, layers[layer])
        return layers[layer][:, index].detach(), gradient[:, index]

    def _read(self, pairs: Sequence[Pair], kind: str) -> tuple[list[Tensor], Tensor]:
        """Each layer's weights (pairs, heads, queries, keys) of one kind, and the summed loss."""
        layers: list[Tensor] = []

        def keep(name: str, weights: Tensor) -> Tensor:
            layers.append(weights.clone())  # The model goes on with the copy, so the loss depends on it.
            return layers[-1]

        batch = self._batch(pairs)._replace(probe=self.probe.with_hook(WEIGHTS[kind], keep))
        return layers, translation_loss(self.model, batch, label_smoothing=0)

    def pattern(
        self, head: str, remark: Words = "", query: int | None = None, pair: Pair | None = None
    ) -> Pattern:
        """What a head such as "cross:1.2" does on `pair`, or else the example. `query` picks one row."""
        pairs = [pair or self.example]
        kind, batch, tokenizer = head.partition(":")[0], self._batch(pairs), self._task.tokenizer
        source = [*(tokenizer.source.name(i).lstrip("▁") for i in batch.source[0, :-1].tolist()), "<end>"]
        target = ["<start>", *(tokenizer.target.name(i).lstrip("▁") for i in batch.target[0, 1:].tolist())]
        queries, keys = source if kind == "encoder" else target, target if kind == "decoder" else source
        rows = range(len(queries)) if query is None else [query]
        weights = self.weights(pairs, kind)[head][0, rows].tolist()
        return Pattern(self.name, head, [queries[row] for row in rows], keys, weights, remark)

    def keep(self) -> str:
        """Store the model under a name that is free, and return that name."""
        metadata = self.checkpoint.metadata
        longest = max(len(source.split()) for source, _ in self._task.train) + 1
        self.checkpoint.metadata = replace(metadata, longest=max(metadata.longest, longest))
        with registry.claim(registry.as_name(f"{metadata.corpus}-{self.name}"), exact=False) as path:
            self._state.save(path, resumable=False)
        return path.name


class _ProbedBatcher(Batcher):
    """One pair in each row, so that a hook which changes a mask can't let one pair see another."""

    def __init__(self, examples: Examples, arm: TrainedArm, seed: int) -> None:
        super().__init__(examples, arm.model, seed)
        self.probe = arm.probe

    def batches(self, pairs: Sequence[int]) -> list[Batch]:
        return [self.padded(pairs)._replace(probe=self.probe)]
