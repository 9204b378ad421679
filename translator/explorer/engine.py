"""An engine for many readers: it remembers its searches, and runs those that arrive together as one batch."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import lru_cache
from threading import Lock

from translator.decoding.engine import DEFAULT, Engine, Search
from translator.decoding.search import Beam, Choices, Hypothesis
from translator.explorer.turns import PATIENCE, Turns
from translator.store.checkpoint import Checkpoint

LONG = 200  # characters. A longer sentence is searched alone, since a batch waits for its slowest.
Results = dict[str, list[Hypothesis]]  # by sentence


class SharedEngine(Engine):
    def __init__(self, checkpoint: Checkpoint, turns: Turns) -> None:
        super().__init__(checkpoint)
        self._turns, self._lock = turns, Lock()
        # Sentences share a batch only if they ask for the same search.
        self._open_batches: dict[Search, tuple[list[str], Future[Results]]] = {}
        # A sentence's trace, its warnings and each ablation's "before" all need the same search.
        self._remembered = lru_cache(maxsize=256)(self._search_in_batch)

    def search(
        self, sentences: Sequence[str], search: Search = DEFAULT, new_beam: Callable[..., Beam] = Beam
    ) -> list[list[Hypothesis]]:
        if new_beam is not Beam:  # The caller wants to watch this search.
            return self._search_alone(sentences, search, new_beam)
        return self._remembered(tuple(sentences), search)

    def _search_in_batch(self, sentences: tuple[str, ...], search: Search) -> list[list[Hypothesis]]:
        if sum(map(len, sentences)) > LONG:
            return self._search_alone(sentences, search)
        with self._lock:
            is_first = search not in self._open_batches
            batch, results = self._open_batches.setdefault(search, ([], Future()))
            batch += sentences
        self._turns.let_others_go()  # Those who are waiting get as far as this line, and so join the batch.
        if is_first:
            with self._lock:
                del self._open_batches[search]
            distinct = list(dict.fromkeys(batch))
            try:
                results.set_result(dict(zip(distinct, super().search(distinct, search), strict=True)))
            except Exception:  # It may be about any reader's sentence, so each now searches for their own.
                results.set_result({})
        found = results.result()
        return [found[one] for one in sentences] if found else self._search_alone(sentences, search)

    def _search_alone(
        self, sentences: Sequence[str], search: Search, new_beam: Callable[..., Beam] = Beam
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

        return super().search(sentences, search, pausing_beam)
