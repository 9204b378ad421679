// Two sentences side by side in one head, and the heads that differ most between them.

import { glossary, headPicker, wordPicker } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { Focus, headName, keySide, querySide } from "./focus.js";
import { ranking } from "./grid.js";
import { finding, headLines, headTitle } from "./head.js";
import { t } from "./language.js";
import { lines } from "./lines.js";
import { problem, warnings } from "./messages.js";
import { changes } from "./sentences.js";
import { go } from "./state.js";

export async function compare(focus) {
  const { kind, state, traced } = focus;
  const hint = html("p.finding", {}, t().compareHow);
  if (!state.other?.trim()) return hint;
  const body = await focus.ask("compare", { kind, word: focus.row(kind), other: state.other }).then(
    (found) => sideBySide(focus, found),
    (error) => [wordPicker(focus, kind), problem(error)],
  );
  return [state.other === traced.source && hint, headTitle(focus.head), headPicker(focus), body];
}

function sideBySide(focus, found) {
  const { kind, head, traced, state } = focus;
  const other = new Focus(state, found.other);
  const twin = other.heads(kind).find((one) => headName(one) === headName(head));
  const [queries, keys] = [other.queries(kind), other.keys(kind)];
  const sides = [querySide(kind), keySide(kind)];
  const column = (ours, theirs, ...pictures) =>
    html(
      "div.framed",
      {},
      html("p", { dir: "auto" }, changes(ours.source, theirs.source)),
      html("p.translated", { dir: "auto" }, changes(ours.translation, theirs.translation)),
      pictures,
    );
  return [
    warnings(found.other),
    html(
      "div.columns",
      {},
      column(
        traced,
        found.other,
        finding(focus.word(kind), focus.keys(kind), head.weights[focus.row(kind)]),
        headLines(focus, head.weights),
      ),
      column(
        found.other,
        traced,
        found.twin == null
          ? note(t().noTwin(focus.word(kind).name))
          : [
              finding(queries[found.twin], keys, twin.weights[found.twin]),
              lines("other-lines", { queries, keys, weights: twin.weights, sides, chosen: { row: found.twin } }),
            ],
      ),
    ),
    found.moved?.some(Boolean) && [
      html("h3", {}, t().whichMoved),
      paragraph(t().moved(focus.word(kind).name)),
      ranking(focus.heads(kind), found.moved, (one) => go({ layer: one.layer, head: one.head })),
    ],
    glossary(
      keys,
      focus.heads(kind).some((one) => one.guided),
    ),
  ];
}
