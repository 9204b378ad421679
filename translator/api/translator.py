"""All that the commands can do, for Python. The commands call it, and each keyword is the flag of that name.

Imports are made where they are needed, so that a mistake is reported before torch has taken its time to load.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, overload

from translator.api.arguments import guarded, warn
from translator.errors import UsageError
from translator.store import registry

if TYPE_CHECKING:
    from torch import Tensor

    from translator.corpus import Corpus
    from translator.decoding.engine import Engine
    from translator.documents.translation import Alternative, Translation
    from translator.evaluation import Scores
    from translator.inspection.activations import Activations
    from translator.model.probe import Probe
    from translator.model.transformer import Transformer
    from translator.text.tokenizer import Tokenizer
    from translator.training import Event
    from translator.training.reading import Lists
    from translator.views.page import Displayed

PathOrName = str | os.PathLike[str]
Pairs = Sequence[Sequence[str]]  # each is a sentence and its translation
Corpora = Sequence[Sequence[str] | PathOrName]  # each is such a pair, or what --corpus takes


@guarded
class Translator:
    """A model. Get one from `Translator.load` or `Translator.train`. Failures raise `TranslatorError`."""

    def __init__(self, engine: Engine, hooks: Probe | None = None) -> None:
        from translator.model.probe import NO_PROBE

        self._engine, self._hooks = engine, hooks or NO_PROBE

    @classmethod
    def load(
        cls,
        model: PathOrName | None = None,
        *,
        to: str | None = None,
        device: str | None = None,
        int8: bool = False,
    ) -> Translator:
        """Open a stored name, a folder or a Hugging Face id; by default, the latest model that writes `to`."""
        model = model or registry.locate(None, to)
        from translator.decoding.engine import Engine

        engine = Engine.load(_text(model), device)
        if int8 and (reason := engine.use_int8()):
            warn([f"Staying in fp32 instead of int8: {reason}."])
        return cls(engine)

    @classmethod
    def train(
        cls,
        corpus: PathOrName | Corpora | None = None,
        *,
        source: str | None = None,
        to: str | None = None,
        valid: PathOrName | Pairs | None = None,
        name: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        size: str | None = None,
        encoder: Literal["attention", "rnn", "cnn"] | None = None,
        layers: int | str | None = None,
        heads: int | None = None,
        width: int | None = None,
        positions: Literal["sinusoid", "learned", "rotary", "none"] | None = None,
        score: Literal["scaled", "dot", "cosine", "additive"] | None = None,
        norm: Literal["pre", "post", "none"] | None = None,
        optimizer: Literal["muon", "adam"] | None = None,
        lr: float | None = None,
        dropout: float | None = None,
        seed: int | None = None,
        init: PathOrName | None = None,
        guide: bool = True,
        resume: bool = False,
        overwrite: bool = False,
        encoding: str | None = None,
        columns: str | None = None,
        batch: int | None = None,
        accumulate: int | None = None,
        fp32: bool = False,
        device: str | None = None,
        progress: Callable[[Event], None] | None = None,
    ) -> Translator:
        """Train a model, store it and open it. `source` is --from. Ctrl-C saves, then raises as usual."""
        from translator.training import Note
        from translator.training.options import LISTED, TrainOptions, both_depths

        started = time.monotonic()
        items = [corpus] if isinstance(corpus, str | os.PathLike) else corpus or []
        specs = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
        lists: Lists = {}
        if listed := [item for item in items if not isinstance(item, str | os.PathLike)]:
            specs, lists["train"] = [*specs, LISTED], _pairs(listed)
        if not isinstance(valid, str | os.PathLike | None):
            valid, lists["valid"] = LISTED, _pairs(valid)
        options = TrainOptions(
            corpus=specs or None,
            source=source,
            target=to,
            valid=_text(valid),
            encoding=encoding,
            columns=columns,
            minutes=minutes,
            steps=steps,
            size=size,
            encoder=encoder,
            layers=both_depths(layers),
            heads=heads,
            width=width,
            positions=positions,
            score=score,
            norm=norm,
            optimizer=optimizer,
            lr=lr,
            dropout=dropout,
            seed=seed,
            init=_text(init),
            no_guide=not guide or None,
            batch=batch,
            accumulate=accumulate,
            fp32=fp32 or None,
        )
        if name is not None:
            registry.path_of(name)
        progress = progress or _notebook_progress()

        def report(event: Event) -> None:
            if isinstance(event, Note) and event.warning:
                warn([event.text])
            elif progress:
                progress(event)

        from translator.training.launch import train

        report(outcome := train(options, name, resume, overwrite, device, report, started, lists))
        if not outcome.finished:
            raise KeyboardInterrupt
        return cls.load(outcome.path, device=device)

    @property
    def name(self) -> str:
        return self._engine.checkpoint.name

    @property
    def module(self) -> Transformer:
        """The torch module. Whatever you change in it holds for this object, and is not stored."""
        return self._engine.lend_model()

    @property
    def tokenizer(self) -> Tokenizer:
        return self._engine.checkpoint.tokenizer

    def activations(
        self, sentence: str, name: str = "*", *, to: str | None = None, target: str | None = None
    ) -> Activations:
        """The tensors that `name` fits, such as "encoder.*.weights", for `sentence` and its translation."""
        from translator.inspection.activations import read

        return read(self._engine, sentence, name, to, target, self._hooks)

    def with_hook(self, name: str, hook: Callable[[str, Tensor], Tensor | None]) -> Translator:
        """This model, in which `hook(name, value)` replaces each activation that `name` fits."""
        from translator.inspection.activations import with_hook

        return Translator(
            self._engine, with_hook(self._engine.checkpoint.transformer, self._hooks, name, hook)
        )

    @overload
    def translate(
        self,
        text: str,
        *,
        to: str | None = ...,
        beam: int = ...,
        ablate: Sequence[str] = ...,
        window: int | None = ...,
    ) -> str: ...

    @overload
    def translate(
        self,
        text: list[str],
        *,
        to: str | None = ...,
        beam: int = ...,
        ablate: Sequence[str] = ...,
        window: int | None = ...,
    ) -> list[str]: ...

    def translate(
        self,
        text: str | list[str],
        *,
        to: str | None = None,
        beam: int = 4,
        ablate: Sequence[str] = (),
        window: int | None = None,
    ) -> str | list[str]:
        """Translate a text of any number of lines, or each text of a list."""
        texts = [one.split("\n") for one in ([text] if isinstance(text, str) else text)]
        lines = [line for one in texts for line in one]
        found = self.translate_lines(lines, to=to, beam=beam, ablate=ablate, window=window)
        warn(warning for line in found for warning in line.warnings)
        translations = (line.translation for line in found)
        joined = ["\n".join(next(translations) for _ in one) for one in texts]
        return joined[0] if isinstance(text, str) else joined

    def translate_lines(
        self,
        lines: Sequence[str],
        *,
        to: str | None = None,
        beam: int = 4,
        n_best: int = 1,
        ablate: Sequence[str] = (),
        window: int | None = None,
    ) -> list[Translation]:
        """For each line, what `translate --json` prints. Its warnings are returned, not raised."""
        from translator.documents.translation import translate_lines
        from translator.inspection.markup import aligner

        probe = self._probe(ablate, window)
        return translate_lines(self._engine, lines, to, beam, n_best, probe, aligner(self._engine, to, probe))

    def translate_document(
        self,
        text: str,
        format: Literal["paragraphs", "markdown", "html", "srt", "vtt", "po"],
        *,
        to: str | None = None,
        beam: int = 4,
        ablate: Sequence[str] = (),
        window: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> str:
        """Translate the prose of a whole file's text, and keep its structure."""
        from translator.documents.whole import translate_document
        from translator.inspection.markup import aligner

        probe = self._probe(ablate, window)
        align = aligner(self._engine, to, probe)
        result, doubts = translate_document(self._engine, text, format, to, beam, probe, align, progress)
        warn(doubts)
        return result

    def translate_file(
        self,
        path: PathOrName,
        *,
        format: Literal["lines", "paragraphs", "markdown", "html", "srt", "vtt", "po"] | None = None,
        encoding: str | None = None,
        to: str | None = None,
        beam: int = 4,
    ) -> str:
        """What `translate -i` prints. The file is read by its extension, unless `format` says otherwise."""
        from translator.documents.formats import format_of
        from translator.documents.lines import open_file, read_lines, read_whole

        with open_file(path) as stream:
            if (format := format or format_of(path) or "lines") != "lines":
                return self.translate_document(read_whole(stream, encoding), format, to=to, beam=beam)
            lines = [line for batch in read_lines(stream, encoding) for line in batch]
        return "".join(f"{line}\n" for line in self.translate(lines, to=to, beam=beam))

    def alternatives(self, line: str, n_best: int = 4, *, to: str | None = None) -> list[Alternative]:
        """Up to `n_best` translations with their scores, best first."""
        [found] = self.translate_lines([line], to=to, n_best=n_best)
        warn(found.warnings)
        return found.alternatives

    def inspect(
        self,
        sentence: str | None = None,
        *,
        to: str | None = None,
        kind: Literal["encoder", "decoder", "cross"] | None = None,
        layer: int | None = None,
        head: int | None = None,
        word: str | None = None,
        pieces: bool = False,
        target: str | None = None,
        ablate: Sequence[str] = (),
        window: int | None = None,
        explain: bool = False,
        find: str | None = None,
        compare: str | None = None,
        align: bool = False,
        history: bool = False,
        reach: bool = False,
        flow: bool = False,
        next: bool = False,
        search: bool = False,
        positions: bool = False,
    ) -> Displayed:
        """Translate `sentence`, or else the example, and look inside. A notebook draws the result."""
        arguments = {name: value for name, value in locals().items() if name != "self"}
        from translator.inspection.options import InspectOptions
        from translator.inspection.result import inspect
        from translator.views.page import Displayed

        result = inspect(self._engine, InspectOptions(**arguments), self._hooks)
        warn(result.warnings)
        return Displayed.of(result)

    def evaluate(
        self,
        corpus: PathOrName | Pairs | None = None,
        *,
        source: str | None = None,
        to: str | None = None,
        beam: int = 4,
        ablate: Sequence[str] = (),
        window: int | None = None,
        encoding: str | None = None,
        columns: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Scores:
        """BLEU and chrF on `corpus`; for a starter model, by default on the starter's test set."""
        from translator.evaluation import evaluate

        probe = self._probe(ablate, window)
        pairs = self._test_set(corpus, source, to, encoding, columns)
        return _doubted(evaluate(self._engine, pairs, to, beam, probe, progress))

    def _test_set(
        self,
        corpus: PathOrName | Pairs | None,
        source: str | None,
        to: str | None,
        encoding: str | None,
        columns: str | None,
    ) -> Corpus:
        from translator.evaluation import read_test_set

        spec = _text(corpus) if isinstance(corpus, str | os.PathLike | None) else _pairs(corpus)
        pairs = read_test_set(self._engine.checkpoint.metadata, spec, source, to, encoding, columns)
        warn([*pairs.notes, *(drop.describe(reason) for reason, drop in pairs.drops.items())])
        return pairs

    def _probe(self, ablate: Sequence[str], window: int | None) -> Probe:
        from translator.decoding.ablation import make_probe

        return make_probe(self._engine.checkpoint.transformer.config, ablate, window, self._hooks)


def _notebook_progress() -> Callable[[Event], None] | None:
    from translator.views.terminal.console import err

    if not err.is_jupyter:
        return None
    from translator.views.notebook import NotebookProgress

    return NotebookProgress().report


def _doubted(scores: Scores) -> Scores:
    if scores.trained_on:
        flattered = f"{scores.model} trained on {scores.trained_on:,} of these {scores.pairs:,} sentences"
        warn([f"{flattered}, which flatters its score. Test on pairs that were held out."])
    return scores


def _pairs(items: Pairs) -> list[tuple[str, str]]:
    for index, item in enumerate(items):
        if isinstance(item, str) or len(item) != 2:
            raise UsageError(
                f"A pair is a sentence and its translation, but pair {index + 1:,} is {item!r:.80}."
            )
    return [(source, target) for source, target in items]


def _text(path: PathOrName | None) -> str | None:
    return None if path is None else os.fspath(path)
