// The buttons and pickers that the views share. Each has an id, so the keyboard's focus survives a redraw.

import { html } from "./dom.js";
import { querySide } from "./focus.js";
import { t } from "./language.js";
import { range } from "./numbers.js";
import { live } from "./requests.js";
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

export function layerPicker(count, chosen, choose) {
  const layers = range(count, 1).map((layer) => [layer, layer]);
  return choice("layer", t().layer, layers, chosen, choose);
}

/** The change that shows attention of `kind`. The head keeps its numbers if that kind has such a layer. */
export const toKind = (focus, kind) => (now) => ({
  kind,
  ...(kind !== now.kind && { link: null, stack: null, depth: null }),
  ...(now.layer > focus.layers(kind) && { layer: null, head: null }),
});

export function kindPicker(focus) {
  const options = focus.kinds.map((kind) => [kind, t().kinds[kind]]);
  return choice("kind", t().kind, options, focus.kind, (kind) => go(toKind(focus, kind)));
}

export function headPicker(focus) {
  const { kind, layer, head } = focus.head;
  const heads = focus.heads(kind, layer).map((one) => [one.head, [one.head, badges(one)]]);
  return row(
    kindPicker(focus),
    layerPicker(focus.layers(kind), layer, (number) => go({ layer: number })),
    choice("head", t().head, heads, head, (number) => go({ head: number })),
  );
}

export function stackPicker(focus) {
  const stacks = ["encoder", "decoder"].map((stack) => [stack, t().kinds[stack]]);
  return choice("stack", t().stack, stacks, focus.stack, (stack) => go({ stack }));
}

/** A word that can be followed. */
export function wordButton(id, word, side, pressed, label = word.text) {
  const follow = () => go({ side, word: word.name, step: null });
  const look = { class: word.special ? "word special" : "word", title: t().tokens[word.text] ?? word.text };
  return button(id, label, follow, { ...look, "aria-pressed": pressed });
}

export function wordPicker(focus, kind) {
  const label = kind === "encoder" ? t().follow : t().followWritten;
  const words = focus
    .subjects(kind)
    .map((word, i) => wordButton(`word-${i}`, word, querySide(kind), i === focus.row(kind)));
  return html("div.words", { role: "group", "aria-label": label }, html("span", {}, label), words);
}

/** A title with a switch beside it, which keeps its place however long the title grows. */
export const heading = (title, toggle) => html("div.heading", {}, title, toggle);

/** Switches one part of the model off and on. `part` is its name in --ablate. */
export function ablationSwitch(focus, part, label, showLabel = true) {
  if (!live) return null;
  const on = !focus.state.ablate.includes(part);
  const toggle = () =>
    go(({ ablate }) => ({ ablate: ablate.includes(part) ? ablate.filter((one) => one !== part) : [...ablate, part] }));
  const look = { class: "switch", role: "switch", "aria-checked": on, "aria-label": label, title: label };
  return button(`ablate-${part}`, [html("i"), showLabel && label], toggle, look);
}

/** What the words in angle brackets mean, for those of them that are in `words`. */
export function glossary(words, guided = false) {
  const tokens = [...new Set(words.filter((word) => word.special).map((word) => word.text))];
  const entries = tokens.map((token) => [html("code", {}, token), t().tokens[token]]);
  if (guided) entries.unshift([badge("guided"), t().guided]);
  const entry = ([term, meaning]) => [html("dt", {}, term), html("dd", {}, meaning)];
  return html("dl.glossary", {}, entries.map(entry));
}
