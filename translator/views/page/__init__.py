"""The one page, which the explorer serves live, and which is saved with its answers for a file or a notebook.

page.html, page.css and modules/ are the page itself. modules/main.js is the place to begin reading.
"""

from collections.abc import Iterator
from contextlib import suppress
from html import escape
from importlib.resources import files
from string import Template
from typing import Any
from urllib.parse import quote

import msgspec

from translator.decoding.ablation import Kind
from translator.inspection.focus import Focus
from translator.inspection.questions.align import counterparts
from translator.inspection.questions.compare import Comparison
from translator.inspection.questions.find import Link
from translator.inspection.result import Inspection
from translator.inspection.trace import KINDS, NotReported
from translator.inspection.words import names
from translator.views.page.data import PageQuestion, page_data

SPARE_BYTES = 1_500_000  # a saved page stops taking answers that nobody asked for at this size
SPARE_ANSWERS = 80  # or at this number, since each takes a pass of the model
FIRST_HEADS = 16  # the heads whose arithmetic is saved before the vectors, which are far larger


class Displayed(Inspection):
    """An inspection that shows itself in a notebook."""

    def _repr_html_(self) -> str:
        # A frame keeps the page's script and styles apart from the notebook's.
        look = 'title="Inside a Transformer" sandbox="allow-scripts" style="width:100%;height:900px;border:0"'
        return f'<iframe {look} srcdoc="{escape(page(self))}"></iframe>'


def page(result: Inspection) -> str:
    """The page for one sentence. It needs no server, and opens on the question that was asked."""
    focus, opening = result.focus, _opening(result)
    saved: dict[PageQuestion, str] = {}

    def save(question: PageQuestion) -> int:
        with suppress(NotReported):  # The page says that it lacks this answer.
            saved[question] = _json(page_data(focus, question))
        return len(saved.get(question, ""))

    for question in _needed(focus):
        save(question)
    room = SPARE_BYTES
    for question in [one for one in dict.fromkeys(_likely(focus)) if one not in saved][:SPARE_ANSWERS]:
        if (room := room - save(question)) < 0:
            break
    answers = [(question, msgspec.Raw(text)) for question, text in saved.items()]
    return assemble(focus.trace.sentence, {"opening": opening, "answers": answers})


def assemble(title: str, data: dict[str, Any]) -> str:
    """The page as one text. `data` has the state to open on; without "answers" in it, the page is live."""
    folder = files(__name__)
    # A module in a data: URL has no folder, so its imports go by names that the import map lists.
    sources = {
        f"page/{file.name}": file.read_text("utf-8").replace('from "./', 'from "page/')
        for file in (folder / "modules").iterdir()
        if file.name.endswith(".js")
    }
    modules = {
        name: "data:text/javascript;charset=utf-8," + quote(text, safe=" !$&'()*+,/:;=>@[]{|}")
        for name, text in sorted(sources.items())
    }
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        title=escape(title),
        style=(folder / "page.css").read_text("utf-8"),
        modules=_json({"imports": modules}),
        data=_json(data),
    )


def _json(value: Any) -> str:
    """JSON in which no word can end the script element around it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _opening(result: Inspection) -> dict[str, Any]:
    """The fields of modules/state.js that show what was asked."""
    focus, options = result.focus, result.focus.options
    head = result.answer.ranking[0][0] if isinstance(result.answer, Comparison) else focus.head
    unasked = "heads" if options.ablate and not head else "head"
    views = {None: unasked, "explain": "head", "find": "heads"}
    return {
        "view": views.get(options.question, options.question),
        "mode": "arithmetic" if options.explain else None,
        "kind": focus.kind,
        "layer": head.layer if head else options.layer,
        "head": head.head if head else options.head,
        "side": "source" if focus.kind == "encoder" else "target",
        "word": names(focus.queries)[focus.word],
        "link": names(focus.keys)[result.answer.key] if isinstance(result.answer, Link) else None,
        "other": options.compare,
        "ablate": [str(part) for part in focus.ablated],
        "window": options.window,
        "pieces": options.pieces,
        "begin": list(options.begin or ()),
    }


def _needed(focus: Focus) -> Iterator[PageQuestion]:
    """The questions that have one answer for the whole sentence, and the one that was asked."""
    options, head = focus.options, focus.head[1:] if focus.head else (1, 1)
    yield from (PageQuestion("sentence"), PageQuestion("next"), PageQuestion("search"), PageQuestion("align"))
    yield from (PageQuestion("positions", "encoder"), PageQuestion("positions", "decoder"))
    if options.why:
        yield PageQuestion("why", other=str(options.compare))
    elif options.question not in (None, "next", "search", "align", "positions", "find"):
        word = 0 if options.history else focus.word  # the snapshots hold every word's row
        yield PageQuestion(str(options.question), focus.kind, word, *head, options.compare or "")
    yield PageQuestion("flow", focus.kind, focus.word)


def _likely(focus: Focus) -> Iterator[PageQuestion]:
    """What a reader may click next, the likeliest first."""
    trace = focus.trace
    to_target, to_source = counterparts(focus.engine.checkpoint, trace)
    at = focus.word + 1 if focus.kind == "cross" else focus.word
    source, target = (at, to_target[at]) if focus.kind == "encoder" else (to_source[at], at)
    rows = dict(encoder=source, decoder=min(target, len(trace.target.words) - 1), cross=max(0, target - 1))

    def arithmetic(kind: Kind) -> list[PageQuestion]:
        """An "explain" for each head: first the chosen one, the guided one, and those with one heavy weight."""
        real = [not key.special for key in trace.keys(kind)]
        top = {head: weights[rows[kind], real].max(initial=0) for head, weights in trace.maps(kind).items()}
        heads = sorted(top, key=lambda head: (head != focus.head, not focus.guided(head), -top[head]))
        return [PageQuestion("explain", kind, rows[kind], head.layer, head.head) for head in heads]

    yield from arithmetic(focus.kind)[:FIRST_HEADS]
    yield from (PageQuestion("flow", kind, rows[kind]) for kind in KINDS)
    for kind in KINDS:
        yield from arithmetic(kind)
    for kind in KINDS:
        yield from (PageQuestion("flow", kind, word) for word in range(len(trace.queries(kind))))
