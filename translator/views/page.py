"""An inspection as one HTML file that works offline, and in a notebook."""

import json
from html import escape
from importlib.resources import files
from string import Template

from translator.inspection.result import Inspection
from translator.inspection.trace import KINDS
from translator.views import wording
from translator.views.console import plain
from translator.views.inspection import lines
from translator.views.screenshot import screenshot
from translator.views.svg import HEAD_COLOURS, ROW


class Displayed(Inspection):
    """An inspection that shows itself in a notebook."""

    @classmethod
    def of(cls, result: Inspection) -> "Displayed":
        return cls(result.focus, result.answer, result.effect, result.warnings)

    def _repr_html_(self) -> str:
        # A frame keeps the page's script and styles apart from the notebook's.
        height = 280 + ROW * max(len(self.focus.queries), len(self.focus.keys))
        look = f'title="Attention" sandbox="allow-scripts" style="width:100%;height:{height}px;border:0"'
        return f'<iframe {look} srcdoc="{escape(page(self))}"></iframe>'


def page(result: Inspection) -> str:
    """Every head of every kind is in it. The request sets only what is shown first."""
    focus = result.focus
    trace, guided = focus.trace, focus.engine.checkpoint.metadata.guided
    kinds = {}
    for kind in KINDS:
        layers: dict[int, list[dict[str, object]]] = {}
        for head, weights in trace.maps(kind).items():
            thousandths = (weights * 1000).round().astype(int).tolist()
            layers.setdefault(head.layer, []).append(
                {"badges": wording.badges(focus, head), "weights": thousandths}
            )
        if layers:
            queries, keys = (
                [[plain(w.text), w.special] for w in words(kind)] for words in (trace.queries, trace.keys)
            )
            kinds[kind] = {
                "title": wording.TITLES[kind],
                "queries": queries,
                "keys": keys,
                "layers": [*layers.values()],
            }
    usual = guided[0] if guided and focus.kind == "encoder" else 1
    data = {
        "kinds": kinds,
        "colours": HEAD_COLOURS,
        "kind": focus.kind if focus.kind in kinds else "cross",
        "layer": focus.head.layer if focus.head else focus.options.layer or usual,
        "head": focus.head.head if focus.head else focus.options.head,
        "word": focus.word if focus.kind in kinds else 0,
    }
    asked = result.answer or result.effect
    ablations = wording.ablations(focus)
    folder = files("translator.views")
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        source=escape(plain(trace.source.text)),
        translation=escape(plain(result.translation)),
        model=escape(plain(focus.engine.checkpoint.name + (f", with {ablations}" if ablations else ""))),
        answer=screenshot(lines(result, 80), dark=False) if asked else "",
        data=json.dumps(data, separators=(",", ":")).replace(
            "<", "\\u003c"
        ),  # so that no word ends the script
        script=(folder / "page.js").read_text("utf-8"),
    )
