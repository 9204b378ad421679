"""What a user asks of `inspect`. It imports no torch, so that a mistake is reported at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from translator.errors import TranslatorError, UsageError
from translator.flags import Ablate, Flag, To, Window

KINDS = ("encoder", "decoder", "cross")


class Question(NamedTuple):
    """What a question needs. Its name is its flag, its file in questions/, and its file in the terminal's views."""

    heads: Literal["none", "all", "one"] = "all"  # how many of the heads of its kind it is about
    excludes: tuple[str, ...] = ()  # the options that mean nothing to it
    kinds: tuple[str, ...] = KINDS  # the first is the default
    follows_word: bool = True  # whether a word is chosen for it when --word is left out


QUESTIONS = {
    "explain": Question("one"),
    "find": Question("all", ("word",)),
    "why": Question("none", ("target", "begin", "kind", "pieces")),
    "compare": Question("all", ("target",)),
    "align": Question("none", ("word", "pieces"), ("cross",), follows_word=False),
    "history": Question("one", ("target",)),
    "reach": Question("none", kinds=("encoder", "cross")),
    "flow": Question("none"),
    "next": Question("none", kinds=("cross", "decoder"), follows_word=False),
    "search": Question("none", ("word", "target", "begin"), ("cross", "decoder"), follows_word=False),
    "positions": Question("none"),
}
LOOK, ASK = "Where to look", "Questions (one at a time)"
_KIND = "encoder (the default), decoder, or cross: from target to source."


@dataclass(frozen=True)
class InspectOptions:
    """Each field with a `Flag` is a flag of `translator inspect` and a keyword of `Translator.inspect`."""

    sentence: str | None = None
    head: Annotated[int | None, Flag("Draw this head; the first is 1.", "N")] = None
    layer: Annotated[int | None, Flag("Look in this layer; the first is 1.", "N")] = None
    word: Annotated[str | None, Flag('Follow this word; it#2 is the second "it".', "WORD")] = None
    to: To = None

    kind: Annotated[str | None, Flag(_KIND, "KIND", LOOK)] = None
    pieces: Annotated[bool, Flag("Show the model's own pieces, not words.", panel=LOOK)] = False
    target: Annotated[str | None, Flag("Trace this translation, not the model's own.", "TEXT", LOOK)] = None

    flow: Annotated[bool, Flag("What happens to a word, from bottom to top?", panel=ASK)] = False
    next: Annotated[bool, Flag("What else could each piece have been?", panel=ASK)] = False
    search: Annotated[bool, Flag("Which translations did beam search try?", panel=ASK)] = False
    positions: Annotated[bool, Flag("How does the model know word order?", panel=ASK)] = False
    explain: Annotated[bool, Flag("How does a head compute its result?", panel=ASK)] = False
    find: Annotated[str | None, Flag("Which head links these words, as in it:animal?", "A:B", ASK)] = None
    compare: Annotated[str | None, Flag("Which heads move for this other sentence?", "SENTENCE", ASK)] = None
    why: Annotated[bool, Flag("With --compare: which head changes the translation?", panel=ASK)] = False
    align: Annotated[bool, Flag("Which word became which?", panel=ASK)] = False
    history: Annotated[bool, Flag("How did a head learn this?", panel=ASK)] = False
    reach: Annotated[bool, Flag("Which source words affect a word?", panel=ASK)] = False

    ablate: Ablate = ()
    window: Window = None
    begin: Sequence[int] | None = None  # piece ids that the translation must begin with; the model goes on
    many: bool = False  # the sentences come from a file or a list, and the answer is their mean

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise UsageError(f"There is no attention of kind '{self.kind}'. Choose {', '.join(KINDS)}.")
        if question := self.question:
            headless = ("layer", "head") if self.asked.heads == "none" else ()
            for other in (*QUESTIONS, *self.asked.excludes, *headless):
                if other != question and (question, other) != ("why", "compare") and self._has(other):
                    raise UsageError(f"--{question} and --{other} can't go together. Leave one of them out.")
            if self.kind not in (None, *self.asked.kinds):
                raise UsageError(f"--{question} can't go with --kind {self.kind}. Leave --kind out.")
        if self.many:
            self._check_for_many()
        elif self.why and self.compare is None:
            raise UsageError("--why needs two sentences. Add --compare SENTENCE, or -i FILE for many pairs.")
        if self.reach and self.target is not None and self.kind != "cross":
            raise UsageError("--reach and --target go together only with --kind cross. Add that.")
        if self.begin and self.target is not None:
            raise UsageError(
                "The model can't go on from a picked piece of a given translation. Leave one out."
            )
        if self.find is not None and not self.link:
            raise UsageError(f"--find needs two words around a colon, such as it:animal, not '{self.find}'.")
        texts = {"The sentence": self.sentence, "--target": self.target, "--compare": self.compare}
        for name, text in texts.items():
            if text is not None and not text.strip():
                raise UsageError(f"{name} is empty. Give some words in quotes, or leave it out.")
            if text and re.search("[\ud800-\udfff]", text):
                raise TranslatorError(f"{name} is not valid UTF-8. Check your terminal's encoding.")

    @property
    def question(self) -> str | None:
        return next(filter(self._has, QUESTIONS), None)

    @property
    def asked(self) -> Question:
        return QUESTIONS.get(self.question or "", Question())

    @property
    def experiment(self) -> bool:
        return bool(self.ablate) or self.window is not None

    @property
    def link(self) -> tuple[str, str] | None:
        """The two words of --find."""
        match = re.fullmatch(r"(.+?):(.+)", self.find or "")
        return (match[1], match[2]) if match else None

    def _check_for_many(self) -> None:
        if self.question not in ("why", "find", None) or not (self.question or self.experiment):
            raise UsageError("Many sentences can be asked --why, --find, --ablate or --window. Choose one.")
        looks = () if self.question == "find" else ("layer", "head", "kind")
        for name in ("sentence", "compare", "target", "word", *looks):
            if self._has(name):
                what = "a sentence" if name == "sentence" else f"--{name}"
                raise UsageError(f"A file of sentences can't go with {what}. Leave one of them out.")

    def _has(self, option: str) -> bool:
        value = getattr(self, option)
        return value is not None and value is not False
