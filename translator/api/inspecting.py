"""The part of `Translator` that looks inside its model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, overload

from translator.api.arguments import guarded, warn
from translator.flags import options_from
from translator.inspection.options import InspectOptions

if TYPE_CHECKING:
    from translator.decoding.engine import Engine, Search
    from translator.inspection.activations import Activations
    from translator.inspection.survey import Survey
    from translator.model.probe import Probe
    from translator.views.page import Displayed


@guarded
class Inspecting:
    _engine: "Engine"
    _hooks: "Probe"
    _to: str | None

    @options_from(InspectOptions)
    def inspect(self, sentence: str | None = None, *, to: str | None = None, **options: Any) -> "Displayed":
        """Translate `sentence`, or else the example, and look inside. A notebook draws the result."""
        from translator.inspection.result import inspect
        from translator.views.page import Displayed

        result = inspect(self._engine, InspectOptions(sentence, to=to or self._to, **options), self._hooks)
        warn(result.warnings)
        return Displayed(result.focus, result.answer, result.effect)

    @options_from(InspectOptions)
    def survey(
        self,
        sentences: Sequence[str | Sequence[str]],
        *,
        to: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **options: Any,
    ) -> "Survey":
        """`inspect` with `why`, `find`, `ablate` or `window` for many sentences or pairs: means and spreads."""
        from translator.inspection.survey import survey

        asked = InspectOptions(to=to or self._to, many=True, **options)
        return survey(self._engine, sentences, asked, self._hooks, progress)

    @overload
    def activations(
        self, sentence: str, name: str = "*", *, to: str | None = None, target: str | None = None
    ) -> "Activations": ...

    @overload
    def activations(
        self, sentence: list[str], name: str = "*", *, to: str | None = None, target: list[str] | None = None
    ) -> "list[Activations]": ...

    def activations(
        self,
        sentence: str | list[str],
        name: str = "*",
        *,
        to: str | None = None,
        target: str | list[str] | None = None,
    ) -> "Activations | list[Activations]":
        """The tensors that `name` fits, such as "encoder.*.weights", for a sentence or for each of a list."""
        from translator.inspection.activations import read

        sentences = [sentence] if isinstance(sentence, str) else sentence
        targets = target if isinstance(target, list) else [target] * len(sentences)
        found = read(self._engine, sentences, name, self._search(to), targets)
        return found[0] if isinstance(sentence, str) else found

    def gradients(
        self,
        sentence: str,
        piece: int | str,
        name: str = "*",
        *,
        to: str | None = None,
        target: str | None = None,
    ) -> "Activations":
        """The gradient of a piece's log probability at each activation that `name` fits.

        `piece` is an index into the translation's pieces, or a word of it, which stands for its first piece.
        """
        from translator.inspection.activations import gradients

        return gradients(self._engine, sentence, piece, name, self._search(to), target)

    def _search(
        self, to: str | None, ablate: Sequence[str] = (), window: int | None = None, **options: Any
    ) -> "Search":
        """What a call's keywords ask of this model."""
        from translator.decoding.ablation import check_reachable, make_probe
        from translator.decoding.engine import Search

        check_reachable(model := self._engine.checkpoint.transformer, ablate, window)
        probe = make_probe(model.config, ablate, window, self._hooks)
        return Search(to=to or self._to, probe=probe, **options)
