// One head: its weights as lines or as a heat map, or the arithmetic that made them.

import { live } from "./answers.js";
import { arithmetic } from "./arithmetic.js";
import { ablationSwitch, badges, choice, glossary, headPicker, row, wordButton } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { headName, keySide, querySide } from "./focus.js";
import { formula } from "./formulas.js";
import { heat } from "./heat.js";
import { t } from "./language.js";
import { lines } from "./lines.js";
import { argmax, fixed } from "./numbers.js";
import { go } from "./state.js";

export const headTitle = (head) => html("h2", {}, t().headTitle(head), badges(head));

/** The lines of one map of the chosen kind, from the followed word. */
export function headLines(focus, weights, chosen = { row: focus.row(focus.kind) }) {
  const { kind } = focus;
  const sides = [querySide(kind), keySide(kind)];
  return lines("lines", { queries: focus.queries(kind), keys: focus.keys(kind), weights, sides, chosen });
}

export function finding(query, keys, weights) {
  const best = argmax(weights);
  return html("p.finding", {}, t().looksAt(query.name, keys[best].name, fixed(weights[best])));
}

function asLines(focus) {
  const { kind, head, followed } = focus;
  if (kind === "cross" && followed.side === "source") {
    // A word of the source is a key here. It stays the chosen word, and the lines show who looks at it.
    const weights = head.weights.map((one) => one[followed.index]);
    const best = argmax(weights);
    const names = [focus.keys(kind)[followed.index].name, focus.queries(kind)[best].name];
    const found = html("p.finding", {}, t().lookedAtBy(...names, fixed(weights[best])));
    return [found, headLines(focus, head.weights, { column: followed.index }), note(t().columnMeans)];
  }
  return [finding(focus.word(kind), focus.keys(kind), head.weights[focus.row(kind)]), headLines(focus, head.weights)];
}

function asHeat(focus) {
  const { kind, head } = focus;
  const chosen = focus.row(kind);
  const rows = focus.queries(kind).map((word, i) => wordButton(`heat-row-${i}`, word, querySide(kind), i === chosen));
  const columns = focus.keys(kind).map((word) => word.text);
  return [
    finding(focus.word(kind), focus.keys(kind), head.weights[chosen]),
    heat("heat", { rows, columns, values: head.weights, chosen, middle: argmax(head.weights[chosen]) }),
  ];
}

const MODES = { lines: asLines, heat: asHeat, arithmetic };

export async function oneHead(focus) {
  const { kind, head, state } = focus;
  const mode = Object.hasOwn(MODES, state.mode) ? state.mode : "lines";
  const modes = Object.keys(MODES).map((name) => [name, t().modes[name]]);
  const units = [false, true].map((pieces) => [pieces, t().units[Number(pieces)]]);
  const picture = html("div", {}, await MODES[mode](focus));
  const about = html(
    "div.about",
    {},
    mode !== "arithmetic" && [paragraph(t().attention[kind]), formula(focus, kind, "attention")],
    note(t().habit(t().habits[head.habit] ?? head.habit), " ", !state.pieces && mode !== "arithmetic" && t().pooled),
    head.off && note(t().offMeans),
    glossary([...focus.queries(kind), ...focus.keys(kind)], head.guided),
  );
  return [
    html("div.heading", {}, headTitle(head), ablationSwitch(focus, headName(head), t().headOn)),
    headPicker(focus),
    row(
      choice("mode", t().show, modes, mode, (name) => go({ mode: name })),
      live && choice("pieces", t().by, units, state.pieces, (pieces) => go({ pieces })),
    ),
    html("div", { class: mode === "lines" ? "beside" : "stacked" }, picture, about),
  ];
}
