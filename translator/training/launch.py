"""A run from start to end: plan it, train, save, and explain whatever stops it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from translator.code import OURS, Code
from translator.devices import choose_device
from translator.errors import TranslatorError
from translator.store import registry
from translator.training import Change, Note, Outcome, Report
from translator.training.distributed import join
from translator.training.options import EXPERIMENT_FLAGS, TrainOptions
from translator.training.planning import plan_run
from translator.training.reading import Lists
from translator.training.rehearsal import Criterion
from translator.training.state import TrainingState
from translator.training.trainer import Trainer

ECHO_SECONDS = 0.1  # `timeout` sends its signal twice in an instant, which counts as one request
_KEPT = "Whatever was saved before is whole."


def train(
    options: TrainOptions,
    name: str | None,
    resume: bool,
    overwrite: bool,
    device: str | None,
    report: Report,
    started: float,
    lists: Lists | None = None,
    code: Code = OURS,
) -> Outcome:
    """Train a model and store it. `started`, on the monotonic clock, is when the budget began."""
    # A resumed run may have become the default at a save on the way, and been killed before it could say so.
    default_before = [] if resume else registry.possible_defaults()[:1]
    with (
        join(choose_device(device)) as ranks,
        ExitStack() as locks,
        _explained(),
    ):
        plan = ranks.lead(
            lambda: plan_run(options, lists or {}, name, resume, overwrite, ranks, locks, report, code)
        )
        if isinstance(plan, Outcome):
            return plan
        path, workplace, state, data, criterion = plan
        with _stop_on_signal(report) as stopping:
            trainer = Trainer(state, data, criterion, ranks, report)
            # In an experiment a divergence is a result, which is stored unless it would replace a model.
            keeps_divergence = state.options.given(EXPERIMENT_FLAGS) and workplace == path
            first_weights = trainer.copy_weights() if keeps_divergence else {}
            try:
                finished = trainer.train(started, stopping, lambda: state.save(workplace, resumable=True))
            except FloatingPointError as error:
                if not keeps_divergence:
                    raise _diverged(state) from error
                trainer.fall_back(first_weights)
                finished = True
            ranks.lead(lambda: state.save(path if finished else workplace, resumable=not finished))
        if finished and ranks.rank == 0:
            registry.remove_unfinished(path)
        return Outcome(
            path,
            state.checkpoint.metadata,
            finished,
            replaced=finished or workplace == path,
            changes=_changes(state, criterion, len(data.valid)) if state.options.init else [],
            sample=data.sample,
            attention=trainer.model.config.encoder == "attention",
            heads=trainer.model.config.heads,
            diverged_at=state.log.diverged_at,
            curve=state.log.curve(),
            former_default=None if path in [one.path for one in default_before] else _displaced_by(path),
        )


def _changes(state: TrainingState, criterion: Criterion, count: int) -> list[Change]:
    """How the weights that are kept compare with the parent's. `count` of the new pairs were validated on."""
    validations, kept = state.log.validations, state.checkpoint.metadata.steps
    before, after = validations[0], next(one for one in reversed(validations) if one.step <= kept)
    own = "held out" if criterion.held_out else "trained on"
    changes = [Change(f"your pairs ({count:,}, {own})", before.bleu, after.bleu)]
    if criterion.general and before.general_bleu is not None and after.general_bleu is not None:
        general = "against its earlier translations" if criterion.by_parent else "held out"
        text = f"general text ({len(criterion.general):,}, {general})"
        changes.append(Change(text, before.general_bleu, after.general_bleu))
    return changes


def _displaced_by(path: Path) -> str | None:
    """The model that commands would use by default, if the one at `path` were not the latest."""
    stored = registry.possible_defaults()
    return stored[1].name if len(stored) > 1 and stored[0].path == path else None


@contextmanager
def _stop_on_signal(report: Report) -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and SIGTERM into a request that the loop honours between two steps.

    A second signal ends the run at once. The weights may then be half updated, so the last save stands.
    """
    asked: list[float] = []

    def ask(*_: object) -> None:
        asked.append(time.monotonic())
        if asked[-1] - asked[0] > ECHO_SECONDS:
            raise KeyboardInterrupt

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, ask) for number in signals}
    try:
        yield lambda: bool(asked)
    except KeyboardInterrupt:
        report(Note(f"Stopped at once, without a new save. {_KEPT}"))
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _diverged(state: TrainingState) -> TranslatorError:
    experiment = state.options.given(EXPERIMENT_FLAGS)
    advice = "a lower --lr, or a new --name to keep the curve" if experiment else "--fp32 or another --seed"
    return TranslatorError(
        f"The run diverged at step {state.log.step:,}: its loss blew up or became NaN. {_KEPT} "
        f"Train again with {advice}."
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FloatingPointError as error:
        raise TranslatorError(
            f"The weights became NaN, so training stopped. {_KEPT} Train again with --fp32 or another --seed."
        ) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
        raise TranslatorError(
            f"Training ran out of memory. {_KEPT} Close other programs and add --resume, "
            "or train again with a smaller --size or a larger --accumulate."
        ) from error


# What torch, its GPU allocators, C++ and oneDNN say.
_OUT_OF_MEMORY = (
    "can't allocate memory",
    "not enough memory",
    "out of memory",
    "bad_alloc",
    "could not create a primitive",
)
