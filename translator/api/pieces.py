"""A model's tokenizer, for Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from translator.api.arguments import guarded
from translator.errors import UsageError

if TYPE_CHECKING:
    from translator.store.checkpoint import Checkpoint
    from translator.text.tokenizer import Piece


@guarded
class Pieces:
    """Text to pieces and back. A translation needs its `source`, from which it may copy names and numbers."""

    def __init__(self, checkpoint: "Checkpoint") -> None:
        self._tokenizer, self._size = checkpoint.tokenizer, len(checkpoint.transformer.output_table)

    def source_pieces(self, text: str) -> list["Piece"]:
        return self._tokenizer.source_pieces(text)

    def target_pieces(self, text: str, source: str) -> list["Piece"]:
        return self._tokenizer.target_pieces(text, source)

    def decode(self, ids: Sequence[int], source: str) -> str:
        if strays := [one for one in ids if not 0 <= one < self._size]:
            raise UsageError(
                f"There is no piece {strays[0]}. This model's ids are from 0 to {self._size - 1}."
            )
        return self._tokenizer.decode(ids, source)
