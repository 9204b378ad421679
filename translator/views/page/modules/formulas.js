// Draws the formulas of views/formulas.py, in which _{a} is a subscript, ^{a} a superscript, and [a|b] a fraction.

import { html, paragraph } from "./dom.js";
import { language, t } from "./language.js";

export function typeset(english) {
  const text = english.replace(/[A-Za-z]{3,}/g, (word) => t().terms[word] ?? word);
  return text.split(/(\[.+?\]|[_^]\{.+?\})/).map((part) => {
    if (part.startsWith("[")) {
      const half = (text) => html("span", {}, typeset(text));
      return html("span.fraction", {}, part.slice(1, -1).split("|").map(half));
    }
    return /^[_^]\{/.test(part) ? html(part[0] === "_" ? "sub" : "sup", {}, part.slice(2, -1)) : part;
  });
}

/** Whether the server found that this part computes what its formula says. If not, the page's own words on it don't hold. */
export const verified = (focus, kind, part) => focus.traced.formulas[kind][part].verified !== false;

/** One part's sentence and equations, as this model computes it for `kind`. */
export function formula(focus, kind, part) {
  const found = focus.traced.formulas[kind][part];
  const equations = found.equations.map((one) => html("span", {}, typeset(one)));
  return [found[language()] && paragraph(found[language()]), equations.length > 0 && html("p.formula", {}, equations)];
}
