"""The training loop: update, validate, keep the best weights, save."""

import math
import re
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

import torch

from translator import fast
from translator.code import code_of, is_shipped
from translator.corpus import Pair
from translator.decoding.engine import GREEDY, Engine
from translator.decoding.review import calibrate
from translator.decoding.search import Hypothesis
from translator.devices import DrawingFrom
from translator.evaluation import bleu_metric
from translator.fast.training import InBf16, bf16_pays, pool_dropout
from translator.store.checkpoint import Weights
from translator.store.log import Loss, Validation
from translator.store.metadata import Metadata
from translator.training import Note, Progress, Report
from translator.training.batches import Batcher
from translator.training.data import TrainingData
from translator.training.distributed import Ranks
from translator.training.guidance import guided
from translator.training.hyperparameters import learning_rate_schedule
from translator.training.optimizer import Optimizer
from translator.training.rehearsal import Criterion
from translator.training.state import TrainingState
from translator.training.step import train_step, translation_loss

VALIDATE_EVERY = 0.05  # of the run
VALIDATE_STEPS = 100  # but at least this many steps apart
VALIDATE_PIECES = 15  # and this many times its own pieces, so that it takes about a tenth of the time at most
# After this share of the run, the falling learning rate nearly always helps, so only the end is validated.
LAST_VALIDATION = 0.8
PATIENCE = 4  # validations in which neither loss nor BLEU improves, before the run ends early
COOL_DOWN = 0.05  # of the run. Even an early end lets the learning rate fall to 0, which often helps.
ENOUGH_TO_CHOOSE = 20  # validation pairs; a score on fewer is noise
BLOWN_UP = 3  # A run that ends with this many times the loss of an untrained model has diverged.
# A loss above this ends the run at once. So does a negative one, which only rounding can give.
HOPELESS = 1e4
SAVE_SECONDS = 10.0
SAVE_GAP = 50  # times as long as a save takes, so that a large model spends only 2% of its run on saving
SNAPSHOTS = (0, 0.02, 0.05, 0.1, 0.25, 0.5)  # shares of the run, for `inspect --history`
SNAPSHOT_PARAMETERS = 12e6


class Trainer:
    def __init__(
        self, state: TrainingState, data: TrainingData, criterion: Criterion, ranks: Ranks, report: Report
    ) -> None:
        self.state, self.log, self.data, self.ranks, self.report = state, state.log, data, ranks, report
        self.criterion = criterion
        self.settings, self.seed = state.hyperparameters, state.options.seed or 0
        self.model = state.checkpoint.transformer.to(ranks.device)
        config, shipped = self.model.config, is_shipped(self.model)
        self.batcher = Batcher(data.examples, self.model, self.seed)

        bf16_allowed = shipped and fast.enabled("bf16") and not state.options.fp32
        bf16 = bf16_allowed and bf16_pays(ranks.device, config.d_model)
        dtype = torch.bfloat16 if bf16 else torch.float32
        self.generator = torch.Generator(ranks.device)
        pooled = shipped and config.dropout and fast.enabled("dropout") and ranks.device.type == "cpu"
        if pooled:
            pool_dropout(self.model, config.dropout, dtype, self.generator)
        # DrawingFrom slows every operation a little, so it is left out where the model can't need it.
        self.may_draw = not shipped or (config.dropout > 0 and not pooled)
        self.local_model = InBf16(self.model) if bf16 else self.model
        self.shared_model = ranks.share(self.local_model)

        self.optimizer = Optimizer(self.model, self.settings, dtype)
        self.optimizer.steps = self.log.step
        self.optimizer.state = {key: value.to(ranks.device) for key, value in state.optimizer_state.items()}
        state.optimizer_state = self.optimizer.state
        self.keeps_best = len(data.valid) >= ENOUGH_TO_CHOOSE or bool(state.options.init)
        self.validation_seconds = 0.0
        self.sample_translation, self.sample_due = "", 0.0

    def train(self, started: float, stopping: Callable[[], bool], save: Callable[[], None]) -> bool:
        """Train until the budget is spent, or return False once `stopping`. `started` is on the monotonic clock.

        Raises FloatingPointError if the run diverges.
        """
        log, settings = self.log, self.settings
        if self.state.options.init and not log.validations:
            self.validate(0)
            self.report(Note(f"Validation BLEU before fine-tuning: {log.validations[0].bleu:.1f}."))
        if settings.seconds and log.allowance is None:
            # The budget includes start-up, and the seconds that the last validation and save will need.
            reserve = 2.5 + 1.5 * self.validation_seconds + self.state.checkpoint.metadata.parameters / 30e6
            left = max(settings.seconds - (time.monotonic() - started) - reserve, settings.seconds / 4)
            [log.allowance] = self.ranks.largest(left)
        begun = time.monotonic()
        origin, save_at, report_at = begun - log.seconds, begun + SAVE_SECONDS, begun
        pieces, loss, first_loss = 0, 0.0, 0.0
        while True:
            now = time.monotonic()
            log.seconds, stop, save_due, diverged = self.ranks.largest(
                now - origin, stopping(), now >= save_at, not 0 <= loss < HOPELESS
            )
            if diverged:
                raise FloatingPointError
            done = max(log.step / settings.steps, log.seconds / (log.allowance or math.inf))
            end = 1 if log.stalled_at is None else min(1, log.stalled_at + COOL_DOWN)
            if done >= end and log.step:
                guessing = math.log(len(self.model.output_table))  # the loss of an even guess at every piece
                if self.ranks.largest(loss)[0] > BLOWN_UP * max(first_loss, guessing):
                    raise FloatingPointError
                self.validate(done)
                return True
            if stop:
                return False
            if save_due:
                self.ranks.lead(save)
                save_at = time.monotonic() + max(SAVE_SECONDS, SAVE_GAP * (time.monotonic() - now))
            self.take_snapshot(done)
            if self.validation_due(done):
                self.validate(done)

            latest, count = self.update(done)
            if 0 <= latest < math.inf:
                peak = settings.muon_learning_rate or settings.adam_learning_rate
                rate = peak * self.optimizer.learning_rate_factor
                log.note_loss(Loss(log.step, round(time.monotonic() - origin, 3), latest, rate))
            if pieces:
                loss = 0.9 * loss + 0.1 * latest
            else:  # This was the first update since the run began or was resumed.
                loss, first_loss = latest, self.ranks.largest(latest)[0]
            pieces += count

            if self.ranks.rank == 0 and (now := time.monotonic()) >= report_at:
                report_at = now + 0.25
                left = (log.allowance or math.inf) * end - log.seconds
                left = max(0, min(left, (now - origin) * (settings.steps * end / log.step - 1)))
                bleu = log.validations[-1].bleu if log.validations else None
                self.report(
                    Progress(done / end, left, log.step, loss, pieces / (now - begun), bleu, self.sample())
                )

    def fall_back(self, first_weights: Weights) -> None:
        """After a divergence, go back to the best validated weights, or else to those that the run began with."""
        self.log.diverged_at = self.log.step
        self.state.best_weights = self.state.best_weights or first_weights
        self.model.load_state_dict(self.state.best_weights)
        for step, weights in list(self.state.snapshots.items()):
            if not all(weight.isfinite().all() for weight in weights.values()):
                del self.state.snapshots[step]

    def update(self, done: float) -> tuple[float, int]:
        """Draw a batch and take one step, when the share `done` of the run is over. Returns its loss and size."""
        log, settings, ranks = self.log, self.settings, self.ranks
        log.step += 1
        # A large batch is split into parts, to save memory and to share it out among the ranks (processes).
        part_count, parts = ranks.count * math.ceil(settings.accumulate / ranks.count), []
        for _ in range(part_count):
            parts.append(self.batcher.draw(log.pairs_drawn, settings.batch // part_count or 1))
            log.pairs_drawn += len(parts[-1])
        batches = [batch for part in parts[ranks.rank :: ranks.count] for batch in self.batcher.batches(part)]
        pieces = sum(int(self.data.examples.lengths[part, 1].sum()) for part in parts)

        self.optimizer.learning_rate_factor = learning_rate_schedule(settings, log.step, min(done, 1))
        if log.stalled_at is not None:
            self.optimizer.learning_rate_factor *= min(1, (log.stalled_at + COOL_DOWN - done) / COOL_DOWN)
        # Dropout depends on the step alone, so a resumed run needs no saved random state.
        self.generator.manual_seed(hash((self.seed, log.step, ranks.rank)) % 2**32)
        if self.data.guides and (head := self.state.checkpoint.metadata.guided):
            batches = [guided(batch, head) for batch in batches]
        self.model.train()
        # The ranks' gradients are averaged, so each rank divides by the mean of their numbers of pieces.
        smoothing, mean_pieces = settings.label_smoothing, pieces / ranks.count
        with (
            code_of(self.model).explaining(),
            DrawingFrom(self.generator) if self.may_draw else nullcontext(),
        ):
            in_turn = ranks.in_turn(self.shared_model, batches)
            return train_step(self.shared_model, self.optimizer, in_turn, smoothing, mean_pieces), pieces

    def validation_due(self, done: float) -> bool:
        log = self.log
        last = log.validations[-1] if log.validations else Validation(0, 0, 0, 0, 0)
        # Validation gets at most 4% of a budget in minutes. A budget in steps must not depend on the clock.
        affordable = not log.allowance or log.seconds - last.seconds >= 25 * self.validation_seconds
        pieces = valid.lengths[:, 1].sum() if (valid := self.data.valid_examples) else 0
        steps = max(VALIDATE_STEPS, VALIDATE_PIECES * pieces / self.settings.batch)
        due = last.done + VALIDATE_EVERY <= done < LAST_VALIDATION and log.step - last.step >= steps
        return due and affordable

    def validate(self, done: float) -> None:
        """Score the held-out pairs, keep the weights if they are the best so far, and notice a stall."""
        state, log, criterion = self.state, self.log, self.criterion
        if not self.data.valid:
            return
        loss, bleu, calibrated, self.validation_seconds = self.ranks.lead(self.score_validation_pairs)
        if not 0 <= loss < HOPELESS:
            raise FloatingPointError
        general_bleu, seconds = self.ranks.lead(self.score_general_text)
        self.validation_seconds += seconds
        log.validations.append(Validation(log.step, done, log.seconds, loss, bleu, general_bleu))
        merits = [criterion.merit(one, log.validations[0]) for one in log.validations]
        if merits[-1] == max(merits) or not self.keeps_best:
            state.best_weights = self.copy_weights()
            # A model that rehearses is still a general one, so it keeps the limits for warnings that it began with.
            metadata = state.checkpoint.metadata if criterion.share else calibrated
            score = bleu if criterion.held_out else None
            state.checkpoint.metadata = replace(metadata, score=score, steps=log.step)
        if self.keeps_best and log.stalled_at is None and done < LAST_VALIDATION and stalled(log.validations):
            log.stalled_at = done
            self.report(Note("Validation has stopped improving, so the run will end early."))

    @torch.no_grad()
    def score_validation_pairs(self) -> tuple[float, float, Metadata, float]:
        """The loss, greedy BLEU, metadata with these weights' limits for warnings, and the seconds it took."""
        examples, begun = self.data.valid_examples, time.monotonic()
        assert examples
        self.model.eval()
        batcher, pairs = Batcher(examples, self.model), range(len(examples))
        batches = (
            batch for first in pairs[::64] for batch in batcher.batches(list(pairs[first : first + 64]))
        )
        total = sum(
            translation_loss(self.local_model, b, self.settings.label_smoothing).item() for b in batches
        )
        if not math.isfinite(loss := total / int(examples.lengths[:, 1].sum())):
            return loss, 0, self.state.checkpoint.metadata, 0
        best, bleu, exact = self.translate(self.data.valid)
        return loss, bleu, calibrate(self.state.checkpoint, best, exact), time.monotonic() - begun

    def score_general_text(self) -> tuple[float | None, float]:
        """In fine-tuning, greedy BLEU on what the parent knew, and the seconds it took."""
        general, begun = self.criterion.general, time.monotonic()
        return self.translate(general)[1] if general else None, time.monotonic() - begun

    def translate(self, pairs: Sequence[Pair]) -> tuple[list[Hypothesis], float, float]:
        """Greedy translations of the sources, their BLEU, and the share of them that are exact."""
        engine = Engine(self.state.checkpoint_at(self.log.step))
        sources, references = zip(*pairs, strict=True)
        best = [found[0] for found in engine.search(sources, GREEDY)]
        texts = [engine.text(one) for one in best]
        exact = sum(text == reference for text, reference in zip(texts, references, strict=True)) / len(texts)
        metric = bleu_metric(self.state.checkpoint.metadata.target(None))
        metric.effective_order = True  # A list of single words would otherwise always score 0.
        return best, metric.corpus_score(texts, [references]).score, exact

    def copy_weights(self) -> Weights:
        return {name: weight.to("cpu", copy=True) for name, weight in self.model.state_dict().items()}

    def take_snapshot(self, done: float) -> None:
        snapshots = self.state.snapshots
        small = self.state.checkpoint.metadata.parameters <= SNAPSHOT_PARAMETERS
        if small and sum(done >= share for share in SNAPSHOTS) > len(snapshots):
            snapshots[self.log.step] = {
                name: w.to("cpu", torch.half) for name, w in self.model.state_dict().items()
            }

    def sample(self) -> tuple[str, str]:
        """A sentence and its translation, which is renewed seldom enough to cost 1% of the time at most."""
        if (now := time.monotonic()) >= self.sample_due:
            self.model.eval()
            engine = Engine(self.state.checkpoint)
            text = engine.text(engine.search([self.data.sample], GREEDY)[0][0])
            # Early in a run, the model writes bytes that spell no visible character.
            self.sample_translation = re.sub("[\ufffd\x00-\x1f\x7f-\x9f]+", "…", text)
            self.sample_due = now + max(2, 100 * (time.monotonic() - now))
        return self.data.sample, self.sample_translation


def stalled(validations: Sequence[Validation]) -> bool:
    earlier, recent = validations[:-PATIENCE], validations[-PATIENCE:]
    return (
        bool(earlier)
        and min(one.loss for one in recent) >= min(one.loss for one in earlier)
        and max(one.bleu for one in recent) <= max(one.bleu for one in earlier)
    )
