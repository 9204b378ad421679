// The one state: what the reader has chosen. The address mirrors it, and every view is drawn from it.
//
// Beside the fields of address.js it has three that no address holds:
//   loaded   whether it came from an address, and has not yet been checked against the model
//   dropped  the parts of that address that were no good
//   wish     the word that the reader chose, while an edit has taken it out of the sentence

import { EMPTY, format, parse, SUBJECT, VIEW } from "./address.js";
import { live, opening, strayPath } from "./requests.js";

// Safari throws after 100 history writes in 30 seconds, and other browsers ignore a flood of them.
const [BURST, INTERVAL] = [15, 400];
const framed = window.top !== window;
let [redraw, unwritten, timer] = [null, null, null];
// Each write moves this time INTERVAL ms on. Writes wait while it lies more than BURST intervals ahead of now.
let paidUntil = 0;

function read() {
  const [given, dropped] = parse(location);
  if (strayPath && !strayPath.includes("#")) dropped.unshift(`/${strayPath}`);
  // A saved page has one sentence, whatever its address says.
  const fixed = live
    ? {}
    : Object.fromEntries(Object.keys(SUBJECT).map((name) => [name, opening[name] ?? EMPTY[name]]));
  const base = live || !given.view ? opening : {};
  // An address that names a head, or the like, means to show it.
  const view = ["kind", "layer", "head", "mode"].some((name) => name in given) ? "head" : "start";
  return { ...EMPTY, view, ...base, ...given, ...fixed, loaded: true, dropped, wish: null };
}

export let state = read();

/** Mirror the state in the address: at once, or in a flood of changes, a moment later. */
function write(method) {
  if (framed && !live) return;
  // A frame's steps would go into the Back button of the notebook around it.
  if (unwritten !== "pushState") unwritten = framed ? "replaceState" : method;
  clearTimeout(timer);
  const address = format(state, Object.keys(live ? { ...VIEW, ...SUBJECT } : VIEW));
  const now = performance.now();
  const wait = paidUntil - BURST * INTERVAL - now;
  if (address !== location.href && wait > 0) timer = setTimeout(() => write("replaceState"), wait);
  else {
    if (address !== location.href) {
      history[unwritten]({ own: true }, "", address);
      paidUntil = Math.max(paidUntil, now) + INTERVAL;
    }
    unwritten = null;
  }
  document.body.toggleAttribute("data-unwritten", unwritten != null);
}

/** Record a change that is on the screen already, with no step for Back to undo. */
export function remember(changes) {
  state = { ...state, ...changes };
  write("replaceState");
}

/**
 * Change the state and draw it. With `amend`, Back undoes this change together with the one before.
 *
 * A change that builds on the state must be a function of it, since the screen may be a click behind.
 */
export function go(changes, amend = false) {
  const made = typeof changes === "function" ? changes(state) : changes;
  state = { ...state, loaded: false, dropped: [], ...("word" in made && { wish: null }), ...made };
  write(amend ? "replaceState" : "pushState");
  return redraw();
}

/** Draw the same state again, from what the server says now. */
export function refresh() {
  state = { ...state };
  return redraw();
}

export function follow(draw) {
  redraw = draw;
  addEventListener("popstate", (event) => {
    clearTimeout(timer);
    unwritten = null;
    // An address that the page wrote itself can't be mangled, so nothing need be said of what it drops.
    state = { ...read(), loaded: !event.state?.own };
    write("replaceState");
    draw();
  });
  // The reader may have been away to train the model again, or to restart the server.
  if (live) addEventListener("focus", refresh);
  draw();
}
