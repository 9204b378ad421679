// One piece's way through one head: q·k, the softmax, and the weighted sum.

import { wordPicker } from "./controls.js";
import { html, note, paragraph, scroller } from "./dom.js";
import { formula, typeset } from "./formulas.js";
import { t } from "./language.js";
import { argmax, fixed } from "./numbers.js";
import { bar, list, scaleOf, strip } from "./pictures.js";

export async function arithmetic(focus) {
  const { kind, layer, head } = focus.head;
  const body = await focus.draw("explain", { kind, word: focus.row(kind), layer, head }, (steps) =>
    worked(focus, steps),
  );
  return [wordPicker(focus, kind), body];
}

function worked(focus, steps) {
  const { kind, config, head } = focus;
  const texts = t().arithmetic;
  const [keyScale, valueScale] = [scaleOf(...steps.k), scaleOf(...steps.v)];
  const number = (name) => (i) => fixed(steps[name][i]);
  const scoring = { scaled: `÷ √${config.d_k}`, cosine: "cos(q, k)", additive: "w · tanh(q + k)" }[config.score];
  const columns = [
    ["piece", texts.key, (i) => steps.keys[i]],
    ["k", "k", (i) => strip(steps.k[i], keyScale)],
    ["scaled", "dot"].includes(config.score) && ["dots", "q · k", number("dots")],
    scoring && ["scaled", scoring, number("scaled")],
    steps.bias.some(Boolean) && ["scores", "+ bias", number("scores")],
    ["weights", "softmax", (i) => bar(steps.weights[i])],
    ["v", "v", (i) => strip(steps.v[i], valueScale)],
  ].filter(Boolean);
  const best = argmax(steps.weights);
  const rows = steps.keys.map((_, i) =>
    html(
      "tr",
      { class: i === best && "chosen" },
      columns.map(([name, , cell]) => html(`td.${name}`, {}, cell(i))),
    ),
  );
  const z = steps.heads[head.head - 1];
  const margin = (cells) =>
    html(
      "tr",
      {},
      columns.map(([name]) => html(`th.${name}`, {}, cells[name])),
    );
  // The query stands over the keys and the sum under the values, so that their stripes can be compared.
  const header = [
    margin({ piece: "q", k: strip(steps.q) }),
    margin(Object.fromEntries(columns.map(([name, title]) => [name, title]))),
  ];
  const total = margin({ weights: "z = Σ w v", v: strip(z, valueScale) });
  return [
    html("h3", {}, texts.first),
    paragraph((kind === "cross" ? texts.projectCross : texts.project)(steps.piece, config.d_k)),
    formula(focus, kind, "projections"),
    list("vectors", [
      ["x", strip(steps.input), t().numbers(steps.input.length)],
      ["q", strip(steps.q), t().numbers(steps.q.length)],
    ]),
    html("h3", {}, texts.second),
    formula(focus, kind, "attention"),
    paragraph(texts.softmax),
    scroller(html("table.steps", {}, html("thead", {}, header), html("tbody", {}, rows), html("tfoot", {}, total))),
    html("h3", {}, texts.third),
    paragraph(texts.sum(config.heads)),
    list("vectors", [
      ["z", strip(z, valueScale), t().numbers(config.d_k)],
      [typeset("Concat(z) W^{O}"), strip(steps.output), t().numbers(steps.output.length)],
    ]),
    note(t().strips, " ", t().wordStart),
  ];
}
