"""Translate sentences: sort them into batches, search, and search again where the result is no good."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from translator.decoding.devices import choose_device
from translator.decoding.packed import packed
from translator.decoding.search import Ban, Hypothesis, beam_search
from translator.errors import UsageError
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer
from translator.store.bundle import Bundle, load
from translator.tokenizer import GAP

MAX_BEAM = 64
BATCH_PIECES = 7168  # source pieces times the beam; it bounds the cache's memory
BATCH_ROWS = 256  # sentences times the beam
_LOOP = re.compile(r"(.)\1{3}|(..+?)\2{2}|(.{4,}?)\3", re.DOTALL)


class Engine:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @classmethod
    def load(cls, model: str | None, device: str | None = None) -> "Engine":
        chosen, bundle = choose_device(device), load(model)
        bundle.transformer.to(chosen)
        return cls(bundle)

    def search(
        self,
        sentences: Sequence[str],
        to: str | None = None,
        beam: int = 4,
        n_best: int = 1,
        probe: Probe = NO_PROBE,
        retry: bool = True,
    ) -> list[list[Hypothesis]]:
        """The best translations of each sentence. With `retry`, none is blank or caught in a loop."""
        if not (1 <= beam <= MAX_BEAM and 1 <= n_best <= MAX_BEAM):
            raise UsageError(f"The beam and the number of alternatives must be from 1 to {MAX_BEAM}.")
        beam = max(beam, n_best)
        card, end = self.bundle.card, self.bundle.transformer.config.end_id
        prefix = card.targets[card.target(to)]
        encoded = self.bundle.tokenizer.encode_sources(sentences)
        # Packing takes as long as it saves on a few sentences.
        model = self._packed if len(sentences) > 4 or "_packed" in vars(self) else self.bundle.transformer
        results: list[list[Hypothesis]] = [[] for _ in sentences]

        def run(indices: Sequence[int], stretch: int, ban: Ban | None) -> None:
            for batch in _batches(indices, [len(prefix) + len(ids) for ids in encoded], beam):
                sources = [[*prefix, *encoded[i], end] for i in batch]
                limits = [stretch * (len(encoded[i]) + 6) for i in batch]
                found = beam_search(model, sources, limits, beam, n_best, probe, ban)
                for i, hypotheses in zip(batch, found, strict=True):
                    results[i] = hypotheses

        run(range(len(sentences)), 2, None)
        if retry:
            run([i for i, ids in enumerate(encoded) if not self._sound(ids, results[i][0])], 4, self._ban)
        return results

    def text(self, hypothesis: Hypothesis) -> str:
        # Byte pieces could spell a line break, which would shift every later line.
        return re.sub(
            r"[ \x00-\x1f\x85\u2028\u2029]+", " ", self.bundle.tokenizer.target.decode(hypothesis.ids)
        ).strip()

    @cached_property
    def _packed(self) -> Transformer:
        return packed(self.bundle.transformer)

    def _sound(self, source: list[int], best: Hypothesis) -> bool:
        return best.ended and bool(self.text(best)) and (not _loops(best.ids) or _loops(source))

    def _ban(self, so_far: list[int]) -> list[int]:
        """No blank start, and no three pieces in a row twice."""
        if not so_far:
            return self._blanks
        return [so_far[i + 2] for i in range(len(so_far) - 2) if so_far[i : i + 2] == so_far[-2:]]

    @cached_property
    def _blanks(self) -> list[int]:
        rows = len(self.bundle.transformer.output_table)
        return [piece for piece in range(rows) if not self.text(Hypothesis([piece], 0)).strip(GAP)]


def _loops(ids: list[int]) -> bool:
    return _LOOP.search("".join(map(chr, ids))) is not None


def _batches(indices: Sequence[int], lengths: list[int], beam: int) -> Iterator[list[int]]:
    """Sentences of like length together, so that little is padding."""
    ordered = sorted(indices, key=lambda i: -lengths[i])
    while ordered:
        count = max(1, min(BATCH_ROWS, BATCH_PIECES // (lengths[ordered[0]] + 1)) // beam)
        yield ordered[:count]
        ordered = ordered[count:]
