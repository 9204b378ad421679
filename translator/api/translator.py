"""All that the commands can do, for Python. The commands call it, and each keyword is the flag of that name.

Imports are made where they are needed, so that a mistake is reported before torch has taken its time to load.
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from translator.api.arguments import Pairs, PathOrName, WrongType, as_pairs, guarded, warn
from translator.api.inspecting import Inspecting
from translator.api.pieces import Pieces
from translator.flags import SearchOptions, options_from
from translator.store import registry
from translator.training import Event, Note
from translator.training.options import LISTED, TrainOptions

if TYPE_CHECKING:
    from torch import Tensor

    from translator.corpus import Corpus
    from translator.decoding.engine import Engine
    from translator.documents.translation import Alternative, Translation
    from translator.evaluation import Scores
    from translator.explorer.notebook import Explorer
    from translator.model.probe import Probe
    from translator.model.transformer import Transformer
    from translator.training.reading import Lists

Text = TypeVar("Text", str, list[str])
# Each item is a sentence and its translation, or else what --corpus takes.
Corpora = Sequence[Sequence[str] | PathOrName]


@guarded
class Translator(Inspecting):
    """A model. Get one from `Translator.load` or `Translator.train`. Failures raise `TranslatorError`."""

    def __init__(self, engine: "Engine", hooks: "Probe | None" = None, to: str | None = None) -> None:
        from translator.decoding.engine import Engine
        from translator.model.probe import NO_PROBE

        if not isinstance(engine, Engine):
            raise WrongType(f"To open a model, call Translator.load({engine!r:.80}).")
        self._engine, self._hooks, self._to = engine, hooks or NO_PROBE, to

    @classmethod
    def load(
        cls,
        model: PathOrName | None = None,
        *,
        to: str | None = None,
        device: str | None = None,
        int8: bool = False,
        code: PathOrName | None = None,
    ) -> "Translator":
        """Open a stored name, a folder or a Hugging Face id; by default, the latest model that writes `to`.

        Every call then translates into `to`, unless it names another language. `code` is a Python file
        whose top-level names replace those in `translator.model`, for this object alone.
        """
        model = model or registry.locate(None, to)
        from translator.code import load_code
        from translator.decoding.engine import Engine

        engine = Engine.load(_path_text(model), device, load_code(code))
        if int8 and (reason := engine.use_int8()):
            warn([f"Staying in fp32 instead of int8: {reason}."])
        return cls(engine, to=to)

    @classmethod
    @options_from(TrainOptions, without=("target", "no_guide", "no_rehearsal"))
    def train(
        cls,
        corpus: PathOrName | Corpora | None = None,
        *,
        to: str | None = None,
        valid: PathOrName | Pairs | None = None,
        init: PathOrName | None = None,
        guide: bool = True,
        rehearse: bool = True,
        name: str | None = None,
        resume: bool = False,
        overwrite: bool = False,
        code: PathOrName | None = None,
        device: str | None = None,
        progress: Callable[[Event], None] | None = None,
        **options: Any,
    ) -> "Translator":
        """Train a model, store it and open it. `source` is --from. Ctrl-C saves, then raises as usual."""
        started = time.monotonic()
        items = [corpus] if isinstance(corpus, str | os.PathLike) else corpus or []
        specs = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
        lists: Lists = {}
        if listed := [item for item in items if not isinstance(item, str | os.PathLike)]:
            specs, lists["train"] = [*specs, LISTED], as_pairs(listed)
        if not isinstance(valid, str | os.PathLike | None):
            valid, lists["valid"] = LISTED, as_pairs(valid)
        options |= dict(corpus=specs or None, target=to, valid=_path_text(valid), init=_path_text(init))
        options |= dict(no_guide=not guide, no_rehearsal=not rehearse)
        # False is the default of every switch, so it is left out: a resumed run must not take it for a change.
        asked = TrainOptions(**{key: value for key, value in options.items() if value is not False})
        if name is not None:
            registry.path_of(name)
        progress = progress or _notebook_progress()

        def report(event: Event) -> None:
            if isinstance(event, Note) and event.warning:
                warn([event.text])
            elif progress:
                progress(event)

        from translator.code import load_code
        from translator.decoding.engine import Engine
        from translator.training.launch import train

        loaded = load_code(code)
        report(outcome := train(asked, name, resume, overwrite, device, report, started, lists, loaded))
        if not outcome.finished:
            raise KeyboardInterrupt
        return cls(Engine.load(str(outcome.path), device, loaded, quiet=True))

    @property
    def name(self) -> str:
        return self._engine.checkpoint.name

    @property
    def module(self) -> "Transformer":
        """The torch module. Whatever you change in it holds for this object, and is not stored."""
        return self._engine.lend_model()

    @property
    def tokenizer(self) -> Pieces:
        return Pieces(self._engine.checkpoint)

    def with_hook(self, name: str, hook: Callable[[str, "Tensor"], "Tensor | None"]) -> "Translator":
        """This model, in which `hook(name, value)` replaces each activation that `name` fits."""
        from translator.inspection.activations import with_hook

        hooks = with_hook(self._engine.checkpoint.transformer, self._hooks, name, hook)
        return Translator(self._engine, hooks, self._to)

    @options_from(SearchOptions)
    def translate(self, text: Text, *, to: str | None = None, **options: Any) -> Text:
        """Translate a text of any number of lines, or each text of a list."""
        texts = [one.split("\n") for one in ([text] if isinstance(text, str) else text)]
        lines = [line for one in texts for line in one]
        found = self.translate_lines(lines, to=to, **options)
        warn(warning for line in found for warning in line.warnings)
        translations = (line.translation for line in found)
        joined = ["\n".join(next(translations) for _ in one) for one in texts]
        return joined[0] if isinstance(text, str) else joined

    @options_from(SearchOptions)
    def translate_lines(
        self, lines: Sequence[str], *, to: str | None = None, n_best: int = 1, **options: Any
    ) -> "list[Translation]":
        """For each line, what `translate --json` prints. Its warnings are returned, not raised."""
        from translator.documents.translation import translate_lines
        from translator.inspection.aligner import aligner

        search = self._search(to, n_best=n_best, **options)
        return translate_lines(self._engine, lines, search, aligner(self._engine, search))

    @options_from(SearchOptions)
    def translate_document(
        self,
        text: str,
        format: Literal["paragraphs", "markdown", "html", "srt", "vtt", "po"],
        *,
        to: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **options: Any,
    ) -> str:
        """Translate the prose of a whole file's text, and keep its structure."""
        from translator.documents.whole import translate_document
        from translator.inspection.aligner import aligner

        engine, search = self._engine, self._search(to, **options)
        result, doubts = translate_document(engine, text, format, search, aligner(engine, search), progress)
        warn(doubts)
        return result

    @options_from(SearchOptions)
    def translate_file(
        self,
        path: PathOrName,
        *,
        format: Literal["lines", "paragraphs", "markdown", "html", "srt", "vtt", "po"] | None = None,
        encoding: str | None = None,
        to: str | None = None,
        **options: Any,
    ) -> str:
        """What `translate -i` prints. The file is read by its extension, unless `format` says otherwise."""
        from translator.documents.formats import format_of
        from translator.documents.lines import open_file, read_lines, read_whole

        with open_file(path) as stream:
            if (format := format or format_of(path) or "lines") != "lines":
                return self.translate_document(read_whole(stream, encoding), format, to=to, **options)
            lines = [line for batch in read_lines(stream, encoding) for line in batch]
        return "".join(f"{line}\n" for line in self.translate(lines, to=to, **options))

    def alternatives(self, line: str, n_best: int = 4, *, to: str | None = None) -> "list[Alternative]":
        """Up to `n_best` translations with their scores, best first."""
        [found] = self.translate_lines([line], to=to, n_best=n_best)
        warn(found.warnings)
        return found.alternatives

    def explore(
        self, sentence: str | None = None, *, to: str | None = None, proxy: str | None = None
    ) -> "Explorer":
        """Serve the live explorer for this model as it is now. A notebook shows the result in its cell.

        `proxy` is where a browser finds this computer's ports, such as "/proxy/{port}".
        """
        from translator.explorer.notebook import Explorer

        return Explorer(self._engine.checkpoint, self._hooks, sentence, to or self._to, proxy)

    @options_from(SearchOptions)
    def evaluate(
        self,
        corpus: PathOrName | Pairs | None = None,
        *,
        source: str | None = None,
        to: str | None = None,
        encoding: str | None = None,
        columns: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **options: Any,
    ) -> "Scores":
        """BLEU and chrF on `corpus`; for a starter model, by default on the starter's test set."""
        from translator.evaluation import evaluate

        search = self._search(to, **options)
        pairs = self._test_set(corpus, source, search.to, encoding=encoding, columns=columns)
        warn_if_trained_on(scores := evaluate(self._engine, pairs, search, progress))
        return scores

    def _test_set(
        self, corpus: PathOrName | Pairs | None, source: str | None, to: str | None, **reading: Any
    ) -> "Corpus":
        from translator.evaluation import read_test_set

        spec = _path_text(corpus) if isinstance(corpus, str | os.PathLike | None) else as_pairs(corpus)
        pairs = read_test_set(self._engine.checkpoint.metadata, spec, source, to, **reading)
        warn(pairs.notes + pairs.drop_lines)
        return pairs


def _notebook_progress() -> Callable[[Event], None] | None:
    # Importing Rich changes the state of `random`, so a plain script must not import it.
    if "IPython" not in sys.modules:
        return None
    from translator.views.terminal.console import err

    if not err.is_jupyter:
        return None
    from translator.views.notebook import NotebookProgress

    return NotebookProgress().report


def warn_if_trained_on(scores: "Scores") -> None:
    if scores.trained_on:
        flattered = f"{scores.model} trained on {scores.trained_on:,} of these {scores.pairs:,} sentences"
        warn([f"{flattered}, which flatters its score. Test on pairs that were held out."])


def _path_text(path: PathOrName | None) -> str | None:
    return None if path is None else os.fspath(path)
