// The sentence, its translation, and the two boxes for a second sentence and for the reader's own translation.

import { LONGEST } from "./address.js";
import { byId, html, replace } from "./dom.js";
import { t } from "./language.js";
import { codeNotice, droppedNotice, warnings } from "./messages.js";
import { live } from "./requests.js";
import { state as current, go } from "./state.js";

function fitHeight(box) {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
}

/** A text box for one field of the state. It is made once, so that a redraw never disturbs the typing. */
function field(name, reset) {
  let [typing, composing] = [false, false];
  const look = { rows: 1, dir: "auto", spellcheck: "false", autocapitalize: "off", autocorrect: "off" };
  const box = html("textarea", { id: name, readonly: !live, maxlength: LONGEST, ...look });
  const send = (event) => {
    fitHeight(box);
    composing = Boolean(event.isComposing);
    if (composing) return;
    go({ ...reset, [name]: box.value }, typing);
    typing = true;
  };
  const finish = () => {
    typing = false;
  };
  box.oninput = send;
  box.onblur = finish;
  box.addEventListener("compositionend", send);
  addEventListener("popstate", finish);
  addEventListener("resize", () => fitHeight(box));
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    finish();
  };
  const label = html("label", { for: name });
  const line = html("div.line", {}, label, box);
  /** The box shows the state's newest text, which may be ahead of the picture, or else `fallback`. */
  const draw = (fallback, shown = true) => {
    label.textContent = t().fields[name];
    box.placeholder = t().placeholders[name];
    const text = current[name] ?? fallback ?? "";
    if (!composing && box.value !== text) box.value = text;
    line.hidden = !shown;
    fitHeight(box);
  };
  return { line, draw };
}

const fields = {
  // A pick, a translation and a second sentence all belong to the sentence that they were made for.
  sentence: field("sentence", { begin: [], target: null, other: null, step: null }),
  other: field("other", {}),
  target: field("target", { begin: [], step: null }),
};
const [result, notices] = [html("div", { "aria-live": "polite" }), html("div")];
replace(byId("sentences"), fields.sentence.line, result, notices);
replace(byId("fields"), fields.target.line, fields.other.line);

/** The sentence to compare with. Until the reader edits it, it is the first one. */
export const secondSentence = ({ state, traced }) => state.other ?? state.sentence ?? traced.source;

/** `text`, with the words marked that `other` lacks. */
export function changes(text, other) {
  // Chinese and Japanese are compared a character at a time.
  const split = (one) =>
    one.match(/[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}])+|./gsu) ?? [];
  const theirs = new Set(split(other));
  return split(text).map((word) => (theirs.has(word) || !word.trim() ? word : html("mark", {}, word)));
}

export function line(id, label, text, remark) {
  const output = html("output", { id, dir: "auto" }, text);
  return html("div.line", {}, html("label", { for: id }, label), html("div", {}, output, " ", remark));
}

function translation({ traced, state }) {
  const { translation: now, before, given } = traced;
  const label = given ? t().given : state.begin.length ? t().steered : t().translation;
  return line("translation", label, changes(now, before?.translation ?? now));
}

export function drawSentences(state, focus, failure, server) {
  fields.sentence.draw(focus?.traced.source ?? state.sentence);
  fields.target.draw(null, live && !state.tour && state.view === "next");
  fields.other.draw(focus && secondSentence(focus), ["compare", "why"].includes(state.view));
  replace(result, focus && translation(focus));
  replace(notices, codeNotice(server.code), droppedNotice(state.dropped), failure, focus && warnings(focus.traced));
}
