// Which source words affect a word, by gradients.

import { choice, glossary, row, stackPicker, wordPicker } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { heat } from "./heat.js";
import { t } from "./language.js";
import { small } from "./numbers.js";
import { bar, list } from "./pictures.js";
import { live } from "./requests.js";
import { go } from "./state.js";

const write = (share) => (share ? small(share) : "0");

function byLayer(found, keys, chosen) {
  const table = {
    rows: keys.map((key) => key.text),
    columns: found.shares.map((_, layer) => t().reach.layer(layer + 1)),
    values: keys.map((_, key) => found.shares.map((layer) => layer[key])),
    shade: (share) => Math.max(0, 1 + Math.log10(share) / 3) ** 2,
  };
  return [
    paragraph(t().reach.encoder),
    heat("reach", { ...table, write, chosen, upright: true }),
    !found.exact && note(t().reach.estimate),
  ];
}

function onProbability(found, keys) {
  const entry = (key, i) => [key.text, bar(found.shares[0][i]), t().reach.without(small(found.blanked[i]))];
  return [paragraph(t().reach.cross(small(found.probability))), list("bars", keys.map(entry))];
}

export async function reach(focus) {
  const kind = focus.stack === "encoder" ? "encoder" : "cross";
  const keys = focus.keys(kind);
  const windows = [null, 1, 2, 4].map((size) => [size, size ?? t().reach.noWindow]);
  const draw = (found) => (kind === "cross" ? onProbability(found, keys) : byLayer(found, keys, focus.row(kind)));
  return [
    html("h2", {}, t().reach.title(focus.word(kind).name)),
    row(
      stackPicker(focus),
      live && choice("window", t().reach.window, windows, focus.state.window, (window) => go({ window })),
    ),
    wordPicker(focus, kind),
    await focus.draw("reach", { kind, word: focus.row(kind) }, draw),
    live && note(t().reach.windowMeans),
    glossary(keys),
  ];
}
