// The state as the part of the address after its #, so that reload, Back and a bookmark all show the same.

import en from "./en.js";

export const LONGEST = 6000; // far more than the 256 pieces that are allowed, and three such texts fit in a request

// Each of these reads one value, and gives undefined if it is no good.
const text = (value) => (value.length <= LONGEST ? value : undefined);
const oneOf = (names) => (value) => names.split(" ").find((name) => name === value);
const from =
  (least, most = 999999) =>
  (value) =>
    /^\d+$/.test(value) && value >= least && value <= most ? Number(value) : undefined;
const flag = (value) => (oneOf("true false")(value) ? value === "true" : undefined);

// What the model is given, and what has been done to it.
export const SUBJECT = {
  model: text,
  to: text,
  sentence: text,
  target: text,
  other: text,
  ablate: text,
  begin: from(0),
  window: from(0),
  pieces: flag,
};
// Where the reader is looking.
export const VIEW = {
  tour: from(1, 7),
  // Every tab has a title in en.js. The other views are the first screen and the boxes of the map.
  view: oneOf(`${Object.keys(en.views).join(" ")} start embedding positions residual feedForward mixer linear`),
  kind: oneOf("encoder decoder cross"),
  layer: from(1),
  head: from(1),
  side: oneOf("source target"),
  word: text,
  link: text,
  mode: oneOf("lines heat arithmetic"),
  // The map's other boxes keep their own side and layer, so that a visit to them never changes the head.
  stack: oneOf("encoder decoder"),
  depth: from(1),
  part: oneOf("self_attention cross_attention feed_forward mixer last"),
  step: from(0),
  frame: from(0),
  lang: oneOf("en zh"),
  theme: oneOf("light dark"),
};
const FIELDS = { ...VIEW, ...SUBJECT };
const LISTS = ["ablate", "begin"];

export const EMPTY = {
  ...Object.fromEntries(Object.keys(FIELDS).map((name) => [name, LISTS.includes(name) ? [] : null])),
  pieces: false,
};

/** The fields that an address gives, and the parts of it that are no good. */
export function parse({ pathname, search, hash }) {
  const [fields, dropped] = [{}, []];
  // Mail and chat programs sometimes turn the # into %23 or into ?.
  const escaped = (pathname + search).split("%23")[1] ?? "";
  const query = [...new URLSearchParams(search.split("%23")[0])].filter(([name]) => Object.hasOwn(FIELDS, name));
  for (const [name, given] of [...new URLSearchParams(hash.slice(1) || escaped), ...(hash ? [] : query)]) {
    const value = Object.hasOwn(FIELDS, name) ? FIELDS[name](given) : undefined;
    if (value !== undefined && LISTS.includes(name)) fields[name] = [...(fields[name] ?? []), value];
    else if (value !== undefined && !(name in fields)) fields[name] = value;
    else dropped.push(given ? `${name}=${given}` : name);
  }
  return [fields, dropped];
}

/** The current address, with the fields `names` of `state` after its #. */
export function format(state, names) {
  const pairs = names.flatMap((name) => [state[name]].flat().map((value) => [name, value]));
  const address = new URL(location.href);
  address.hash = new URLSearchParams(pairs.filter(([, value]) => value !== false && value != null));
  return address.href;
}
