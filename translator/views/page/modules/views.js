// The views that the panel can show, by their names in the address. Each turns a `Focus` into elements.

import { align } from "./align.js";
import { live, opening } from "./answers.js";
import { compare } from "./compare.js";
import { button } from "./controls.js";
import { embedding, feedForward, linear, mixer, path, residual } from "./flow.js";
import { allHeads } from "./grid.js";
import { oneHead } from "./head.js";
import { history } from "./history.js";
import { t } from "./language.js";
import { nextPiece } from "./next.js";
import { positions } from "./positions.js";
import { reach } from "./reach.js";
import { search } from "./search.js";
import { go } from "./state.js";

const TABS = { head: oneHead, heads: allHeads, flow: path, next: nextPiece, search, align, reach, compare, history };
const VIEWS = { ...TABS, embedding, positions, residual, feedForward, mixer, linear };
// These take long to work out, so a saved page has them only if they were asked for.
const SLOW = ["reach", "compare", "history"];

export async function panel(focus) {
  const { view } = focus.state;
  return (Object.hasOwn(VIEWS, view) ? VIEWS[view] : oneHead)(focus);
}

export function tabs({ state, traced }) {
  const open = (view) => go({ view, ...(view === "compare" && !state.other && { other: traced.source }) });
  return Object.keys(TABS)
    .filter((view) => live || !SLOW.includes(view) || view === opening.view)
    .map((view) => button(`tab-${view}`, t().views[view], () => open(view), { "aria-pressed": view === state.view }));
}
