// The sentence, its translation, what has been done to the model, and every warning.

import { live } from "./answers.js";
import { badge, button } from "./controls.js";
import { byId, html, replace } from "./dom.js";
import { headName } from "./focus.js";
import { t } from "./language.js";
import { fromLog } from "./numbers.js";
import { go, state } from "./state.js";

/** A text box for one field of the state. It is made once, so that a redraw never disturbs the typing. */
function field(name, reset) {
  let typing = false;
  const box = html("textarea", { id: name, rows: 1, dir: "auto", spellcheck: "false", readonly: !live });
  const send = (event) => {
    if (event.isComposing) return;
    go({ ...reset, [name]: box.value }, typing);
    typing = true;
  };
  const finish = () => {
    typing = false;
  };
  box.oninput = send;
  box.onblur = finish;
  box.addEventListener("compositionend", send);
  addEventListener("popstate", () => {
    finish();
    box.blur();
  });
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    finish();
  };
  const label = html("label", { for: name });
  const line = html("div.line", {}, label, box);
  return (text, shown = true) => {
    label.textContent = t().fields[name];
    box.placeholder = t().placeholders[name];
    if (document.activeElement !== box) box.value = text ?? "";
    line.hidden = !shown;
    return line;
  };
}

const fields = {
  sentence: field("sentence", { begin: [], target: null, step: null }),
  other: field("other", {}),
  target: field("target", { begin: [], step: null }),
};
const [result, remarks] = [html("div", { "aria-live": "polite" }), html("div.remarks")];
replace(byId("sentences"), fields.sentence(), result, fields.target(), fields.other(), remarks);

export const problem = (error) => html("p.problem", { role: "alert" }, inBothLanguages(error.message));
export const warning = (text) => html("p.warning", {}, inBothLanguages(text));

/** The program's messages are English. Another language puts its own summary in front, where it has one. */
function inBothLanguages(message) {
  const summary = t().messages.find(([pattern]) => pattern.test(message))?.[1];
  return summary ? [summary, " ", html("small", { lang: "en" }, message)] : message;
}

/** `text`, with the words marked that `other` lacks. */
export function changes(text, other) {
  const split = (one) => [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(one)];
  const theirs = new Set(split(other).map((part) => part.segment));
  return split(text).map(({ segment }) =>
    theirs.has(segment) || !segment.trim() ? segment : html("mark", {}, segment),
  );
}

function line(id, label, text, remark) {
  const output = html("output", { id, dir: "auto" }, text);
  return html("div.line", {}, html("label", { for: id }, label), html("div", {}, output, " ", remark));
}

function translation({ translation: now, before, given, log_probability: log }) {
  const remark = (id, value, more) =>
    html("small", { id, title: t().probabilityMeans }, t().probability(fromLog(value)), more);
  const label = given ? t().given : state.begin.length ? t().steered : t().translation;
  if (!before) return line("translation", label, now, remark("probability", log, t().product));
  const verdict = before.translation === now ? t().unchanged : t().oldNow(fromLog(before.kept));
  return [
    line("translation", label, changes(now, before.translation), remark("probability", log)),
    line("before", t().before, changes(before.translation, now), [
      remark("probability-before", before.log_probability),
      html("small", {}, verdict),
    ]),
  ];
}

/** One chip for each thing that was done to the model. On the live page, a click undoes it. */
function chips(focus) {
  const guided = focus?.traced.heads.filter((head) => head.guided).map(headName) ?? [];
  const done = state.ablate.map((part) => [
    [t().switchedOff(part), guided.includes(part) && badge("guided")],
    { ablate: state.ablate.filter((one) => one !== part) },
  ]);
  if (state.window != null) done.push([t().window(state.window), { window: null }]);
  if (state.begin.length) done.push([t().pickedChip, { begin: [] }]);
  if (live && state.target) done.push([t().given, { target: null }]);
  const chip = ([label, undo], i) =>
    live
      ? button(`undo-${i}`, [label, " ✕"], () => go(undo), { class: "chip", title: t().undo })
      : html("span.chip", {}, label);
  return done.length > 0 && html("div.controls", {}, done.map(chip));
}

export function drawSentences(focus, error) {
  fields.sentence(state.sentence ?? focus?.traced.source);
  fields.target(state.target, live && (state.view === "next" || Boolean(state.target)));
  fields.other(state.other, state.view === "compare");
  replace(result, focus && translation(focus.traced));
  replace(remarks, chips(focus), error && problem(error), focus?.traced.warnings.map(warning));
}
