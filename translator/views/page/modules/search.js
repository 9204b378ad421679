// Beam search as a tree that grows down the page, one row for each step.

import { finding, html, note, paragraph, scroller, svg, table, tr } from "./dom.js";
import { formula } from "./formulas.js";
import { t } from "./language.js";
import { fixed } from "./numbers.js";
import { changes } from "./sentences.js";

const DROPPED = 2; // dropped branches that are drawn beside those that the beam held
const FATES = ["best", "kept", "finished", "stopped", "dropped"];

/** `likeliest` is the index of the translation that would have won by its total log probability. */
function whyItWon(finished, likeliest) {
  const [[winner, second], texts] = [finished, t().search];
  if (!second) return winner.ended ? texts.alone : texts.noneEnded;
  const reason = texts.won(fixed(winner.score, 3), fixed(second.score, 3));
  return [reason, " ", likeliest ? texts.shorter(finished[likeliest].translation) : texts.likeliest];
}

/** Each finished translation's score, worked out. */
function endings(finished) {
  const cells = (tag, texts) => tr(texts.map((text) => html(tag, { dir: "auto" }, text)));
  const ending = (one) =>
    cells("td", [
      [changes(one.translation, finished[0].translation), !one.ended && html("small", {}, ` (${t().search.cut})`)],
      fixed(one.log_probability),
      `÷ ${one.pieces}`,
      `= ${fixed(one.score, 3)}`,
    ]);
  return table("endings", cells("th", t().search.columns), finished.map(ending));
}

export async function search(focus) {
  const { width, steps, finished, likeliest, rejected, verified } = await focus.ask("search");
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
  const legend = FATES.map((fate) => html(`span.node.${fate}`, {}, t().search.fates[fate]));
  return [
    html("h2", {}, t().search.title),
    finding(whyItWon(finished, likeliest)),
    (focus.traced.given || focus.state.begin.length > 0) && note(t().search.own),
    rejected != null && note(t().search.rejected(rejected)),
    endings(finished.filter((_, i) => i < width || i === likeliest)),
    formula(focus, "cross", "search"),
    html("h3", {}, t().search.tree),
    verified && paragraph(t().search.about(width, DROPPED)),
    html("div.legend", {}, legend),
    scroller("tree", html("div.tree", { style: `--columns: ${columns}` }, rows)),
  ];
}
