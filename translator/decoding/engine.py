"""Translate sentences: search, and search again where the result is no good."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from translator.code import OURS, Code, code_of, edits_of
from translator.decoding.ablation import activation_names
from translator.decoding.review import review
from translator.decoding.search import Ban, Beam, Hypothesis, beam_search
from translator.devices import choose_device
from translator.errors import TranslatorWarning, UsageError
from translator.fast.matrices import reorder_matrices, why_no_int8
from translator.flags import BeamOptions
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer
from translator.store.checkpoint import Checkpoint
from translator.store.loading import load
from translator.store.provenance import other_code
from translator.text.tokenizer import GAP

MAX_BEAM = 64
WIDE = 512  # A narrower model than this is fast enough without pruning its beam.
MARGIN, INT8_MARGIN = 1.5, 1.0  # See `Beam.is_hopeless`. --int8 asks for speed, so it prunes harder.
_BREAKS = re.compile(r"[ \x00-\x1f\x85\u2028\u2029]+")
# One piece four times in a row, a phrase three times, or a phrase of four or more pieces twice.
_LOOP = re.compile(r"(.)\1{3}|(..+?)\2{2}|(.{4,}?)\3", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Search(BeamOptions):
    """All that decides a translation, besides the model and the sentence."""

    to: str | None = None
    n_best: int = 1
    probe: Probe = NO_PROBE  # a caller's hooks, and those that carry out --ablate and --window
    retry: bool = True  # whether to search again after a blank or a loop, and to review the result


DEFAULT, GREEDY = Search(), Search(beam=1, retry=False)


class Engine:
    """The inference engine: a checkpoint that is ready to translate."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._margin = MARGIN if checkpoint.transformer.config.d_model >= WIDE else None
        # The edits that the user has been told of. With None, the user is told of none.
        self._announced: list[str] | None = None

    @classmethod
    def load(
        cls, model: str | None, device: str | None = None, code: Code = OURS, quiet: bool = False
    ) -> Self:
        """Warns in one line if the code is not the shipped one, or not the model's own, unless `quiet`."""
        chosen, checkpoint = choose_device(device), load(model, code)
        checkpoint.transformer.to(chosen)
        engine = cls(checkpoint)
        engine._announced = edits_of(checkpoint.transformer)
        if not quiet and (notice := code_notice(checkpoint)):
            warnings.warn(notice, TranslatorWarning, stacklevel=2)
        return engine

    def search(
        self, sentences: Sequence[str], search: Search = DEFAULT, new_beam: Callable[..., Beam] = Beam
    ) -> list[list[Hypothesis]]:
        """The best translations of each sentence, best first."""
        if not (1 <= search.beam <= MAX_BEAM and 1 <= search.n_best <= MAX_BEAM):
            raise UsageError(f"The beam and the number of alternatives must be from 1 to {MAX_BEAM}.")
        width, n_best, probe = max(search.beam, search.n_best), search.n_best, search.probe
        metadata, end = self.checkpoint.metadata, self.checkpoint.transformer.config.end_id
        prefix = metadata.targets[metadata.target(search.to)]
        encoded = self.checkpoint.tokenizer.encode_sources(sentences)
        model, edits = self.checkpoint.transformer, edits_of(self.checkpoint.transformer)
        if self._announced is not None and edits and edits != self._announced:
            self._announced = edits
            warnings.warn(code_notice(self.checkpoint), TranslatorWarning, stacklevel=2)
        # Reordering the matrices takes a moment, which a few sentences would not earn back.
        if not edits and (len(sentences) > 4 or "_reordered" in vars(self)):
            model = self._reordered
        results: list[list[Hypothesis]] = [[] for _ in sentences]

        def run(indices: Sequence[int], stretch: int, ban: Ban | None) -> None:
            """Search these sentences. A translation may be about `stretch` times as long as its source."""
            sources = [[*prefix, *encoded[i], end] for i in indices]
            beams = [new_beam(width, n_best, stretch * (len(encoded[i]) + 6), end) for i in indices]
            for one in beams:
                one.margin = self._margin if n_best == 1 else None  # Alternatives may be far behind.
            for i, hypotheses in zip(indices, beam_search(model, sources, beams, probe, ban), strict=True):
                results[i] = [one._replace(source=sentences[i]) for one in hypotheses]

        run(range(len(sentences)), 2, None)
        if search.retry:
            failed = [i for i, ids in enumerate(encoded) if not self._acceptable(ids, results[i][0])]
            run(failed, 4, self._ban)
        if search.retry and metadata.weakest_below:
            reviewed = review(self.checkpoint, [found[0] for found in results], probe)
            results = [[best, *found[1:]] for best, found in zip(reviewed, results, strict=True)]
        return results

    def use_int8(self) -> str | None:
        """Search with 8-bit products from now on, or else say why that would gain nothing."""
        if not (reason := why_no_int8(self.checkpoint.transformer)):
            self._reordered = reorder_matrices(self.checkpoint.transformer, int8=True)
            self._margin = self._margin and INT8_MARGIN
        return reason

    def lend_model(self) -> Transformer:
        """The model, for a caller who may change it. Search drops its faster copy, which would miss a change."""
        self._reordered = self.checkpoint.transformer
        return self._reordered

    def text(self, hypothesis: Hypothesis) -> str:
        # Byte pieces could spell a line break, which would shift every later line.
        return _BREAKS.sub(" ", self.checkpoint.tokenizer.decode(hypothesis.ids, hypothesis.source)).strip()

    @cached_property
    def _reordered(self) -> Transformer:
        return reorder_matrices(self.checkpoint.transformer)

    def _acceptable(self, source: list[int], best: Hypothesis) -> bool:
        return best.ended and bool(self.text(best)) and (not _loops(best.ids) or _loops(source))

    def _ban(self, so_far: list[int]) -> list[int]:
        """The pieces that would begin a translation with a blank, or repeat three pieces that it has already."""
        if not so_far:
            return self._blanks
        return [so_far[i + 2] for i in range(len(so_far) - 2) if so_far[i : i + 2] == so_far[-2:]]

    @cached_property
    def _blanks(self) -> list[int]:
        rows = len(self.checkpoint.transformer.output_table)
        spell = self.checkpoint.tokenizer.target.decode
        return [piece for piece in range(rows) if not _BREAKS.sub("", spell([piece])).strip().strip(GAP)]


def code_notice(checkpoint: Checkpoint) -> str:
    """What a user should know of the code that is about to run this model. It is empty for the usual case."""
    model, sentences = checkpoint.transformer, []
    code = code_of(model)
    if edits := edits_of(model):
        sentences.append(f"Running {' and '.join(edits)} on the plain path, without speed-ups.")
    if unused := code.unused(model.config):
        sentences.append(f"This kind of model has no {' or '.join(unused)}, so yours is not called.")
    rotary = edits and model.config.positions == "rotary"
    if rotary and not any(name.endswith("self_attention.q") for name in activation_names(model)):
        sentences.append(
            "`probe.attend` applies this model's rotary positions, and your code does not call it."
        )
    if other := other_code(checkpoint.name, checkpoint.metadata, code):
        sentences.append(other)
    return " ".join(sentences)


def _loops(ids: list[int]) -> bool:
    return _LOOP.search("".join(map(chr, ids))) is not None
