// The decoder, one step at a time: its logits and softmax, its loss, and what follows from another choice.

import { button, row } from "./controls.js";
import { finding, html, note, paragraph } from "./dom.js";
import { formula } from "./formulas.js";
import { t } from "./language.js";
import { argmax, clamp, fixed, fromLog, small } from "./numbers.js";
import { bar, list } from "./pictures.js";
import { live } from "./requests.js";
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

/** The candidates of step `at`. On the live page, a click on one makes the model go on from it. */
export function choices({ config }, steps, at) {
  const now = steps[at];
  const pick = (candidate, i) => {
    const written = candidate.id === now.id;
    if (!live) return written ? html("mark", {}, candidate.piece) : candidate.piece;
    const begin = [...steps.slice(0, at).map((step) => step.id), candidate.id];
    const barred = [config.pad_id, config.start_id, ...(at ? [] : [config.end_id])].includes(candidate.id);
    const choose = () => written || go({ begin, target: null, step: at });
    return button(`pick-${i}`, candidate.piece, choose, { "aria-pressed": written, disabled: barred });
  };
  return candidates(now, now.candidates.length, pick);
}

/** Go to a step, and follow the word that it writes, so that the decoder's other boxes show the same word. */
function toStep(focus, step) {
  const word = focus
    .subjects("cross")
    .filter((one) => one.place - 1 <= step)
    .at(-1);
  return { step, side: "target", word: word.name };
}

/** The translation's pieces, each a button for the step that writes it. Those that were not the model's first choice are marked. */
function stepPicker(focus, steps, at) {
  const piece = (step, i) => {
    const classes = ["step", i > at && "later", step.rank > 1 && "wrong"].filter(Boolean).join(" ");
    const title = step.rank > 1 && t().next.rather(step.candidates[0].piece);
    const look = { class: classes, style: `--probability: ${step.probability}`, "aria-pressed": i === at, title };
    const label = [html("span", {}, step.piece), focus.traced.given && html("small", {}, fixed(step.loss))];
    return button(`step-${i}`, label, () => go(toStep(focus, i)), look);
  };
  return html("div.words.steps", { role: "group", "aria-label": t().next.title }, steps.map(piece));
}

function stepTitle(steps, at) {
  const read = at ? steps[at - 1].piece : "<start>";
  return html("h3", { id: "convention" }, t().next.step(at + 1, steps.length, read, steps[at].piece));
}

/** What is to be said of the pieces that the model would not have chosen. */
function objection(steps, given) {
  const wrong = steps.filter((step) => step.rank > 1);
  if (!wrong.length) return given && finding(t().next.agrees);
  if (!given) return note(t().next.marked);
  const worst = wrong[argmax(wrong.map((step) => step.loss))];
  return finding(t().next.objects(worst.piece, fixed(worst.loss), worst.candidates[0].piece));
}

export async function nextPiece(focus) {
  const { steps, loss } = await focus.ask("next");
  const { traced } = focus;
  const at = clamp(focus.step, 0, steps.length - 1);
  const now = steps[at];
  // These stay enabled at the ends, since a disabled button would drop the keyboard's focus.
  const move = (id, label, by) => {
    const change = (state) => toStep(focus, clamp((state.step ?? at) + by, 0, steps.length - 1));
    return button(id, label, () => go(change), { "aria-disabled": !steps[at + by] });
  };
  const about = [
    paragraph(t().next.about, " ", live && t().next.pick),
    formula(focus, "cross", "softmax"),
    html("p.finding", { id: "loss" }, t().next.loss(now.piece, fixed(now.loss), fixed(loss))),
    note(t().next.lossMeans, " ", t().next.whole(fromLog(traced.log_probability)), " ", t().probabilityMeans),
    note(traced.given ? t().next.losses : t().next.bars, " ", t().wordStart, " ", t().next.end),
  ];
  const step = [
    stepTitle(steps, at),
    row(move("step-back", t().next.back, -1), move("step-on", t().next.on, 1)),
    choices(focus, steps, at),
    note(t().next.rest(small(now.rest)), " ", traced.model.smoothed && t().next.smoothing),
  ];
  return [
    html("h2", {}, t().next.title),
    stepPicker(focus, steps, at),
    objection(steps, traced.given),
    html("div.beside", {}, html("div", { id: "candidates" }, step), html("div.about", {}, about)),
  ];
}

/** The same step as the softmax shows, before the softmax. */
export async function linear(focus) {
  const { steps } = await focus.ask("next");
  const { config } = focus;
  const at = clamp(focus.step, 0, steps.length - 1);
  const now = steps[at];
  const shown = now.rank > now.candidates.length ? [...now.candidates, now] : now.candidates;
  // Softmax sees only the differences between logits, so the bars start a little below the least.
  const floor = Math.min(...shown.map((one) => one.logit)) - 1;
  const entry = (one) => [
    one.id === now.id ? html("mark", {}, one.piece) : one.piece,
    bar((one.logit - floor) / (shown[0].logit - floor), fixed(one.logit)),
    t().probability(small(one.probability)),
  ];
  return [
    html("h2", {}, t().titles.linear),
    stepPicker(focus, steps, at),
    stepTitle(steps, at),
    list("bars.logits", shown.map(entry)),
    note(t().logits, " ", t().wordStart),
    paragraph(t().linear(config.target_vocab_size ?? config.vocab_size, config.tied_output)),
    formula(focus, "cross", "linear"),
  ];
}
