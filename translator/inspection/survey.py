"""One question over many sentences, since one sentence is an anecdote: each number's mean and spread."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any

from translator.decoding.ablation import Head, Kind, make_probe
from translator.decoding.engine import Engine
from translator.errors import TranslatorError, UsageError
from translator.inspection.choices import choose_focus
from translator.inspection.focus import Focus
from translator.inspection.options import InspectOptions
from translator.inspection.questions import find
from translator.inspection.questions.why import PatchedRuns
from translator.inspection.result import as_json, effect_of_switches
from translator.inspection.trace import NotReported
from translator.model.probe import Probe

Example = str | Sequence[str]  # a sentence, or a sentence and what the question needs beside it
MEASURES = {"why": "effect", "find": "weight"}


@dataclass(frozen=True)
class HeadMean:
    kind: Kind
    layer: int
    head: int
    guided: bool
    mean: float
    spread: float | None  # the sample's standard deviation; one sentence has none
    first: int  # on how many of the sentences this head has the largest number


@dataclass(frozen=True)
class Ablation:
    changed: int  # how many of the model's translations are different afterwards
    mean: float  # of the change in the log probability of each translation from before, or of the given one
    spread: float | None


@dataclass(frozen=True)
class Skipped:
    line: int  # from 1
    reason: str


@dataclass(frozen=True)
class Survey:
    question: str  # why, find or ablate
    sentences: int  # that the means are over
    with_new_words: int  # how many of those have a word that training never had
    skipped: list[Skipped]
    heads: list[HeadMean]  # the largest mean first; none for an ablation
    ablation: Ablation | None
    focus: Focus = field(repr=False)  # of one sentence; it tells a view of the model and the switches

    def to_json(self) -> dict[str, Any]:
        """What `translator inspect -i FILE --json` prints. A mean has the key that one sentence's number has."""
        heads = [
            {MEASURES[self.question] if key == "mean" else key: value for key, value in vars(head).items()}
            for head in self.heads
        ]
        found = {"why": {"heads": heads}, "find": heads, "ablate": self.ablation}[self.question]
        return as_json(
            {name: getattr(self, name) for name in ("sentences", "with_new_words", "skipped")}
            | {self.question: found}
        )


def survey(
    engine: Engine,
    examples: Sequence[Example],
    options: InspectOptions,
    hooks: Probe,
    progress: Callable[[int, int], None] | None = None,
) -> Survey:
    """Blank examples are passed over. One that the question does not fit is skipped, with the reason."""
    question, checkpoint = options.question or "ablate", engine.checkpoint
    # A fault in these is the command's, and not that of each line.
    checkpoint.metadata.target(options.to)
    make_probe(checkpoint.transformer.config, options.ablate, options.window)
    numbers: list[dict[Head, float]] = []
    changes, skipped, new = [], [], 0
    for line, example in enumerate(examples, 1):
        columns = example.split("\t") if isinstance(example, str) else example
        if not (columns := [column.strip() for column in columns if column.strip()]):
            continue
        try:
            focus = choose_focus(engine, _for_example(options, columns), hooks)
            others = [focus.translate(columns[1])] if question == "why" else []
            if others:
                numbers.append(PatchedRuns(focus, others[0]).sweep())
            elif question == "find":
                numbers.append(dict(find.answer(focus).ranking))
            else:
                changes.append(_change(focus))
            new += bool(focus.new_words(*others))
        except NotReported:  # This is about the code, so it would be the same on each line.
            raise
        except TranslatorError as error:
            skipped.append(Skipped(line, str(error).splitlines()[0]))
        if progress:
            progress(line, len(examples))
    if not (numbers or changes):
        why = f"Line {skipped[0].line}: {skipped[0].reason}" if skipped else "Give a sentence on each line."
        raise TranslatorError(f"No line could be used. {why}")
    if changes:
        changed, differences = zip(*changes, strict=True)
        ablation = Ablation(sum(changed), *_mean(differences))
        return Survey(question, len(changes), new, skipped, [], ablation, focus)
    firsts = Counter(max(one, key=one.__getitem__) for one in numbers)
    heads = [
        HeadMean(*head, focus.guided(head), *_mean([one[head] for one in numbers]), firsts[head])
        for head in numbers[0]
    ]
    heads.sort(key=lambda head: -head.mean)
    return Survey(question, len(numbers), new, skipped, heads, None, focus)


def _for_example(options: InspectOptions, columns: list[str]) -> InspectOptions:
    sentence, *beside = columns
    if len(beside) > 1:
        raise UsageError("It has more than two columns.")
    single = replace(options, many=False, sentence=sentence, why=False)
    if options.why:
        if not beside:
            raise UsageError("--why needs two sentences on a line, with a tab between them.")
        return replace(single, why=True, compare=beside[0])
    if not beside:
        return single
    if options.link:
        # The second column is this sentence's own link, or only the word that it should lead to.
        link = beside[0] if ":" in beside[0] else f"{options.link[0]}:{beside[0]}"
        return replace(single, find=link)
    return replace(single, target=beside[0])


def _change(focus: Focus) -> tuple[bool, float]:
    """Whether the switches change the model's own translation, and what they do to a log probability."""
    effect = effect_of_switches(focus)
    assert effect
    before, after = effect.before, focus.trace
    if focus.options.target is not None:
        before = replace(focus, probe=focus.hooks).translate(after.sentence)
        after = focus.translate(after.sentence)
    difference = effect.log_probability_after - effect.before.log_probability
    return before.translation != after.translation, difference


def _mean(values: Sequence[float]) -> tuple[float, float | None]:
    return fmean(values), stdev(values) if len(values) > 1 else None
