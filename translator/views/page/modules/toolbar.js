// The bar at the top: which model, the tour, which language, light or dark.

import { button, choice, menu } from "./controls.js";
import { html } from "./dom.js";
import { LANGUAGES, language, t } from "./language.js";
import { live } from "./requests.js";
import { go } from "./state.js";
import { goToStep } from "./tour.js";

// These name parts or pieces of one model, and would mean something else in another.
const FRESH = { to: null, layer: null, head: null, depth: null, ablate: [], begin: [], step: null, frame: null };

export const isDark = (state) =>
  state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

function languageName(code) {
  try {
    return new Intl.DisplayNames(t().tag, { type: "language" }).of(code);
  } catch {
    return code; // A model's own name for a language need not be a standard one.
  }
}

export function toolbar(state, focus, server) {
  const model = focus?.traced.model;
  const names = [...new Set([...(server.models ?? []), state.model])].filter(Boolean);
  const targets = live && model?.targets.length > 1 && model.targets.map((code) => [code, languageName(code)]);
  const languages = Object.entries(LANGUAGES).map(([code, texts]) => [code, texts.name]);
  // Another model may read another language, and then has its own example.
  const useModel = (name) =>
    go((now) => ({ ...FRESH, model: name, ...(now.sentence === server.example && { sentence: null }) }));
  const flipTheme = () => go((now) => ({ theme: isDark(now) ? "light" : "dark" }));
  const models = names.map((name) => [name, t().modelName(name)]);
  return [
    html("h1", {}, t().title),
    live ? menu("model", t().model, models, state.model, useModel) : html("span.note", {}, t().saved(model?.name)),
    targets && menu("to", t().into, targets, model.to, (to) => go({ to, begin: [], step: null })),
    html("span.gap"),
    live && !state.tour && state.view !== "start" && button("tour", t().tour.name, () => goToStep(1, server)),
    choice("lang", t().language, languages, language(), (lang) => go({ lang })),
    button("theme", "◐", flipTheme, { "aria-label": isDark(state) ? t().light : t().dark, title: t().lightOrDark }),
  ];
}
