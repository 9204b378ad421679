"""What a reader asks about: a model, a sentence, and what has been done to the model."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct, structs

from translator.decoding.ablation import parse_part
from translator.errors import TranslatorError
from translator.explorer.models import Models, Served
from translator.inspection.choices import choose_focus, example
from translator.inspection.focus import Focus
from translator.inspection.options import InspectOptions
from translator.inspection.trace import NotReported, can_begin


class Subject(Struct, frozen=True, forbid_unknown_fields=True):
    """Each field except `model` is a field of InspectOptions too."""

    model: str | None = None
    sentence: str | None = None
    to: str | None = None
    target: str | None = None
    ablate: tuple[str, ...] = ()
    window: int | None = None
    pieces: bool = False
    begin: tuple[int, ...] = ()


def trace(served: Served, subject: Subject) -> Focus:
    if subject.sentence is not None and not subject.sentence.strip():
        raise TranslatorError("The sentence is empty. Type some words.")
    fields = structs.asdict(subject)
    del fields["model"]
    fields |= {"to": subject.to or served.to, "target": (subject.target or "").strip() or None}
    kind = "encoder" if served.engine.checkpoint.transformer.config.encoder == "attention" else "cross"
    try:
        return choose_focus(served.engine, InspectOptions(kind=kind, **fields), served.hooks)
    except NotReported:  # A learner's layers may report no heads. The views that need none still work.
        return choose_focus(served.engine, InspectOptions(flow=True, **fields), served.hooks)


def settle(models: Models, subject: Subject) -> tuple[Served, Subject, list[str]]:
    """`subject` with its defaults filled in and without what its model lacks, and a list of what was dropped.

    It comes from an address, which may have been mangled, or made for a model that has since changed.
    """
    dropped = []

    def checked(name: str, value: str, check: Callable[[str], object]) -> str | None:
        with suppress(TranslatorError):
            return str(check(value))
        dropped.append(f"{name}={value}")
        return None

    known = subject.model is None or subject.model in models.names()
    served = models.open(subject.model if known else None)
    if not known:
        dropped.append(f"model={subject.model}")
    model, metadata = served.engine.checkpoint.transformer, served.engine.checkpoint.metadata
    to = checked("to", subject.to, metadata.target) if subject.to else None
    parts = (checked("ablate", part, lambda text: parse_part(text, model.config)) for part in subject.ablate)
    ablate = tuple(dict.fromkeys(filter(None, parts)))
    begin = subject.begin
    # Piece numbers mean nothing to another model, and a typed translation leaves nothing to pick.
    if begin and (not known or subject.target or not can_begin(model, begin)):
        dropped.append(f"begin={','.join(map(str, begin))}")
        begin = ()
    sentence = subject.sentence
    if sentence is None:
        sentence = example_for(served) or ""
    changes = dict(model=served.name, sentence=sentence, to=to or served.to, ablate=ablate, begin=begin)
    return served, structs.replace(subject, **changes), dropped


def example_for(served: Served) -> str | None:
    with suppress(TranslatorError):
        return example(served.engine.checkpoint.metadata.source_language)
    return None
