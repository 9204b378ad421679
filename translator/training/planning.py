"""Before a run's first step: which model it writes, whether it goes on from a save, and what it learns from."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from translator.code import Code
from translator.corpus import Corpus, Pair
from translator.decoding.engine import code_notice
from translator.decoding.review import warns_of_new_trigrams
from translator.errors import TranslatorError
from translator.model.config import Config
from translator.store import folder, registry
from translator.store.checkpoint import Checkpoint, read_checkpoint
from translator.store.hashes import TrainingHashes
from translator.store.loading import load
from translator.store.metadata import Metadata
from translator.store.provenance import other_code, with_code
from translator.text.languages import closest_language, language_name
from translator.training import Note, Outcome, Report, causality
from translator.training.architecture import architecture_fields
from translator.training.data import TrainingData, fingerprints, prepare_data
from translator.training.distributed import Ranks
from translator.training.hyperparameters import Speed, choose, flops
from translator.training.initialization import model_to_fine_tune, untrained_model
from translator.training.memory import check_fits
from translator.training.options import LISTED, START_ANEW, TrainOptions
from translator.training.reading import Lists, read_pairs
from translator.training.recall import (
    Heritage,
    Learnt,
    Translations,
    corpora_learnt,
    knows_languages,
    translate_starter,
    without,
)
from translator.training.rehearsal import Criterion, Rehearsal, mix, plan_rehearsal
from translator.training.state import TrainingState
from translator.training.trainer import ENOUGH_TO_CHOOSE


class Plan(NamedTuple):
    path: Path  # the model's folder
    workplace: Path  # the folder for saves on the way
    state: TrainingState
    data: TrainingData
    criterion: Criterion


def plan_run(
    options: TrainOptions,
    lists: Lists,
    name: str | None,
    resume: bool,
    overwrite: bool,
    ranks: Ranks,
    locks: ExitStack,
    report: Report,
    code: Code,
) -> Plan | Outcome:
    """What to train and where to save it; or the outcome at once, if nothing is left to do."""
    if resume and not name:
        name = next(iter(registry.unfinished()), None)
        if not name and options == TrainOptions():
            raise TranslatorError("There is no unfinished run to resume. To start one, leave out --resume.")
    path = locks.enter_context(registry.claim(name)) if name else None
    if path and registry.holds_model(path):
        if resume and (plan := _resume(options, lists, path, overwrite, report, code)):
            return plan
        if not overwrite:
            raise TranslatorError(
                f"There is a model named '{name}' already. Add --resume to continue it or --overwrite "
                "to replace it, or choose another --name."
            )
    elif resume and name and not options.corpus:
        raise TranslatorError(
            f"There is no run named '{name}' to resume. Unfinished runs: {', '.join(registry.unfinished()) or 'none'}. "
            "To start a new one, leave out --resume or add --corpus."
        )
    corpus, valid = read_pairs(options, lists, report)
    stem = f"{corpus.name}-{corpus.source_language}-{corpus.target_language}".removesuffix("-und")
    path = path or locks.enter_context(registry.claim(registry.as_name(stem), exact=overwrite))
    if registry.holds_model(path) and not options.corpus:
        _check_is_of_starter(path)
    if resume:
        report(Note("There is no unfinished run to resume, so this one starts afresh.", warning=True))
    state, data, rehearsal = _begin(options, corpus, valid, ranks, report, code)
    _announce(state, data, rehearsal, path.name, report)
    workplace = path / registry.UNFINISHED if registry.holds_model(path) else path
    return Plan(path, workplace, state, mix(data, rehearsal, state.checkpoint), rehearsal.criterion)


def _resume(
    options: TrainOptions, lists: Lists, path: Path, overwrite: bool, report: Report, code: Code
) -> Plan | Outcome | None:
    """Go on from the last save. None means that the run has finished, and that a new one is to replace it."""
    checkpoint, record = read_checkpoint(workplace := registry.run_folder(path), whole=True, code=code)
    finished, name = not record.tensors, path.name
    if finished and overwrite and options != TrainOptions():
        return None
    state = TrainingState.restore(checkpoint, record)
    state.options = options = options.continuing(state.options, state.chosen())
    corpus, valid = read_pairs(options, lists, report)
    _check_unchanged(fingerprints(corpus, valid), state.fingerprints)
    if finished:
        listed = LISTED in (*options.specs, options.valid)
        how = (
            f"give init={name!r}"
            if listed
            else f"run: translator train --init {name} {options.corpus_flags()}"
        )
        report(Note(f"{name} has finished training. To train it further, {how}"))
        return Outcome(path, checkpoint.metadata, trained=False)
    if other := other_code(name, checkpoint.metadata, code):
        raise TranslatorError(f"Can't resume with other code. {other}")
    rehearsal = Rehearsal(corpus, valid)
    if state.heritage.corpora:
        rehearsal, _ = plan_rehearsal(options, corpus, valid, checkpoint, state.heritage, None, report)
        _check_unchanged(rehearsal.fingerprint(), state.fingerprints)
    _announce_code(checkpoint, report)
    report(Note(f"Resuming {name} from step {state.log.step:,}."))
    data = prepare_data(rehearsal.own, rehearsal.valid, checkpoint, options.init, report)
    return Plan(path, workplace, state, mix(data, rehearsal, checkpoint), rehearsal.criterion)


def _check_is_of_starter(path: Path) -> None:
    """With no --corpus a run learns the starter, which must not take the place of a model of the user's pairs."""
    for place in (path, registry.run_folder(path)):
        metadata = folder.read_manifest(place)["metadata"]
        if not metadata.starter or metadata.corpus != "starter":  # It may be the starter and more.
            raise TranslatorError(
                f"'{path.name}' learnt the corpus {metadata.corpus}, and this run names none. To replace the "
                "model, add --corpus with your pairs, or --corpus starter. Or choose another --name."
            )


def _begin(
    options: TrainOptions, corpus: Corpus, valid: list[Pair], ranks: Ranks, report: Report, code: Code
) -> tuple[TrainingState, TrainingData, Rehearsal]:
    base = load(options.init, code) if options.init else None
    if base and base.metadata.code_edits and (other := other_code(base.name, base.metadata, code)):
        report(Note(other, warning=True))
    speed = partial(flops, ranks.device, bool(options.fp32), ranks.count)
    checksums, rehearsal, heritage = fingerprints(corpus, valid), Rehearsal(corpus, valid), Heritage()
    if base:
        corpus = _in_parents_languages(corpus, options, base.metadata)
    options = options.completed(corpus)
    if base and knows_languages(base, corpus):
        translate = partial(_translate_for_rehearsal, base, corpus, options, speed, ranks, report)
        heritage = Heritage(corpora_learnt(base))
        rehearsal, heritage = plan_rehearsal(options, corpus, valid, base, heritage, translate, report)
        checksums |= rehearsal.fingerprint()
    settings = choose(
        options, rehearsal.own.pairs, speed, base.metadata if base else None, rehearsal.criterion.share
    )
    if base:
        if not rehearsal.criterion.held_out:
            corpus = replace(corpus, pairs=corpus.pairs + without(corpus.pairs, rehearsal.own.pairs))
        model = model_to_fine_tune(base, corpus, settings, report)
        starter = model.metadata.starter or any(known.spec == "starter" for known in rehearsal.rehearsed)
        model.metadata = replace(model.metadata, starter=starter)
    else:
        config = Config(settings.merges, **architecture_fields(options, settings.size))
        check_fits(config, settings.batch // settings.accumulate // ranks.count, ranks.device)
        model = untrained_model(options, corpus, settings, report, code)
    model.hashes = TrainingHashes.of([source for source, _ in corpus.pairs], model.hashes)
    data = prepare_data(rehearsal.own, rehearsal.valid, model, options.init, report)
    if not base and warns_of_new_trigrams(model.metadata):
        model.hashes = replace(
            model.hashes, trigrams=data.examples.target_trigrams(model.transformer.config.end_id)
        )
    longest = max(model.metadata.longest, int(data.examples.lengths[:, 0].max()))
    model.metadata = with_code(replace(model.metadata, longest=longest), code)
    _announce_code(model, report)
    state = TrainingState(options, settings, checksums, model, heritage=heritage)
    state.parent_tokenizer = base.tokenizer if base else None
    return state, data, rehearsal


def _in_parents_languages(corpus: Corpus, options: TrainOptions, parent: Metadata) -> Corpus:
    """A language that neither the user nor the file names is the parent's, so that the parent is rehearsed."""
    source, target = corpus.source_language, corpus.target_language
    # A file that names no language is read as English into an unknown one.
    source_is_unnamed = not options.source and (source == "und" or (source, target) == ("en", "und"))
    if target == "und":
        target = parent.target(None)
    if source_is_unnamed and (target in parent.targets or closest_language(target, parent.targets)):
        source = parent.source_language
    return replace(corpus, source_language=source, target_language=target)


def _translate_for_rehearsal(
    parent: Checkpoint,
    corpus: Corpus,
    options: TrainOptions,
    speed: Speed,
    ranks: Ranks,
    report: Report,
    share: float,
) -> Translations:
    """Each translation is rehearsed about twice, so that making them takes a small part of the budget."""
    settings = choose(options, corpus.pairs, speed, parent.metadata, share)
    pieces = float(settings.steps * settings.batch)
    if settings.seconds:
        work = settings.seconds * speed(parent.transformer.config.d_model)
        pieces = min(pieces, work / (6 * parent.metadata.parameters))
    report(Note(f"Finding out how {parent.name} translates general text."))
    parent.transformer.to(ranks.device)
    translations = translate_starter(parent, corpus, share * pieces / 2)
    parent.transformer.cpu()  # Each rank moves its own copy to its own device.
    return translations


def _check_unchanged(now: dict[str, str], before: dict[str, str]) -> None:
    for flag in now:
        if now[flag] != before.get(flag):
            raise TranslatorError(
                f"Can't resume with a changed {flag}: its pairs are not those that the run began with. "
                f"Restore them to continue it. {START_ANEW}"
            )


def _announce(
    state: TrainingState, data: TrainingData, rehearsal: Rehearsal, name: str, report: Report
) -> None:
    metadata, settings, options = state.checkpoint.metadata, state.hyperparameters, state.options
    source, target = metadata.source_language, metadata.target(None)
    pair = f"{language_name(source)} to {language_name(target)}, " if target != "und" else ""
    validated = (
        f"validated on {len(data.valid):,}" if rehearsal.criterion.held_out else "too few to hold any out"
    )
    report(Note(f"Training {name}: {pair}{_count(data.examples.pair_count, 'pair')}, {validated}."))
    if rehearsal.criterion.share:
        what = " and ".join(
            Path(known.spec).name if known.spec else "its own translations" for known in rehearsal.rehearsed
        )
        text = f"So that the model keeps what it knew, {rehearsal.criterion.share:.0%} of each batch rehearses {what}"
        report(Note(f"{text} (see --no-rehearsal)."))
    elif options.init and not rehearsal.criterion.general and state.heritage.corpora[:1] == [Learnt(None)]:
        text = f"There is no general text that {options.init} can translate, so forgetting can't be prevented"
        report(Note(f"{text} or measured. Add some general pairs with another --corpus.", warning=True))
    budget = f"{settings.seconds / 60:g} min" if settings.seconds else _count(settings.steps, "step")
    chosen = "" if options.minutes or options.steps else " (chosen for this corpus; see --minutes)"
    report(Note(f"Size {metadata.size}, {metadata.parameters / 1e6:.1f}M parameters, for {budget}{chosen}."))
    if data.guides and metadata.guided:
        layer, head = metadata.guided
        report(Note(f'Head {head} of encoder layer {layer} is guided to what "it" means (see --no-guide).'))
    if target == "und":
        report(
            Note("The corpus does not name its target language. Add --to for the right BLEU.", warning=True)
        )
    if len(data.valid) < ENOUGH_TO_CHOOSE and not options.init:
        report(Note("So few pairs can be learnt by heart, but new sentences need thousands.", warning=True))


def _announce_code(checkpoint: Checkpoint, report: Report) -> None:
    if notice := code_notice(checkpoint):
        report(Note(notice, warning=True))
        if causality.sees_the_future(checkpoint.transformer, checkpoint.metadata.longest):
            report(Note(causality.WARNING, warning=True))


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
