// One head: its weights as lines or as a heat map, or the arithmetic that made them.

import { arithmetic } from "./arithmetic.js";
import { ablationSwitch, badges, choice, glossary, heading, headPicker, row, wordButton } from "./controls.js";
import { finding, html, note, paragraph } from "./dom.js";
import { headName, querySide } from "./focus.js";
import { formula } from "./formulas.js";
import { heat } from "./heat.js";
import { t } from "./language.js";
import { lines, rowLabel, strongestLink } from "./lines.js";
import { remarks } from "./messages.js";
import { argmax } from "./numbers.js";
import { live } from "./requests.js";
import { go } from "./state.js";

export const headTitle = (head) => html("h2", {}, t().headTitle(head), badges(head));

/** The lines of one map of the chosen kind, from the followed word. */
export const headLines = (focus, weights) => lines("lines", focus, weights, { row: focus.row(focus.kind) });

function asLines(focus) {
  const { kind, head, followed } = focus;
  if (kind !== "cross" || followed.side !== "source") return headLines(focus, head.weights);
  // A word of the source is a key here. It stays the chosen word, and the lines show who looks at it.
  return [lines("lines", focus, head.weights, { column: followed.index }), note(t().columnMeans)];
}

function asHeat(focus) {
  const { kind, head } = focus;
  const chosen = focus.row(kind);
  const rows = focus
    .subjects(kind)
    .map((word, i) => wordButton(`heat-row-${i}`, word, querySide(kind), i === chosen, rowLabel(focus, kind, i)));
  const columns = focus.keys(kind).map((word) => word.text);
  return [
    finding(strongestLink(focus, kind, head.weights, { row: chosen })),
    heat("heat", { rows, columns, values: head.weights, chosen, middle: argmax(head.weights[chosen]) }),
  ];
}

const MODES = { lines: asLines, heat: asHeat, arithmetic };

/** What the picture means. It claims a mask and a sum of 1 only where the server found them. */
function meaning({ kind, causal, sums_to_one: sums }) {
  const texts = t().attention;
  const mask = kind === "decoder" && (causal === false ? texts.unmasked : texts.masked);
  return [texts[kind], mask, sums === false ? texts.noSum : texts.sum].filter(Boolean).join(t().space);
}

export async function oneHead(focus) {
  const { kind, head, state } = focus;
  const mode = state.mode ?? "lines";
  const modes = Object.keys(MODES).map((name) => [name, t().modes[name]]);
  const units = [false, true].map((pieces) => [pieces, t().units[Number(pieces)]]);
  const picture = html("div", {}, await MODES[mode](focus), remarks(focus.traced));
  const about = html(
    "div.about",
    {},
    mode !== "arithmetic" && [paragraph(meaning(head)), formula(focus, kind, "attention")],
    note(t().habit(t().habits[head.habit] ?? head.habit), " ", !state.pieces && mode !== "arithmetic" && t().pooled),
    head.off && note(t().offMeans),
    glossary([...focus.queries(kind), ...focus.keys(kind)], head.guided),
  );
  return [
    heading(headTitle(head), ablationSwitch(focus, headName(head), t().headOn)),
    headPicker(focus),
    row(
      choice("mode", t().show, modes, mode, (name) => go({ mode: name })),
      live && choice("pieces", t().by, units, state.pieces, (pieces) => go({ pieces })),
    ),
    html("div", { class: mode === "lines" ? "beside" : "stacked" }, picture, about),
  ];
}
