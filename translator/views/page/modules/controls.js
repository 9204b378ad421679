// The buttons and pickers that the views share. Each has an id, so the keyboard's focus survives a redraw.

import { live } from "./answers.js";
import { html } from "./dom.js";
import { querySide } from "./focus.js";
import { t } from "./language.js";
import { range } from "./numbers.js";
import { go } from "./state.js";

export const button = (id, label, onclick, more = {}) => html("button", { id, onclick, ...more }, label);
export const row = (...controls) => html("div.controls", {}, controls);
export const badge = (name) => html(`span.badge.${name}`, {}, t().badges[name]);
export const badges = (head) => [head.guided && badge("guided"), head.off && badge("off")];

/** A row of buttons, of which one is pressed. `options` are pairs of a value and its label. */
export function choice(id, label, options, chosen, choose) {
  const buttons = options.map(([value, text]) =>
    button(`${id}-${value}`, text, () => choose(value), { "aria-pressed": value === chosen }),
  );
  return html("div.choice", { role: "group", "aria-label": label }, html("span", {}, label), html("div", {}, buttons));
}

export function menu(id, label, options, chosen, choose) {
  const items = options.map(([value, text]) => html("option", { value, selected: value === chosen }, text));
  const select = html("select", { id, onchange: () => choose(select.value) }, items);
  return html("label.choice", {}, html("span", {}, label), select);
}

export function layerPicker(count, chosen, more = {}) {
  const layers = range(count, 1).map((layer) => [layer, layer]);
  return choice("layer", t().layer, layers, chosen, (layer) => go({ ...more, layer }));
}

export function kindPicker(focus, kinds = focus.kinds, chosen = focus.kind) {
  const options = kinds.map((kind) => [kind, t().kinds[kind]]);
  return choice("kind", t().kind, options, chosen, (kind) => go({ kind, link: null }));
}

export function headPicker(focus) {
  const { kind, layer, head } = focus.head;
  const beside = focus.heads(kind).filter((one) => one.layer === layer);
  const heads = beside.map((one) => [one.head, [one.head, badges(one)]]);
  return row(
    kindPicker(focus),
    layerPicker(focus.layers(kind), layer, { head }),
    choice("head", t().head, heads, head, (number) => go({ layer, head: number })),
  );
}

/** A word that can be followed. */
export function wordButton(id, word, side, pressed, more = {}) {
  const follow = () => go({ side, word: word.name, step: null });
  const look = { class: word.special ? "word special" : "word", title: t().tokens[word.text] ?? word.text };
  return button(id, word.text, follow, { ...look, "aria-pressed": pressed, ...more });
}

export function wordPicker(focus, kind) {
  const words = focus
    .queries(kind)
    .map((word, i) => wordButton(`word-${i}`, word, querySide(kind), i === focus.row(kind)));
  return html("div.words", { role: "group", "aria-label": t().follow }, html("span", {}, t().follow), words);
}

/** Switches one part of the model off and on. `part` is its name in --ablate. */
export function ablationSwitch(focus, part, label, showLabel = true) {
  if (!live) return null;
  const { ablate } = focus.state;
  const on = !ablate.includes(part);
  const toggle = () => go({ ablate: on ? [...ablate, part] : ablate.filter((one) => one !== part) });
  const look = { class: "switch", role: "switch", "aria-checked": on, "aria-label": label, title: label };
  return button(`ablate-${part}`, [html("i"), showLabel && label], toggle, look);
}

/** What the words in angle brackets mean, for those of them that are in `words`. */
export function glossary(words, guided = false) {
  const tokens = [...new Set(words.filter((word) => word.special).map((word) => word.text))];
  const entries = tokens.map((token) => [html("code", {}, token), t().tokens[token]]);
  if (guided) entries.unshift([badge("guided"), t().guided]);
  return html(
    "dl.glossary",
    {},
    entries.map(([term, meaning]) => [html("dt", {}, term), html("dd", {}, meaning)]),
  );
}
