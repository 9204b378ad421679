// One piece's way through one head: q·k, the softmax, and the weighted sum.

import { wordPicker } from "./controls.js";
import { html, note, paragraph, scroller } from "./dom.js";
import * as formulas from "./formulas.js";
import { t } from "./language.js";
import { argmax, fixed } from "./numbers.js";
import { bar, list, scaleOf, strip } from "./pictures.js";

export async function arithmetic(focus) {
  const { kind, config } = focus;
  const { layer, head } = focus.head;
  const steps = await focus.ask("explain", { kind, word: focus.row(kind), layer, head }).catch((error) => error);
  if (steps instanceof Error) return [wordPicker(focus, kind), html("p.problem", {}, steps.message)];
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
  const header = html(
    "tr",
    {},
    columns.map(([name, title]) => html(`th.${name}`, {}, title)),
  );
  return [
    wordPicker(focus, kind),
    html("h3", {}, texts.first),
    paragraph((kind === "cross" ? texts.projectCross : texts.project)(steps.piece, config.d_k)),
    formulas.projections(config, kind),
    list("vectors", [
      ["x", strip(steps.input), t().numbers(steps.input.length)],
      ["q", strip(steps.q), t().numbers(steps.q.length)],
    ]),
    html("h3", {}, texts.second),
    paragraph(texts.scores[config.score], " ", texts.softmax),
    scroller(html("table.steps", {}, html("thead", {}, header), html("tbody", {}, rows))),
    html("h3", {}, texts.third),
    paragraph(texts.sum(config.heads)),
    list("vectors", [
      ["z = Σ w v", strip(steps.heads[head - 1], valueScale), t().numbers(config.d_k)],
      [formulas.typeset("Concat(z) W^{O}"), strip(steps.output), t().numbers(steps.output.length)],
    ]),
    note(t().strips),
  ];
}
