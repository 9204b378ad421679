// Warnings and failures, as the program words them.

import { html } from "./dom.js";
import { language, t } from "./language.js";
import { Outdated, Problem } from "./requests.js";
import { refresh } from "./state.js";

/** The program's messages are English. Another language rewords them, and folds away one that it doesn't know. */
export function worded(message) {
  if (!t().messages) return message;
  for (const [pattern, reword] of t().messages) {
    const found = message.match(pattern);
    if (found) return [reword(...found.slice(1)), /switched off or changed/.test(message) && t().switchToBlame];
  }
  return html("details", {}, html("summary", {}, t().untranslated), html("span", { lang: "en" }, message));
}

/** What to show for an error. One that is not a Problem is a bug: the page says so, and the console has the rest. */
export function problem(error) {
  if (error instanceof Outdated) throw error;
  const expected = error instanceof Problem;
  if (!expected) setTimeout(() => reportError(error));
  const retry = (error.retry || !expected) && html("button", { id: "retry", onclick: refresh }, t().retry);
  const text = !expected ? t().bug : error.english ? worded(error.message) : error.message;
  return html("div.problem", { role: "alert" }, text, " ", retry);
}

/** Every warning about a traced sentence, and what the model read of it, if that is not what was typed. */
export function warnings({ warnings: own, source, read }) {
  const prepared =
    read && read !== source && html("p.note", { id: "read" }, t().modelReads, html("b", { dir: "auto" }, read));
  return [prepared, own.map((text) => html("div.warning", {}, worded(text)))];
}

/** Which code is running, if it is not the shipped code or not what trained the model. */
export function codeNotice(notice) {
  if (!notice) return null;
  const sentences = notice.split(/ (?=\S+ was trained|This kind)/).map((one) => [worded(one), " "]);
  return html("div.warning", { id: "code" }, sentences);
}

/** What to bear in mind beside a picture of attention: words that the model never saw, and what was not verified. */
export const remarks = (answer) => answer.remarks.map((one) => html("p.caveat", {}, one[language()]));

export function droppedNotice(dropped) {
  const part = (text) => [" ", html("code", {}, text.length > 40 ? `${text.slice(0, 40)}…` : text)];
  return dropped.length > 0 && html("div.warning", { id: "dropped", role: "status" }, t().dropped, dropped.map(part));
}
