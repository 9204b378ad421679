// The drawing loop: whenever the state changes, ask for its numbers and draw the whole page from them.

import { ask, live, storedModels } from "./answers.js";
import { byId, html, replace } from "./dom.js";
import { figure } from "./figure.js";
import { Focus } from "./focus.js";
import { setLanguage, t } from "./language.js";
import { problem } from "./messages.js";
import { keepingPlace } from "./scrolling.js";
import { drawSentences } from "./sentences.js";
import { follow, remember, state } from "./state.js";
import { toolbar } from "./toolbar.js";
import { panel, tabs } from "./views.js";

let models = [];
let drawing = null;

async function drawOnce(wanted) {
  setLanguage(wanted.lang);
  const [focus, failure] = await ask(wanted, "sentence").then(
    (traced) => [new Focus(wanted, traced), null],
    (error) => [null, problem(error)],
  );
  const content = focus && (await panel(focus).catch(problem));
  // The page is changed in one go, so the pickers never name one view over another's numbers.
  keepingPlace(() => {
    document.documentElement.dataset.theme = wanted.theme ?? "";
    replace(byId("toolbar"), toolbar(wanted, focus, models));
    drawSentences(wanted, focus, failure);
    replace(byId("view"), content);
    if (focus) replace(byId("tabs"), tabs(focus));
    if (focus) replace(byId("map"), figure(focus), html("p.note", {}, t().mapHint));
    for (const id of ["tabs", "map"]) byId(id).inert = !focus;
  });
  if (focus && wanted === state && ["head", "history"].includes(state.view)) {
    // From now on this head stays, even if another word would have chosen another.
    remember({ kind: focus.kind, layer: focus.head.layer, head: focus.head.head });
    return state;
  }
  return wanted;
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
