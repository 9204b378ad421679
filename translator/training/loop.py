"""The training loop: update, validate, keep the best, save."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

import torch

from translator.decoding.engine import Engine
from translator.decoding.scoring import bleu_metric
from translator.training.batches import Packer, Place, Plan
from translator.training.job import Job
from translator.training.learner import Learner, count_targets
from translator.training.progress import Note, Progress, Report
from translator.training.ranks import Ranks
from translator.training.recipe import rate_factor

CHECK_EVERY = 0.05  # of the run
CHECK_STEPS = 100  # but no more often than this
LAST_CHECK = 0.8  # of the run, but for the one at its end: there the falling rate still brings gains
PATIENCE = 4  # validations in which neither loss nor BLEU improves
COOL_DOWN = 0.05  # of the run: after a stall, the rate still falls to 0, which often gives the best weights
ENOUGH_TO_CHOOSE = 20  # validation pairs; a score on fewer is noise
SAVE_SECONDS = 10.0
SAVE_GAP = 50  # times as long as a save takes, so that a large model spends 2% of its run on them
SNAPSHOTS = (0, 0.02, 0.05, 0.1, 0.25, 0.5)  # shares of the run, for `inspect --history`
SNAPSHOT_PARAMETERS = 12e6


class Loop:
    def __init__(self, job: Job, dtype: torch.dtype, ranks: Ranks, report: Report) -> None:
        self.job, self.state, self.ranks, self.report = job, job.state, ranks, report
        self.model = job.bundle.transformer.to(ranks.device)
        self.learner = Learner(self.model, job.recipe, job.bundle.card.guided, dtype, ranks)
        for key, value in job.optimizer_state.items():
            self.learner.optimizer.state[key].copy_(value)
        job.optimizer_state = self.learner.optimizer.state
        self.parts = ranks.count * math.ceil(job.recipe.accumulate / ranks.count)
        self.packer = Packer(
            job.examples, job.recipe.batch // self.parts or 1, job.settings.seed or 0, job.state.place
        )
        self.choosing = len(job.valid) >= ENOUGH_TO_CHOOSE or bool(job.settings.init)
        self.check_seconds = 0.0
        self.translation, self.translate_at = "", 0.0

    def run(self, started: float, stopping: Callable[[], bool], save: Callable[[], None]) -> bool:
        """Train until the budget is spent, or return False once `stopping`. `started` is on the monotonic clock."""
        job, state, recipe = self.job, self.state, self.job.recipe
        if job.settings.init and not state.checks:
            self.check(0)
            self.report(Note(f"Validation BLEU before fine-tuning: {state.checks[0][4]:.1f}."))
        if recipe.seconds and state.allowance is None:
            # Start-up counts, and so do the last validation and save.
            reserve = 2.5 + 1.5 * self.check_seconds + job.bundle.card.parameters / 30e6
            left = max(recipe.seconds - (time.monotonic() - started) - reserve, recipe.seconds / 4)
            [state.allowance] = self.ranks.largest(left)
        begun = time.monotonic()
        origin, save_at, report_at = begun - state.seconds, begun + SAVE_SECONDS, begun
        pieces, loss = 0, 0.0
        while True:
            now = time.monotonic()
            state.seconds, stop, save_due, broken = self.ranks.largest(
                now - origin, stopping(), now >= save_at, not math.isfinite(loss)
            )
            if broken:
                raise FloatingPointError
            done = max(state.step / recipe.steps, state.seconds / (state.allowance or math.inf))
            end = 1 if state.stalled_at is None else min(1, state.stalled_at + COOL_DOWN)
            if done >= end and state.step:
                self.check(done)
                return True
            if stop:
                return False
            if save_due:
                self.ranks.lead(save)
                save_at = time.monotonic() + max(SAVE_SECONDS, SAVE_GAP * (time.monotonic() - now))
            self.snapshot(done)
            if self.check_due(done):
                self.check(done)

            state.step += 1
            plans = [self.packer.next() for _ in range(self.parts)]
            # Dropout depends on the step alone, so a resumed run needs no saved random state.
            torch.manual_seed(hash((job.settings.seed or 0, state.step, self.ranks.rank)) % 2**32)
            gradients, latest = self.learner.gradients(plans, job.examples)
            factor = rate_factor(recipe, state.step, min(done, 1))
            if state.stalled_at is not None:
                factor *= min(1, (state.stalled_at + COOL_DOWN - done) / COOL_DOWN)
            self.learner.update(gradients, state.step, factor)
            loss = 0.9 * loss + 0.1 * latest if pieces else latest
            pieces += count_targets(plans, job.examples)

            if self.ranks.rank == 0 and (now := time.monotonic()) >= report_at:
                report_at = now + 0.25
                left = (state.allowance or math.inf) * end - state.seconds
                left = max(0, min(left, (now - origin) * (recipe.steps * end / state.step - 1)))
                score = state.checks[-1][4] if state.checks else None
                self.report(
                    Progress(done / end, left, state.step, loss, pieces / (now - begun), score, self.sample())
                )

    def check_due(self, done: float) -> bool:
        state = self.state
        step, share, seconds, *_ = state.checks[-1] if state.checks else (0, 0, 0)
        # Against the clock, validation gets at most 4% of it. A budget in steps must not depend on the clock.
        affordable = not state.allowance or state.seconds - seconds >= 25 * self.check_seconds
        return share + CHECK_EVERY <= done < LAST_CHECK and state.step - step >= CHECK_STEPS and affordable

    def check(self, done: float) -> None:
        """Validate, and keep the weights if they are the best so far."""
        job, state, card = self.job, self.state, self.job.bundle.card
        if not job.valid:
            return
        loss, bleu, unsure_below, self.check_seconds = self.ranks.lead(self.validate)
        if not math.isfinite(loss):
            raise FloatingPointError
        state.checks.append((state.step, done, state.seconds, loss, bleu))
        if card.score is None or bleu >= card.score or not self.choosing:
            job.best = {name: weight.to("cpu", copy=True) for name, weight in self.model.state_dict().items()}
            job.bundle.card = replace(card, score=bleu, steps=state.step, unsure_below=unsure_below)
        earlier, recent = state.checks[:-PATIENCE], state.checks[-PATIENCE:]
        if self.choosing and earlier and state.stalled_at is None and done < LAST_CHECK:
            lower = min(check[3] for check in recent) < min(check[3] for check in earlier)
            higher = max(check[4] for check in recent) > max(check[4] for check in earlier)
            if not (lower or higher):
                state.stalled_at = done
                self.report(Note("Validation has stopped improving, so the run will end early."))

    def validate(self) -> tuple[float, float, float, float]:
        """The loss, greedy BLEU, a confidence that few translations fall below, and the seconds it took."""
        job, begun = self.job, time.monotonic()
        assert job.valid_examples
        packer = Packer(job.valid_examples, self.packer.rows * self.packer.widths[1], 0, Place())
        waiting = list(range(len(job.valid)))
        plans: list[Plan] = []
        while waiting:
            plan, waiting = packer.pack(waiting)
            plans.append(plan)
        loss = self.learner.loss(plans, job.valid_examples)
        if not math.isfinite(loss):
            return loss, 0, 0, 0
        engine = Engine(job.bundle)
        sources, references = zip(*job.valid, strict=True)
        best = [found[0] for found in engine.search(sources, beam=1, retry=False)]
        metric = bleu_metric(job.bundle.card.target(None))
        bleu = metric.corpus_score([engine.text(one) for one in best], [references]).score
        low = statistics.quantiles([one.confidence for one in best * 2], n=50)[0]
        return loss, bleu, min(0.75, max(0.3, low)), time.monotonic() - begun

    def snapshot(self, done: float) -> None:
        history = self.job.history
        if self.job.bundle.card.parameters <= SNAPSHOT_PARAMETERS and sum(done >= s for s in SNAPSHOTS) > len(
            history
        ):
            history[self.state.step] = {
                name: w.to("cpu", torch.half) for name, w in self.model.state_dict().items()
            }

    def sample(self) -> tuple[str, str]:
        if (now := time.monotonic()) >= self.translate_at:
            engine = Engine(self.job.bundle)
            self.translation = engine.text(engine.search([self.job.sample], beam=1, retry=False)[0][0])
            self.translate_at = now + max(2, 100 * (time.monotonic() - now))
        return self.job.sample, self.translation
