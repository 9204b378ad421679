// The decoder, one step at a time: its softmax, its loss, and what follows from another choice.

import { live } from "./answers.js";
import { button, row } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { formula } from "./formulas.js";
import { t } from "./language.js";
import { clamp, fixed, small } from "./numbers.js";
import { bar, list } from "./pictures.js";
import { go } from "./state.js";

/** The `count` likeliest pieces of one softmax, and the written one if it is not among them. */
export function candidates(prediction, count, label = (candidate) => candidate.piece) {
  const shown = prediction.candidates.slice(0, count);
  if (!shown.some((one) => one.id === prediction.id)) shown.push(prediction);
  return list(
    "bars.green",
    shown.map((one, i) => [label(one, i), bar(one.probability, small(one.probability))]),
  );
}

export async function nextPiece(focus) {
  const { steps, loss } = await focus.ask("next");
  const { state, traced, config } = focus;
  const followed = state.word == null ? 0 : focus.word("cross").place - 1;
  const at = clamp(state.step ?? followed, 0, steps.length - 1);
  const now = steps[at];
  const piece = (step, i) => {
    const look = {
      class: i > at ? "step later" : "step",
      style: `--probability: ${step.probability}`,
      "aria-pressed": i === at,
    };
    const label = [html("span", {}, step.piece), traced.given && html("small", {}, fixed(step.loss))];
    return button(`step-${i}`, label, () => go({ step: i }), look);
  };
  const pick = (candidate, i) => {
    const written = candidate.id === now.id;
    if (!live) return written ? html("mark", {}, candidate.piece) : candidate.piece;
    const begin = [...steps.slice(0, at).map((step) => step.id), candidate.id];
    const barred = [config.pad_id, config.start_id, ...(at ? [] : [config.end_id])].includes(candidate.id);
    const choose = () => written || go({ begin, target: null, step: at });
    return button(`pick-${i}`, candidate.piece, choose, { "aria-pressed": written, disabled: barred });
  };
  const move = (id, label, by) => button(id, label, () => go({ step: at + by }), { disabled: !steps[at + by] });
  const about = [
    paragraph(t().next.about, " ", live && t().next.pick),
    formula(focus, "cross", "softmax"),
    html("p.finding", { id: "loss" }, t().next.loss(now.piece, fixed(now.loss), fixed(loss))),
    note(t().next.lossMeans, " ", t().probabilityMeans),
    note(traced.given ? t().next.losses : t().next.bars, " ", t().wordStart, " ", t().next.end),
  ];
  const choices = [
    html("h3", {}, t().next.step(at + 1, steps.length)),
    row(move("step-back", t().next.back, -1), move("step-on", t().next.on, 1)),
    candidates(now, now.candidates.length, pick),
    note(t().next.rest(small(now.rest)), " ", traced.model.smoothed && t().next.smoothing),
  ];
  return [
    html("h2", {}, t().next.title),
    html("div.words.steps", { role: "group", "aria-label": t().next.title }, steps.map(piece)),
    html("div.beside", {}, html("div", { id: "candidates" }, choices), html("div.about", {}, about)),
  ];
}
