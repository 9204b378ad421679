"""What the commands do, for Python. Each keyword is the flag of the same name."""

import os
import warnings
from collections.abc import Sequence
from typing import Literal, overload

from translator.decoding import evaluation
from translator.decoding.documents import Alternative, Translation, translate_lines
from translator.decoding.engine import Engine
from translator.decoding.scoring import Scores
from translator.decoding.switches import make_probe
from translator.inspection.answer import answer
from translator.inspection.request import Request
from translator.model.probe import Probe
from translator.training.progress import Note, Progress
from translator.training.settings import Settings
from translator.views.page import Displayed

PathOrName = str | os.PathLike[str]


class Translator:
    """A model. Get one from `Translator.load` or `Translator.train`. Failures raise `TranslatorError`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @classmethod
    def load(cls, model: PathOrName | None = None, *, device: str | None = None) -> "Translator":
        """Open a stored name, a folder or a Hugging Face id; by default, the model trained last."""
        return cls(Engine.load(_text(model), device))

    @classmethod
    def train(
        cls,
        corpus: PathOrName | None = None,
        *,
        source: str | None = None,
        to: str | None = None,
        valid: PathOrName | None = None,
        name: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        size: Literal["tiny", "small", "base", "paper"] | None = None,
        encoder: Literal["attention", "rnn", "cnn"] | None = None,
        seed: int | None = None,
        init: PathOrName | None = None,
        guide: bool = True,
        resume: bool = False,
        overwrite: bool = False,
        encoding: str | None = None,
        columns: str | None = None,
        device: str | None = None,
    ) -> "Translator":
        """Train a model, store it and open it. `source` is --from. Ctrl-C saves, then raises as usual."""
        from translator.training.run import train

        def report(event: Note | Progress) -> None:
            if isinstance(event, Note) and event.warning:
                warnings.warn(event.text, stacklevel=1)

        settings = Settings(
            corpus=_text(corpus),
            source=source,
            target=to,
            valid=_text(valid),
            encoding=encoding,
            columns=columns,
            minutes=minutes,
            steps=steps,
            size=size,
            encoder=encoder,
            seed=seed,
            init=_text(init),
            no_guide=not guide or None,
        )
        outcome = train(settings, name, resume, overwrite, device, report)
        if not outcome.finished:
            raise KeyboardInterrupt
        return cls.load(outcome.path, device=device)

    @property
    def name(self) -> str:
        return self._engine.bundle.name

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
        """Translate a text of any number of lines, or each text of a list. Doubts come as warnings."""
        texts = [one.split("\n") for one in ([text] if isinstance(text, str) else text)]
        lines = [line for one in texts for line in one]
        found = iter(self._lines(lines, to, beam, 1, self._probe(ablate, window)))
        joined = ["\n".join(next(found).translation for _ in one) for one in texts]
        return joined[0] if isinstance(text, str) else joined

    def alternatives(self, line: str, n_best: int = 4, *, to: str | None = None) -> list[Alternative]:
        """Up to `n_best` translations with their scores, best first."""
        return self._lines([line], to, 4, n_best, self._probe((), None))[0].alternatives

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
    ) -> Displayed:
        """Translate `sentence`, or else the example, and look inside. A notebook draws the result."""
        request = Request(**{name: value for name, value in locals().items() if name != "self"})
        return Displayed.of(answer(self._engine, request))

    def evaluate(
        self,
        corpus: PathOrName | None = None,
        *,
        to: str | None = None,
        beam: int = 4,
        ablate: Sequence[str] = (),
        encoding: str | None = None,
        columns: str | None = None,
    ) -> Scores:
        """BLEU and chrF on `corpus`; for a starter model, by default on the starter's test set."""
        pairs = evaluation.read_test_set(self._engine.bundle.card, _text(corpus), None, to, encoding, columns)
        return evaluation.evaluate(self._engine, pairs, to, beam, self._probe(ablate, None))

    def _probe(self, ablate: Sequence[str], window: int | None) -> Probe:
        return make_probe(self._engine.bundle.transformer.config, ablate, window)

    def _lines(
        self, lines: list[str], to: str | None, beam: int, n_best: int, probe: Probe
    ) -> list[Translation]:
        found = translate_lines(self._engine, lines, to, beam, n_best, probe)
        for warning in (warning for line in found for warning in line.warnings):
            warnings.warn(warning, stacklevel=3)
        return found


def _text(path: PathOrName | None) -> str | None:
    return None if path is None else os.fspath(path)
