// Two sentences side by side in one head, and the heads that differ most between them.

import { button, glossary, headPicker, row, wordPicker } from "./controls.js";
import { finding, html, note, paragraph } from "./dom.js";
import { Focus, headName } from "./focus.js";
import { ranking } from "./grid.js";
import { headLines, headTitle } from "./head.js";
import { t } from "./language.js";
import { lines } from "./lines.js";
import { problem, warnings } from "./messages.js";
import { changes, secondSentence } from "./sentences.js";
import { go } from "./state.js";

/** The example with the one word changed that makes "it" the street. Other sentences have no such twin. */
export const widened = (sentence) => (/\btoo tired$/.test(sentence) ? sentence.replace(/tired$/, "wide") : null);

/** What to do while there is no second sentence, or else nothing. */
export function askForSecond(focus) {
  const [first, second] = [focus.state.sentence ?? focus.traced.source, secondSentence(focus).trim()];
  if (second && second !== first.trim()) return null;
  const other = widened(first);
  const offer = other && row(button("widen", t().widen, () => go({ other }), { class: "primary" }));
  return [!focus.state.tour && finding(t().compareHow), offer];
}

/** A sentence and its translation, with the words marked that `theirs` lacks. */
export function framed(ours, theirs, ...more) {
  const source = html("p", { dir: "auto" }, changes(ours.source, theirs.source));
  const translation = html("p.translated", { dir: "auto" }, changes(ours.translation, theirs.translation));
  return html("div.framed", {}, source, translation, more);
}

export async function compare(focus) {
  const { kind } = focus;
  const hint = askForSecond(focus);
  if (hint) return [html("h2", {}, t().views.compare), hint];
  const body = await focus.ask("compare", { kind, word: focus.row(kind), other: focus.state.other }).then(
    (found) => sideBySide(focus, found),
    (error) => [wordPicker(focus, kind), problem(error)],
  );
  return [headTitle(focus.head), headPicker(focus), body];
}

function sideBySide(focus, found) {
  const { kind, head, traced, state } = focus;
  const other = new Focus(state, found.other);
  const { weights } = other.heads(kind).find((one) => headName(one) === headName(head));
  const theirs =
    found.twin == null
      ? note(t().noTwin(focus.word(kind).name))
      : lines("other-lines", other, weights, { row: found.twin }, { clickable: false });
  const [best] = found.moved ? [Math.max(...found.moved)] : [];
  return [
    warnings(found.other),
    html(
      "div.columns",
      {},
      framed(traced, found.other, headLines(focus, head.weights)),
      framed(found.other, traced, theirs),
    ),
    best != null && [
      html("h3", {}, t().whichMoved),
      paragraph((best < 0.005 ? t().noneMoved : t().moved)(focus.word(kind).name)),
      ranking(focus.heads(kind), found.moved, (one) => go({ kind, layer: one.layer, head: one.head })),
    ],
    glossary(
      other.keys(kind),
      focus.heads(kind).some((one) => one.guided),
    ),
  ];
}
