// The drawing loop: whenever the state changes, ask for its numbers and draw the whole page from them.

import { ask, live, Problem, storedModels } from "./answers.js";
import { byId, html, replace } from "./dom.js";
import { figure } from "./figure.js";
import { Focus } from "./focus.js";
import { setLanguage, t } from "./language.js";
import { drawSentences, problem } from "./sentences.js";
import { follow, remember, state } from "./state.js";
import { toolbar } from "./toolbar.js";
import { panel, tabs } from "./views.js";

let models = [];
let drawing = null;

async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

async function drawOnce(wanted) {
  setLanguage(wanted.lang);
  const traced = await attempt(() => ask(wanted, "sentence"));
  const focus = traced instanceof Problem ? null : new Focus(wanted, traced);
  const content = focus && (await attempt(() => panel(focus)));
  // The page is changed in one go, so the pickers never name one view over another's numbers.
  const focused = document.activeElement.id;
  const scrolled = [...document.querySelectorAll("[data-scrolls]")].map((box) => [
    box.id,
    box.scrollLeft,
    box.scrollTop,
  ]);
  document.documentElement.dataset.theme = wanted.theme ?? "";
  replace(byId("toolbar"), toolbar(wanted, focus, models));
  drawSentences(focus, focus ? null : traced);
  replace(byId("tabs"), focus && tabs(focus));
  replace(byId("panel"), content instanceof Problem ? problem(content) : content);
  if (focus) replace(byId("map"), figure(focus), html("p.note", {}, t().mapHint));
  byId("map").inert = !focus;
  for (const [id, left, top] of scrolled) byId(id)?.scrollTo(left, top);
  for (const shown of document.querySelectorAll("[data-reveal]")) reveal(shown);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  if (focus && wanted === state && ["head", "history"].includes(state.view)) {
    // From now on this head stays, even if another word would have chosen another.
    remember({ kind: focus.kind, layer: focus.head.layer, head: focus.head.head });
    return state;
  }
  return wanted;
}

/** Scroll an element's own box, and not the page, until the element is in view. */
function reveal(element) {
  const box = element.closest(".scroller");
  const [inner, outer] = [element, box].map((one) => one.getBoundingClientRect());
  if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 2;
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
}

/** One request runs at a time. Whatever is typed meanwhile is drawn next, and the keystrokes between are skipped. */
async function drawUntilCurrent() {
  document.body.ariaBusy = true;
  try {
    while ((await drawOnce(state)) !== state);
  } finally {
    drawing = null;
    document.body.ariaBusy = false;
  }
}

if (live) models = await storedModels();
follow(() => {
  drawing ??= drawUntilCurrent();
  return drawing;
});
