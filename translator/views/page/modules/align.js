// Which word became which.

import { html, note, paragraph } from "./dom.js";
import { t } from "./language.js";
import { links } from "./lines.js";

export async function align(focus) {
  const found = await focus.ask("align");
  const [source, target] = [focus.traced.words.source, focus.traced.words.target];
  const [left, right] = [source, target].map((words) => words.filter((word) => !word.special));
  const pairs = found.links.map(([from, to]) => [left.indexOf(source[from]), right.indexOf(target[to])]);
  const heads = new Set(found.heads.map(([[, layer, head]]) => `${layer}.${head}`));
  const about = [paragraph(t().align), note(t().alignHeads([...heads].join(", "), found.tuned))];
  return [
    html("h2", {}, t().alignTitle),
    html("div.beside", {}, links(left, right, pairs), html("div.about", {}, about)),
  ];
}
