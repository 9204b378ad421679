"""One head, and the translation, at each snapshot that training kept."""

from dataclasses import dataclass, replace
from typing import Any

from translator.code import code_of
from translator.decoding.engine import Engine
from translator.errors import TranslatorError
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array, trace
from translator.store.checkpoint import assemble, read_checkpoint


@dataclass(frozen=True)
class Frame:
    step: int
    translation: str  # the snapshot's own
    weights: Array  # (queries, keys), with the finished model's translation as the decoder's input


@dataclass(frozen=True)
class History(Answer):
    frames: list[Frame]

    def for_json(self, focus: Focus) -> dict[str, Any]:
        assert focus.head
        return {"history": focus.describe(focus.head, frames=self.frames)}


def answer(focus: Focus) -> History:
    final, now, head = focus.engine.checkpoint, focus.trace, focus.head
    snapshots = {}
    if final.path:
        stored, record = read_checkpoint(final.path, whole=True, code=code_of(final.transformer))
        if stored.metadata != final.metadata:
            raise TranslatorError(
                f"{final.name} was trained again after it was loaded, so its snapshots are another run's. "
                "Load it again, or restart the explorer."
            )
        snapshots = record.snapshots
    if not snapshots or head is None:
        raise TranslatorError(
            f"{final.name} has no snapshots from its training: pretrained and very large models keep none. "
            "Run 'translator train', then 'translator inspect --history'."
        )
    frames = []
    # The best weights are kept, which need not be the last: later snapshots are not this model's past.
    for step in sorted(step for step in snapshots if step < final.metadata.steps):
        model = assemble(final.transformer.config, snapshots[step], code_of(final.transformer))
        engine = Engine(replace(final, transformer=model))
        own = engine.search([now.source.text], replace(focus.search, retry=False))[0][0]
        weights = trace(model, now.source, now.target, focus.probe).maps(focus.kind)[head]
        frames.append(Frame(step, engine.text(own), weights))
    return History([*frames, Frame(final.metadata.steps, now.translation, focus.maps[head])])
