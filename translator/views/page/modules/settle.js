// Fits the state to the traced sentence, so that the address names just what is on the screen.

import { Focus } from "./focus.js";
import { STEPS } from "./tour.js";

/** `state` with the word and the head that it shows, and without what this model and sentence don't have. */
export function settle(state, traced) {
  const settled = { ...state, loaded: false, dropped: [...state.dropped] };
  const now = () => new Focus(settled, traced);
  // After an edit it is no news that a word has gone. In an address it is.
  const keepIf = (name, fits) => {
    if (settled[name] == null || fits(settled[name])) return;
    if (state.loaded) settled.dropped.push(`${name}=${settled[name]}`);
    settled[name] = null;
  };
  if (state.tour) settled.view = STEPS[state.tour - 1].view;
  // The first screen and the tour are about a head.
  if (!traced.heads.length && (state.tour || state.view === "start"))
    Object.assign(settled, { tour: null, view: "head" });
  keepIf("kind", (kind) => now().kinds.includes(kind));
  keepIf("layer", (layer) => layer <= now().layers(now().kind));
  keepIf("head", (head) => head <= traced.model.config.heads);
  keepIf("depth", (depth) => depth <= now().layers(now().stack));
  keepIf("link", (link) =>
    now()
      .keys(now().kind)
      .some((key) => key.name === link),
  );
  // In the tour's softmax a step is the reader's guess. Elsewhere it is one of the decoder's.
  keepIf("step", (step) => state.tour || step < traced.words.target.at(-1).place);

  const chosen = state.wish ?? state;
  if (chosen.word != null && !now().find(chosen)) {
    if (state.loaded) keepIf("word", () => false);
    else settled.wish = { side: chosen.side, word: chosen.word };
  } else settled.wish = null;
  if (state.wish && !settled.wish) Object.assign(settled, state.wish);

  const focus = now();
  const word = { side: focus.followed.side, word: focus.followedWord.name };
  // The first screen goes on choosing the best picture for each new sentence. Elsewhere the choice holds from now on.
  if (settled.view === "start") return settled.word == null ? settled : { ...settled, ...word };
  return { ...settled, ...word, kind: focus.kind, layer: focus.head?.layer, head: focus.head?.head };
}
