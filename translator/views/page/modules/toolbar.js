// The bar at the top: which model, which language, light or dark.

import { live } from "./answers.js";
import { button, choice, menu } from "./controls.js";
import { html } from "./dom.js";
import { LANGUAGES, language, t } from "./language.js";
import { go } from "./state.js";

// These name parts or pieces of one model, and would mean something else in another.
const FRESH = { to: null, layer: null, head: null, ablate: [], begin: [], target: null, step: null, frame: null };

export function toolbar(state, focus, models) {
  const model = focus?.traced.model;
  const names = [...new Set([...models, state.model ?? models[0]])].map((name) => [name, name]);
  const targets = live && model?.targets.length > 1 && model.targets.map((code) => [code, code]);
  const dark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const languages = Object.entries(LANGUAGES).map(([code, texts]) => [code, texts.name]);
  return [
    html("h1", {}, t().title),
    live
      ? menu("model", t().model, names, state.model ?? models[0], (name) => go({ ...FRESH, model: name }))
      : html("span.note", {}, t().saved(model.name)),
    targets && menu("to", t().into, targets, model.to, (to) => go({ to, begin: [], target: null })),
    html("span.gap"),
    choice("lang", t().language, languages, language(), (lang) => go({ lang })),
    button("theme", dark ? t().light : t().dark, () => go({ theme: dark ? "light" : "dark" })),
  ];
}
