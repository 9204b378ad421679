"""The pairs of a run: read each corpus, join them, and hold some pairs out for validation."""

from collections.abc import Sequence
from dataclasses import replace

from translator.corpus import Corpus, Pair, Split, from_pairs, has_splits, hold_out, read_corpus, sentence_key
from translator.errors import TranslatorError
from translator.training import Note, Report
from translator.training.options import LISTED, TrainOptions

VALID_PAIRS = 500  # enough to choose weights by, and quick to translate
FEW_PAIRS = 200  # A file that is smaller than this is learnt whole, if another corpus has validation pairs.
Lists = dict[Split, Sequence[Pair]]  # the pairs that LISTED stands for


def read_pairs(options: TrainOptions, lists: Lists, report: Report) -> tuple[Corpus, list[Pair]]:
    """The training corpus and the validation pairs, with no source sentence in both."""
    source, target = options.source, options.target

    def read(spec: str, split: Split) -> Corpus:
        if spec != LISTED:
            corpus = read_corpus(
                spec, source, target, split=split, encoding=options.encoding, columns=options.columns
            )
        elif split in lists:
            corpus = from_pairs(lists[split], source, target)
        else:
            raise TranslatorError(
                "This run was given a list of pairs in Python, which is not stored. "
                "Call Translator.train with the same list and resume=True."
            )
        for text in corpus.notes:
            report(Note(text, warning=True))
        for reason, drop in corpus.drops.items():
            report(Note(drop.describe(f"{spec}: {reason}"), warning=True))
        return corpus

    # Files are read first, since one that names its languages settles them for the starter and the catalogue.
    parts: dict[str, Corpus] = {}
    for spec in sorted(options.specs, key=has_splits):
        parts[spec] = part = read(spec, "train")
        source, target = part.source_language, None if part.target_language == "und" else part.target_language
    corpus = _joined(list(parts.values()), "+".join(parts[spec].name for spec in options.specs))

    ready = [options.valid] if options.valid else [spec for spec in parts if has_splits(spec)]
    valid = [pair for spec in ready for pair in read(spec, "valid").pairs]
    kept: Sequence[int] = range(len(corpus.pairs))
    own = 0 if options.valid else sum(len(part.pairs) for spec, part in parts.items() if spec not in ready)
    if not valid or own >= FEW_PAIRS:
        rest, held = hold_out(corpus.pairs[:own], min(VALID_PAIRS, own // 10), seed=0)
        kept, valid = [*rest, *kept[own:]], valid + [corpus.pairs[i] for i in held]
        corpus = replace(corpus, held_out_lines={corpus.pairs[i]: corpus.lines[i] for i in held})
    if ready:
        kept = _unlike(valid, corpus, kept, report)
    lines = [corpus.lines[i] for i in kept]
    return replace(corpus, pairs=[corpus.pairs[i] for i in kept], lines=lines), valid


def _joined(parts: list[Corpus], name: str) -> Corpus:
    """One corpus, in the languages of the part that was read last."""
    return replace(
        parts[-1],
        name=name,
        pairs=[pair for part in parts for pair in part.pairs],
        lines=[line for part in parts for line in part.lines or range(1, len(part.pairs) + 1)],
        referents={source: spans for part in parts for source, spans in part.referents.items()},
    )


def _unlike(valid: list[Pair], corpus: Corpus, indices: Sequence[int], report: Report) -> list[int]:
    """Those of `indices` whose source is not among the validation pairs."""
    keys = {sentence_key(source) for source, _ in valid}
    kept = [i for i in indices if sentence_key(corpus.pairs[i][0]) not in keys]
    if not kept:
        raise TranslatorError(
            "Every training sentence is in --valid too. Leave --valid out, or give other pairs."
        )
    if shared := len(indices) - len(kept):
        report(
            Note(f"Left out {shared:,} training pairs whose source is in the validation set.", warning=True)
        )
    return kept
