// What the reader has done to the model, and what came of it. It floats, so it is in sight and pushes nothing aside.

import { badge, button } from "./controls.js";
import { html } from "./dom.js";
import { headName } from "./focus.js";
import { t } from "./language.js";
import { fromLog } from "./numbers.js";
import { live } from "./requests.js";
import { changes, line } from "./sentences.js";
import { go } from "./state.js";

/** One chip for each thing that was done. On the live page, a click undoes it. */
function chips(state, focus) {
  const guided = focus?.traced.heads.filter((head) => head.guided).map(headName) ?? [];
  const done = state.ablate.map((part) => [
    part,
    [t().switchedOff(part), guided.includes(part) && badge("guided")],
    (now) => ({ ablate: now.ablate.filter((one) => one !== part) }),
  ]);
  if (state.window != null) done.push(["window", t().window(state.window), { window: null }]);
  if (state.begin.length) done.push(["begin", t().pickedChip, { begin: [] }]);
  if (live && state.target) done.push(["target", t().given, { target: null }]);
  const chip = ([name, label, undo]) =>
    live
      ? button(`undo-${name}`, [label, " ✕"], () => go(undo), { class: "chip", title: t().undo })
      : html("span.chip", {}, label);
  return done.length > 0 && html("div.controls", {}, done.map(chip));
}

function effect({ translation: now, before, log_probability: log }) {
  const remark = (id, value, more) =>
    html("small", { id, title: t().probabilityMeans }, t().probability(fromLog(value)), more);
  const same = before.translation === now;
  return [
    line("now", t().now, changes(now, before.translation), remark("probability", log)),
    line(
      "before",
      t().before,
      same ? t().unchanged : changes(before.translation, now),
      remark("probability-before", before.log_probability, !same && t().oldNow(fromLog(before.kept))),
    ),
  ];
}

export function dock(state, focus) {
  return [focus?.traced.before && effect(focus.traced), chips(state, focus)];
}
