// One piece's way through one head: q·k, the softmax, and the weighted sum.

import { wordPicker } from "./controls.js";
import { finding, html, note, paragraph, scroller, table, tr } from "./dom.js";
import { formula, typeset, verified } from "./formulas.js";
import { t } from "./language.js";
import { argmax, fixed } from "./numbers.js";
import { bar, list, scaleOf, strip, vector } from "./pictures.js";

export async function arithmetic(focus) {
  const { kind, layer, head } = focus.head;
  const body = await focus.draw("explain", { kind, word: focus.row(kind), layer, head }, (steps) =>
    worked(focus, steps),
  );
  return [wordPicker(focus, kind), body];
}

/** The other pictures show words, so this says how the table's one piece comes to their number. */
function severalPieces({ word, pieces, top_word: key, on_top_word: weights }) {
  const mean = weights.reduce((sum, weight) => sum + weight) / weights.length;
  const sum = `(${weights.map((weight) => fixed(weight)).join(" + ")}) ÷ ${weights.length} = ${fixed(mean)}`;
  return html("p", { id: "pooling" }, t().arithmetic.several(word, pieces.join(" + "), key, sum));
}

function worked(focus, steps) {
  const { kind, config, head } = focus;
  const texts = t().arithmetic;
  const [keyScale, valueScale] = [scaleOf(...steps.k), scaleOf(...steps.v)];
  const number = (name) => (i) => fixed(steps[name][i]);
  // The server gives a step its title only if the title's formula gives the step's numbers.
  const { titles } = steps;
  const columns = [
    ["piece", texts.key, (i) => steps.keys[i]],
    ["k", "k", (i) => strip(steps.k[i], keyScale)],
    ...["dots", "scaled", "scores"].map((name) => titles[name] && [name, typeset(titles[name]), number(name)]),
    ["weights", titles.weights ?? texts.weight, (i) => bar(steps.weights[i])],
    ["v", "v", (i) => strip(steps.v[i], valueScale)],
  ].filter(Boolean);
  const best = argmax(steps.weights);
  const cellsOf = (i) => columns.map(([name, , cell]) => html(`td.${name}`, {}, cell(i)));
  const rows = steps.keys.map((_, i) => html("tr", { class: i === best && "chosen" }, cellsOf(i)));
  const z = steps.heads[head.head - 1];
  const margin = (cells) => tr(columns.map(([name]) => html(`th.${name}`, {}, cells[name])));
  // The query stands over the keys and the sum under the values, so that their stripes can be compared.
  const header = [
    margin({ piece: "q", k: strip(steps.q) }),
    margin(Object.fromEntries(columns.map(([name, title]) => [name, title]))),
  ];
  const total = margin({ weights: typeset(titles.z ?? "z"), v: strip(z, valueScale) });
  return [
    finding(kind === "encoder" ? texts.of(steps.piece) : texts.step(steps.piece, steps.writes)),
    steps.pieces?.length > 1 && severalPieces(steps),
    html("h3", {}, texts.first),
    verified(focus, kind, "projections") &&
      paragraph((kind === "cross" ? texts.projectCross : texts.project)(config.d_k)),
    formula(focus, kind, "projections"),
    list("vectors", [vector("x", steps.input), vector("q", steps.q)]),
    html("h3", {}, texts.second),
    formula(focus, kind, "attention"),
    titles.weights && paragraph(texts.softmax),
    scroller("arithmetic", table("steps", header, rows, total)),
    html("h3", {}, texts.third),
    titles.z
      ? paragraph(texts.mixed, " ", titles.output && texts.joined(config.heads))
      : formula(focus, kind, "weighted_sum"),
    list("vectors", [
      ["z", strip(z, valueScale), t().numbers(config.d_k)],
      vector(titles.output ? typeset(titles.output) : t().flow.output, steps.output),
    ]),
    note(t().strips, " ", t().wordStart),
  ];
}
