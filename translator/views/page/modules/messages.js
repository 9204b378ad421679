// Warnings and failures, as the program words them.

import { html } from "./dom.js";
import { t } from "./language.js";

/** A failure that the reader can mend, with a message that says how. */
export class Problem extends Error {}

/** The program's messages are English. Another language puts its own summary in front, where it has one. */
function inBothLanguages(message) {
  const summary = t().messages.find(([pattern]) => pattern.test(message))?.[1];
  return summary ? [summary, " ", html("small", { lang: "en" }, message)] : message;
}

/** A Problem's message. Any other error is a bug, and must not pass for one. */
export function problem(error) {
  if (!(error instanceof Problem)) throw error;
  return html("p.problem", { role: "alert" }, inBothLanguages(error.message));
}

/** Every warning about a traced sentence. Those about another translation than the page's stand under that one. */
export function warnings({ warnings: own, command }) {
  const warning = (text) => html("p.warning", {}, inBothLanguages(text));
  const instead = command && html("p", {}, t().commandWrites, html("b", { dir: "auto" }, command.translation));
  return [own.map(warning), command && html("div.instead", {}, instead, command.warnings.map(warning))];
}
