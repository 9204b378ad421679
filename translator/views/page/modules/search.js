// Beam search as a tree that grows down the page, one row for each step.

import { html, note, paragraph, scroller, svg } from "./dom.js";
import { formula } from "./formulas.js";
import { t } from "./language.js";
import { fixed } from "./numbers.js";
import { list } from "./pictures.js";

const DROPPED = 2; // dropped branches that are drawn beside those that the beam held
const FATES = ["best", "kept", "finished", "stopped", "dropped"];

export async function search(focus) {
  const { width, steps, finished, rejected } = await focus.ask("search");
  const columns = width + DROPPED;
  const edge = (branch, i) => {
    const [from, to] = [branch.parent + 0.5, i + 0.5];
    return svg("path", { class: branch.best ? "best" : branch.fate, d: `M${from} 0C${from} .6 ${to} .4 ${to} 1` });
  };
  const node = (branch) => {
    const look = { class: `${branch.fate}${branch.best ? " best" : ""}`, title: t().search.fates[branch.fate] };
    return html("div.node", look, html("span", {}, branch.piece), html("small", {}, fixed(branch.log_probability)));
  };
  const rows = steps
    .map((branches) => branches.slice(0, columns))
    .map((branches, step) => [
      step > 0 &&
        svg("svg", { viewBox: `0 0 ${columns} 1`, preserveAspectRatio: "none" }, branches.map(edge).reverse()),
      html("div", {}, branches.map(node)),
    ]);
  const ending = (one) => [
    html("b", {}, fixed(one.score, 3)),
    html("span", { dir: "auto" }, one.translation),
    !one.ended && t().search.cut,
  ];
  return [
    html("h2", {}, t().search.title),
    paragraph(t().search.about(width, DROPPED)),
    (focus.traced.given || focus.state.begin.length > 0) && note(t().search.own),
    rejected != null && note(t().search.rejected(rejected)),
    html("h3", {}, t().search.finished),
    list("endings", finished.slice(0, width).map(ending)),
    formula(focus, "cross", "search"),
    html(
      "div.legend",
      {},
      FATES.map((fate) => html(`span.node.${fate}`, {}, t().search.fates[fate])),
    ),
    scroller(html("div.tree", { style: `--columns: ${columns}` }, rows)),
  ];
}
