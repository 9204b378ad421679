// The drawing loop: whenever the state changes, ask for its numbers and draw the whole page from them.

import { dock } from "./dock.js";
import { byId, html, replace } from "./dom.js";
import { figure } from "./figure.js";
import { Focus } from "./focus.js";
import { setLanguage, t } from "./language.js";
import { problem } from "./messages.js";
import { ask, Outdated, open } from "./requests.js";
import { keepingPlace, released } from "./scrolling.js";
import { drawSentences } from "./sentences.js";
import { settle } from "./settle.js";
import { follow, remember, state } from "./state.js";
import { isDark, toolbar } from "./toolbar.js";
import { tour } from "./tour.js";
import { panel, tabs } from "./views.js";

let server = {}; // what the server last said of itself
let drawing = null;

/** Everything that the page shows of `wanted`. Its `shown` is that state with its defaults filled in. */
async function gather(wanted) {
  let shown = wanted;
  try {
    const earlier = server;
    server = await open(wanted);
    // A click that came too late for the last model is dropped in silence. A loss to retraining is reported.
    const retrained = earlier.subject?.model === wanted.model && earlier.version !== server.version;
    const lost = wanted.loaded || retrained ? server.dropped : [];
    shown = { ...wanted, ...server.subject, dropped: [...wanted.dropped, ...lost] };
    const traced = await ask(shown, "sentence");
    shown = settle(shown, traced);
    const focus = new Focus(shown, traced, server);
    if (shown.tour) return { shown, focus, ...(await tour(focus)) };
    return { shown, focus, content: await panel(focus).catch(problem) };
  } catch (error) {
    return { shown, failure: problem(error) };
  }
}

function title({ shown, focus }) {
  const heading = document.querySelector("#panel h2")?.firstChild?.textContent;
  const word = focus && shown.view !== "start" && t().quoted(focus.followedWord.name);
  const sentence = shown.sentence ?? focus?.traced.source;
  const parts = [heading, word, ...shown.ablate.map(t().switchedOff), sentence, shown.model, t().title];
  return parts.filter(Boolean).join(" · ");
}

/** The page is changed in one go, so the pickers never name one view over another's numbers. */
function show(page) {
  const { shown, focus, failure, guide, content } = page;
  const screen = shown.tour ? "tour" : shown.view === "start" ? "start" : "all";
  document.documentElement.dataset.theme = isDark(shown) ? "dark" : "light";
  document.body.dataset.screen = screen;
  replace(byId("toolbar"), toolbar(shown, focus, server));
  drawSentences(shown, focus, failure, server);
  replace(byId("tabs"), screen === "all" && tabs(shown));
  replace(byId("guide"), guide);
  replace(byId("view"), content);
  replace(byId("map"), focus && screen !== "start" && [figure(focus), html("p.note", {}, t().mapHint)]);
  replace(byId("dock"), !(shown.tour && focus) && dock(shown, focus));
  document.body.classList.toggle("docked", byId("dock").hasChildNodes());
  document.title = title(page);
}

/** Draw the current state, and say whether it is still the current one. */
async function drawOnce() {
  const wanted = state;
  setLanguage(wanted.lang);
  try {
    const page = await gather(wanted);
    await released();
    const current = wanted === state;
    if (current) remember(page.shown);
    keepingPlace(() => show(page));
    return current;
  } catch (error) {
    if (error instanceof Outdated) return false;
    throw error;
  }
}

/** One request runs at a time, so no reply can overtake another. Keystrokes that come meanwhile are drawn as one. */
async function drawUntilCurrent() {
  document.body.setAttribute("aria-busy", true);
  try {
    while (!(await drawOnce()));
  } finally {
    drawing = null;
    document.body.setAttribute("aria-busy", false);
  }
}

document.documentElement.dataset.theme = isDark(state) ? "dark" : "light";
follow(() => {
  drawing ??= drawUntilCurrent();
  return drawing;
});
