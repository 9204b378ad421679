// The views that the panel can show, by their names in the address. Each turns a `Focus` into elements.

import { align } from "./align.js";
import { compare } from "./compare.js";
import { button } from "./controls.js";
import { embedding, feedForward, mixer, path, residual } from "./flow.js";
import { allHeads } from "./grid.js";
import { oneHead } from "./head.js";
import { history } from "./history.js";
import { t } from "./language.js";
import { linear, nextPiece } from "./next.js";
import { positions } from "./positions.js";
import { reach } from "./reach.js";
import { live, opening, Problem } from "./requests.js";
import { bringIntoView } from "./scrolling.js";
import { search } from "./search.js";
import { start } from "./start.js";
import { go } from "./state.js";
import { why } from "./why.js";

const TABS = {
  head: oneHead,
  heads: allHeads,
  flow: path,
  next: nextPiece,
  search,
  align,
  reach,
  compare,
  why,
  history,
};
const VIEWS = { ...TABS, start, embedding, positions, residual, feedForward, mixer, linear };
// These take long to work out, so a saved page has them only if they were asked for.
const SLOW = ["reach", "compare", "why", "history"];

const NEED_A_HEAD = ["head", "heads", "compare", "history"];

export async function panel(focus) {
  const { view } = focus.state;
  if (!focus.head && NEED_A_HEAD.includes(view)) throw new Problem(t().noHeads);
  return VIEWS[view](focus);
}

export function tabs(state) {
  const open = (view) => go({ view }).then(bringIntoView);
  return Object.keys(TABS)
    .filter((view) => live || !SLOW.includes(view) || view === opening.view)
    .map((view) => button(`tab-${view}`, t().views[view], () => open(view), { "aria-pressed": view === state.view }));
}
