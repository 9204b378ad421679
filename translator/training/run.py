"""A run from start to end: which model it writes, whether it goes on from a save, and how it stops."""

import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from translator.corpus.languages import language_name
from translator.decoding.devices import choose_device
from translator.errors import TranslatorError
from translator.store import bundle, folder, shelf
from translator.store.card import Card
from translator.training.job import Job
from translator.training.loop import ENOUGH_TO_CHOOSE, Loop
from translator.training.prepare import check_unchanged, new_job, read_pairs, resumed_job
from translator.training.progress import Note, Report, count
from translator.training.ranks import Ranks, join
from translator.training.recipe import bf16_pays, flops
from translator.training.settings import Settings


@dataclass(frozen=True)
class Outcome:
    path: Path
    card: Card
    finished: bool = True
    replaced: bool = True  # false while an interrupted --overwrite leaves the old model in use
    score_before: float | None = None  # of the model that was fine-tuned
    sample: str = ""
    attention: bool = True  # whether its encoder has any
    trained: bool = True  # false if --resume found nothing left to do


def train(
    settings: Settings,
    name: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    report: Report = lambda event: None,
    started: float | None = None,
) -> Outcome:
    """Train a model and store it. `started`, on the monotonic clock, is when the budget began."""
    started = started or time.monotonic()
    with join(choose_device(device)) as ranks, ExitStack() as locks, _explained():
        path, workplace, job = ranks.lead(
            lambda: _open(settings, name, resume, overwrite, ranks, locks, report)
        )
        if job is None:
            return Outcome(path, Card(**folder.read_manifest(path)["card"]), trained=False)
        bf16 = bf16_pays(ranks.device, job.bundle.transformer.config.d_model) and not job.settings.fp32
        with _stop_on_signal() as stopping:
            loop = Loop(job, torch.bfloat16 if bf16 else torch.float32, ranks, report)
            finished = loop.run(started, stopping, lambda: job.save(workplace, resumable=True))
            ranks.lead(lambda: job.save(path if finished else workplace, resumable=not finished))
        if finished and ranks.rank == 0:
            shutil.rmtree(path / shelf.UNFINISHED, ignore_errors=True)
        before = job.state.checks[0][4] if job.settings.init else None
        replaced, attention = (
            finished or workplace == path,
            job.bundle.transformer.config.encoder == "attention",
        )
        return Outcome(path, job.bundle.card, finished, replaced, before, job.sample, attention)


def _open(
    settings: Settings,
    name: str | None,
    resume: bool,
    overwrite: bool,
    ranks: Ranks,
    locks: ExitStack,
    report: Report,
) -> tuple[Path, Path, Job | None]:
    """The model's folder, the folder for saves on the way, and the job, which is None if nothing is left to do."""
    if resume and not name:
        name = shelf.last_unfinished()
    path = locks.enter_context(shelf.claim(name)) if name else None
    if path and shelf.holds_model(path):
        if resume:
            model, extras = bundle.read(workplace := shelf.run_folder(path), whole=True)
            # With no setting to start afresh from, a user's model would be replaced by the starter.
            if extras.state or not overwrite or settings == Settings():
                settings = settings.continuing(extras.run["settings"])
                corpus, valid = read_pairs(settings, report)
                check_unchanged(corpus, valid, extras)
                if extras.state:
                    job = resumed_job(settings, corpus, valid, model, extras, report)
                    report(Note(f"Resuming {name} from step {job.state.step:,}."))
                    return path, workplace, job
                report(Note(f"{name} has finished training. To train it further, use --init {name}."))
                return path, path, None
        elif not overwrite:
            raise TranslatorError(
                f"There is a model named '{name}' already. Add --resume to continue it or --overwrite "
                "to replace it, or choose another --name."
            )
    if resume:
        report(Note("Nothing is saved to resume from, so this run starts afresh."))
    corpus, valid = read_pairs(settings, report)
    stem = f"{corpus.name}-{corpus.source_language}-{corpus.target_language}".removesuffix("-und")
    path = path or locks.enter_context(shelf.claim(shelf.as_name(stem), exact=overwrite))
    speed = partial(flops, ranks.device, bool(settings.fp32), ranks.count)
    job = new_job(settings, corpus, valid, speed, report)
    _announce(job, path.name, report)
    return path, path / shelf.UNFINISHED if shelf.holds_model(path) else path, job


def _announce(job: Job, name: str, report: Report) -> None:
    card, recipe, settings = job.bundle.card, job.recipe, job.settings
    target = card.target(None)
    pair = f"{language_name(card.source_language)} to {language_name(target)}, " if target != "und" else ""
    report(
        Note(f"Training {name}: {pair}{count(len(job.examples), 'pair')}, validated on {len(job.valid):,}.")
    )
    budget = f"{recipe.seconds / 60:g} min" if recipe.seconds else count(recipe.steps, "step")
    chosen = "" if settings.minutes or settings.steps else " (chosen for this corpus; see --minutes)"
    report(Note(f"Size {card.size}, {card.parameters / 1e6:.1f}M parameters, for {budget}{chosen}."))
    if job.examples.links and card.guided:
        layer, head = card.guided
        report(Note(f'Head {head} of encoder layer {layer} is guided to what "it" means (see --no-guide).'))
    if target == "und":
        report(
            Note("The corpus does not name its target language. Add --to for the right BLEU.", warning=True)
        )
    if len(job.valid) < ENOUGH_TO_CHOOSE and not settings.init:
        report(Note("So few pairs can be learnt by heart, but new sentences need thousands.", warning=True))


@contextmanager
def _stop_on_signal() -> Iterator[Callable[[], bool]]:
    """Turn Ctrl-C and SIGTERM into a request that the loop honours between two steps."""
    asked = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    try:
        yield asked.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _explained() -> Iterator[None]:
    kept = "Whatever was saved before is whole."
    try:
        yield
    except FloatingPointError as error:
        raise TranslatorError(
            f"The loss became NaN, so training stopped. {kept} Train again with --fp32 or another --seed."
        ) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
        raise TranslatorError(
            f"Training ran out of memory. {kept} Close other programs and add --resume, "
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
