"""From settings to a job: read the corpus, hold pairs out, and make or reopen the model."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from translator.corpus import Corpus, Drop, Pair, has_split, hold_out, read_corpus, sentence_key
from translator.corpus.languages import language_code, language_name
from translator.corpus.starter import EXAMPLE
from translator.errors import TranslatorError, UsageError
from translator.model.config import SIZES, Config
from translator.model.transformer import Transformer
from translator.store import bundle
from translator.store.bundle import Bundle, Extras
from translator.store.card import Card
from translator.store.pretrained import t5_prefix
from translator.store.seen import Seen
from translator.tokenizer import Tokenizer
from translator.training.examples import MAX_PIECES, encode
from translator.training.job import Job
from translator.training.progress import Note, Report
from translator.training.recipe import Recipe, Speed, choose
from translator.training.settings import Settings

VALID_PAIRS = 500  # enough to choose weights by, and quick to translate
GUIDED_HEAD = 3


def read_pairs(settings: Settings, report: Report) -> tuple[Corpus, list[Pair]]:
    """The training corpus and the validation pairs, with no source sentence in both."""
    spec, encoding, columns = settings.corpus or "starter", settings.encoding, settings.columns

    def read(spec: str, source: str | None, target: str | None, valid: bool) -> Corpus:
        split = "valid" if valid else "train"
        corpus = read_corpus(spec, source, target, split=split, encoding=encoding, columns=columns)  # type: ignore[arg-type]
        for reason, drop in corpus.drops.items():
            report(Note(drop.describe(f"{spec}: {reason}")))
        return corpus

    corpus = read(spec, settings.source, settings.target, valid=False)
    if settings.valid or has_split(spec, "valid"):
        target = None if corpus.target_language == "und" else corpus.target_language
        valid = read(settings.valid or spec, corpus.source_language, target, valid=True).pairs
        keys = {sentence_key(source) for source, _ in valid}
        kept = [i for i, (source, _) in enumerate(corpus.pairs) if sentence_key(source) not in keys]
        if not kept:
            raise TranslatorError(
                "Every training sentence is in --valid too. Leave --valid out, or give other pairs."
            )
        if shared := len(corpus.pairs) - len(kept):
            report(Note(f"Left out {shared:,} training pairs whose source is in the validation set."))
    else:
        kept, held = hold_out(corpus.pairs, min(VALID_PAIRS, len(corpus.pairs) // 10), seed=0)
        valid = [corpus.pairs[i] for i in held]
    lines = [corpus.lines[i] for i in kept] if corpus.lines else []
    return replace(corpus, pairs=[corpus.pairs[i] for i in kept], lines=lines), valid


def new_job(settings: Settings, corpus: Corpus, valid: list[Pair], speed: Speed, report: Report) -> Job:
    torch.manual_seed(settings.seed or 0)
    base = bundle.load(settings.init) if settings.init else None
    recipe = choose(settings, corpus.pairs, speed, base.card if base else None)
    model = _adopt(base, corpus, recipe, report) if base else _fresh(settings, corpus, recipe)
    model.seen = Seen.of([source for source, _ in corpus.pairs], model.seen)
    # The pairs, not the way to them, make a run the same: what was chosen for the user counts as given.
    settled = replace(
        settings,
        corpus=_absolute(settings.corpus),
        valid=_absolute(settings.valid),
        source=settings.source or corpus.source_language,
        target=settings.target or (None if corpus.target_language == "und" else corpus.target_language),
        seed=settings.seed or 0,
    )
    return _job(settled, recipe, model, corpus, valid, report)


def check_unchanged(corpus: Corpus, valid: list[Pair], extras: Extras) -> None:
    for flag, fingerprint in _fingerprints(corpus.pairs, valid).items():
        if fingerprint != extras.run["fingerprints"][flag]:
            raise TranslatorError(
                f"Can't resume with a changed {flag}: its pairs are not those that the run began with. "
                "Restore them, or start anew with --overwrite or another --name."
            )


def resumed_job(
    settings: Settings, corpus: Corpus, valid: list[Pair], model: Bundle, extras: Extras, report: Report
) -> Job:
    job = _job(settings, Recipe(**extras.run["recipe"]), model, corpus, valid, report)
    job.restore(extras)
    return job


def _fresh(settings: Settings, corpus: Corpus, recipe: Recipe) -> Bundle:
    sources, targets = zip(*corpus.pairs, strict=True)
    # Only the starter knows referents. Its made-up language has no word that case tells from another.
    starter, encoder = bool(corpus.referents), settings.encoder or "attention"
    ours = recipe.size != "paper"
    # The paper shares one vocabulary. Then the output layer, a step's largest, scores source pieces for nothing.
    tokenizer = Tokenizer.learn(sources, targets, recipe.merges, fold=starter, joint=not ours)
    config = Config(
        len(tokenizer.source),
        **SIZES[recipe.size],
        dropout=recipe.dropout,
        encoder=encoder,
        qk_norm=starter and ours,
        target_vocab_size=None if tokenizer.target is tokenizer.source else len(tokenizer.target),
    )
    transformer = Transformer.random(config).eval()
    for name, weight in transformer.named_parameters():
        if ours and name.endswith(("w_o.weight", "w_2.weight")):
            torch.nn.init.zeros_(weight)  # every layer begins by changing nothing
    guide = starter and ours and encoder == "attention" and not settings.no_guide
    card = Card(
        corpus.source_language,
        {corpus.target_language: []},
        corpus.name,
        size=recipe.size,
        parameters=sum(weight.numel() for weight in transformer.parameters()),
        guided=[config.encoder_layers, GUIDED_HEAD] if guide else None,
        longest=32,
        starter=starter,
    )
    return Bundle("", transformer, tokenizer, card)


def _adopt(base: Bundle, corpus: Corpus, recipe: Recipe, report: Report) -> Bundle:
    """`base`, set to learn the corpus's languages. A guided head keeps its label, but is guided no further."""
    card, source, target = base.card, corpus.source_language, corpus.target_language
    target = card.target(None) if target == "und" else target
    if card.pretrained == "t5":
        prefix = t5_prefix(base.tokenizer, language_name(source), language_name(target))
    elif any(card.targets.values()):
        prefix = card.targets[card.target(target)]
    else:
        prefix = []
    if language_code(source) != language_code(card.source_language) or not _offers(card, target):
        pair = f"{language_name(source)} to {language_name(target)}"
        report(Note(f"{base.name} was not trained on {pair}, so expect to need many pairs.", warning=True))
    config = replace(base.transformer.config, dropout=recipe.dropout)
    weights = {name: weight.clone() for name, weight in base.transformer.state_dict().items()}
    card = replace(
        card, source_language=source, targets={target: prefix}, corpus=corpus.name, score=None, steps=0
    )
    card = replace(card, starter=bool(corpus.referents))
    return Bundle("", bundle.assemble(config, weights), base.tokenizer, card, base.seen or Seen.unknown())


def _offers(card: Card, target: str) -> bool:
    try:
        return bool(card.target(target))
    except UsageError:
        return False


def _job(
    settings: Settings, recipe: Recipe, model: Bundle, corpus: Corpus, valid: list[Pair], report: Report
) -> Job:
    tokenizer, end = model.tokenizer, model.transformer.config.end_id
    prefix = model.card.targets[model.card.target(None)]
    referents = corpus.referents if model.card.guided and not settings.init else {}
    examples = encode(corpus.pairs, tokenizer, prefix, end, referents)
    too_long = f"a side has more than {MAX_PIECES} pieces"
    if not examples:
        raise TranslatorError(
            f"No pair is left to train on: in each, {too_long}. Split the text into sentences."
        )
    if examples.too_long:
        first = (corpus.lines or range(1, len(corpus.pairs) + 1))[examples.too_long[0]]
        report(Note(Drop(len(examples.too_long), first).describe(too_long)))
    if settings.init and examples.unspellable:
        text = (
            f"The tokenizer of {settings.init} can't spell {examples.unspellable:,} of the {len(examples):,} pairs: "
            "it has no piece for some of their characters. If that is many, start from a model of these "
            "languages, or leave out --init."
        )
        report(Note(text, warning=True))

    longest = max(model.card.longest, int(examples.lengths[:, 0].max()))
    model.card = replace(model.card, longest=longest)
    fingerprints = _fingerprints(corpus.pairs, valid)
    # A large model translates slowly, so it is checked on fewer pairs.
    count = VALID_PAIRS if model.card.parameters < 20e6 else 200
    valid = [valid[i * len(valid) // count] for i in range(count)] if len(valid) > count else valid
    checked = encode(valid, tokenizer, prefix, end, {}) if valid else None
    if checked is not None and checked.too_long:
        report(Note(f"Left out {len(checked.too_long):,} validation pairs: {too_long}."))
        valid = [pair for i, pair in enumerate(valid) if i not in checked.too_long]
    if settings.init and not valid:
        raise TranslatorError("Fine-tuning needs a pair to validate on. Give more pairs, or --valid.")
    shown = min((source for source, _ in (valid or corpus.pairs)[:50]), key=lambda text: abs(len(text) - 45))
    sample = EXAMPLE if corpus.referents else shown
    return Job(settings, recipe, fingerprints, model, examples, valid, checked or None, sample)


def _fingerprints(train: Sequence[Pair], valid: Sequence[Pair]) -> dict[str, str]:
    def digest(pairs: Sequence[Pair]) -> str:
        hasher = hashlib.sha256()
        for source, target in pairs:
            hasher.update(f"{source}\t{target}\n".encode())
        return hasher.hexdigest()

    return {"--corpus": digest(train), "--valid": digest(valid)}


def _absolute(spec: str | None) -> str | None:
    """So that --resume finds the files from any folder."""
    return spec if spec is None or has_split(spec, "train") else str(Path(spec).expanduser().absolute())
