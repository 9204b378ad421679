// The first screen: one picture, one plain sentence, and the two ways on.

import { badge, button, row } from "./controls.js";
import { finding, note } from "./dom.js";
import { t } from "./language.js";
import { lines } from "./lines.js";
import { remarks } from "./messages.js";
import { argmax } from "./numbers.js";
import { go } from "./state.js";
import { goToStep } from "./tour.js";

export function start(focus) {
  const { kind, head } = focus;
  const chosen = focus.row(kind);
  const key = focus.keys(kind)[argmax(head.weights[chosen])];
  const everything = () => go({ view: "head" });
  return [
    finding(t().start.says[kind === "encoder" ? "reads" : "writes"](focus.word(kind).text, key.text)),
    lines("lines", focus, head.weights, { row: chosen }, { headline: false }),
    remarks(focus.traced),
    row(
      button("tour", t().start.tour, () => goToStep(1, focus.server), { class: "primary" }),
      button("everything", t().start.everything, everything),
    ),
    note(t().start.hint(head), head.guided && [badge("guided"), " ", t().start.guided]),
  ];
}
