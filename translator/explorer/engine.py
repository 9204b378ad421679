"""An engine for many readers: it remembers its searches, and runs those that arrive together as one batch."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from translator.decoding.engine import Engine
from translator.decoding.search import Beam, Choices, Hypothesis
from translator.explorer.turns import PATIENCE, Turns
from translator.model.probe import NO_PROBE, Probe
from translator.store.checkpoint import Checkpoint

LONG = 200  # characters. A longer sentence is searched alone, since a batch waits for its slowest.
Results = dict[str, list[Hypothesis]]  # by sentence


class Settings(NamedTuple):
    """The arguments of `Engine.search`, in its order. Searches can share a batch only if these are equal."""

    to: str | None
    beam: int
    n_best: int
    probe: Probe
    retry: bool


class SharedEngine(Engine):
    def __init__(self, checkpoint: Checkpoint, turns: Turns) -> None:
        super().__init__(checkpoint)
        self._turns, self._lock = turns, Lock()
        self._open_batches: dict[Settings, tuple[list[str], Future[Results]]] = {}
        # A sentence's trace, its warnings and each ablation's "before" all need the same search.
        self._remembered = lru_cache(maxsize=256)(self._search_in_batch)

    def search(
        self,
        sentences: Sequence[str],
        to: str | None = None,
        beam: int = 4,
        n_best: int = 1,
        probe: Probe = NO_PROBE,
        retry: bool = True,
        new_beam: Callable[[int, int, int, int], Beam] = Beam,
    ) -> list[list[Hypothesis]]:
        settings = Settings(to, beam, n_best, probe, retry)
        if new_beam is not Beam:  # The caller wants to watch this search.
            return self._search_alone(sentences, settings, new_beam)
        return self._remembered(tuple(sentences), settings)

    def _search_in_batch(self, sentences: tuple[str, ...], settings: Settings) -> list[list[Hypothesis]]:
        if sum(map(len, sentences)) > LONG:
            return self._search_alone(sentences, settings)
        with self._lock:
            is_first = settings not in self._open_batches
            batch, results = self._open_batches.setdefault(settings, ([], Future()))
            batch += sentences
        self._turns.let_others_go()  # Those who are waiting get as far as this line, and so join the batch.
        if is_first:
            with self._lock:
                del self._open_batches[settings]
            distinct = list(dict.fromkeys(batch))
            try:
                results.set_result(dict(zip(distinct, super().search(distinct, *settings), strict=True)))
            except Exception:  # It may be about any reader's sentence, so each now searches for their own.
                results.set_result({})
        found = results.result()
        return [found[one] for one in sentences] if found else self._search_alone(sentences, settings)

    def _search_alone(
        self, sentences: Sequence[str], settings: Settings, new_beam: Callable[..., Beam] = Beam
    ) -> list[list[Hypothesis]]:
        """A search that may take long, and so lets others go between its steps."""

        def pausing_beam(*sizes: int) -> Beam:
            beam = new_beam(*sizes)
            step = beam.step

            def pause_and_step(choices: Sequence[Choices]) -> None:
                self._turns.let_others_go(after=PATIENCE / 2)
                step(choices)

            beam.step = pause_and_step  # type: ignore[method-assign]
            return beam

        return super().search(sentences, *settings, pausing_beam)
