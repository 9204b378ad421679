// What the reader has chosen. It lives in the address, so reload, Back and a shared link all show the same.

import { live, opening } from "./answers.js";

const text = (values) => values[0] ?? null;
const whole = (values) => (/^\d{1,6}$/.test(values[0]) ? Number(values[0]) : null);

// How each field is read from its values in the address.
const SUBJECT = {
  sentence: text,
  model: text,
  to: text,
  target: text,
  other: text,
  ablate: (values) => values,
  begin: (values) => values.map(Number).filter(Number.isInteger),
  window: whole,
  pieces: (values) => values.length > 0,
};
const VIEW = {
  view: text,
  kind: text,
  layer: whole,
  head: whole,
  side: text,
  word: text,
  link: text,
  mode: text,
  part: text,
  step: whole,
  frame: whole,
  position: whole,
  lang: text,
  theme: text,
};
const FIELDS = { ...VIEW, ...SUBJECT };

// In a notebook the page is a frame, and the address is the notebook's.
const ownsAddress = window.top === window;
let redraw;

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  const fields = Object.entries(FIELDS).map(([name, parse]) => [name, parse(given.getAll(name))]);
  const found = Object.fromEntries(fields);
  if (!found.view) return { ...found, ...opening, ...Object.fromEntries(fields.filter(([name]) => given.has(name))) };
  // A saved page has one sentence, whatever its address says.
  return live ? found : { ...found, ...Object.fromEntries(Object.keys(SUBJECT).map((name) => [name, opening[name]])) };
}

export let state = read();

function write(method) {
  const pairs = Object.keys(live ? FIELDS : VIEW).flatMap((name) => [state[name]].flat().map((one) => [name, one]));
  const address = new URL(location.href);
  address.hash = new URLSearchParams(pairs.filter(([, value]) => value !== false && value != null));
  if (ownsAddress && address.href !== location.href) history[method](null, "", address);
}

/** Record a change that is on the screen already, with no step for Back to undo. */
export function remember(changes) {
  state = { ...state, ...changes };
  write("replaceState");
}

/** Change the state and draw it. With `amend`, Back undoes this change together with the one before. */
export function go(changes, amend = false) {
  state = { ...state, ...changes };
  write(amend ? "replaceState" : "pushState");
  return redraw();
}

export function follow(draw) {
  redraw = draw;
  addEventListener("popstate", () => {
    state = read();
    draw();
  });
  draw();
}
