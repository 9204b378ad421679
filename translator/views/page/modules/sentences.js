// The sentence, its translation, and what has been done to the model.

import { live } from "./answers.js";
import { badge, button } from "./controls.js";
import { byId, html, replace } from "./dom.js";
import { headName } from "./focus.js";
import { t } from "./language.js";
import { warnings } from "./messages.js";
import { fromLog } from "./numbers.js";
import { go } from "./state.js";

const LONGEST = 6000; // far more than the 256 pieces that are allowed, and three such texts fit in a request

/** A text box for one field of the state. It is made once, so that a redraw never disturbs the typing. */
function field(name, reset) {
  let typing = false;
  const box = html("textarea", {
    id: name,
    rows: 1,
    dir: "auto",
    spellcheck: "false",
    readonly: !live,
    maxlength: LONGEST,
  });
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
replace(byId("sentences"), fields.sentence(), result, remarks);
replace(byId("fields"), fields.target(null, false), fields.other(null, false));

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

function translation({ traced, state }) {
  const { translation: now, before, given, log_probability: log } = traced;
  const remark = (id, value, more) =>
    html("small", { id, title: t().probabilityMeans }, t().probability(fromLog(value)), more);
  const label = given ? t().given : state.begin.length ? t().steered : t().translation;
  if (!before) return line("translation", label, now, remark("probability", log, t().product));
  const same = before.translation === now;
  return [
    line("translation", label, changes(now, before.translation), remark("probability", log)),
    line(
      "before",
      t().before,
      same ? t().unchanged : changes(before.translation, now),
      remark("probability-before", before.log_probability, !same && t().oldNow(fromLog(before.kept))),
    ),
  ];
}

/** One chip for each thing that was done to the model. On the live page, a click undoes it. */
function chips(state, focus) {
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

export function drawSentences(state, focus, failure) {
  fields.sentence(state.sentence ?? focus?.traced.source);
  fields.target(state.target, live && state.view === "next");
  fields.other(state.other, state.view === "compare");
  replace(result, focus && translation(focus));
  replace(remarks, chips(state, focus), failure, focus && warnings(focus.traced));
}
