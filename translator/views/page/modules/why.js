// Why two sentences get different translations: how much of the difference each head carries.

import { askForSecond, framed } from "./compare.js";
import { badge, button } from "./controls.js";
import { finding, html, note, paragraph, table, tr } from "./dom.js";
import { headName } from "./focus.js";
import { openHead } from "./grid.js";
import { t } from "./language.js";
import { problem, remarks } from "./messages.js";
import { clamp, fixed, range } from "./numbers.js";
import { bar, list } from "./pictures.js";
import { ask } from "./requests.js";

export async function askWhy(focus) {
  const found = await focus.ask("why", { other: focus.state.other });
  // The question is about the model's own translation, whatever the reader has typed or picked.
  const own = await ask({ ...focus.state, target: null, begin: [] }, "sentence");
  const sentences = [html("div.columns", {}, framed(own, found.other), framed(found.other, own)), remarks(found)];
  return { ...found, sentences };
}

export function whySentence({ words, pieces, heads: [best] }) {
  // The same word can be spelt in other pieces.
  const says = t().why.says(...(words[0] === words[1] ? pieces : words), best, Math.round(100 * best.effect));
  return [says, best.guided && badge("guided")];
}

/** Layers down and heads across, for each kind of attention. With `links`, a click opens a head. */
export function whyGrid(focus, { heads }, links = true) {
  const byName = new Map(heads.map((head) => [headName(head), head]));
  const cell = (head) => {
    if (!head) return html("td"); // A layer of the reader's own may report no heads.
    const label = [fixed(head.effect), head.guided && "*"];
    const look = { style: `--shade: ${clamp(head.effect, 0, 1).toFixed(2)}`, class: head === heads[0] && "best" };
    const link = links && button(`why-${headName(head)}`, label, () => openHead(head), { title: t().headTitle(head) });
    return html("td", look, link || label);
  };
  const numbers = range(focus.config.heads, 1);
  const section = (kind) => {
    const titles = numbers.map((head) => html("th", { scope: "col" }, t().headNumber(head)));
    const cells = (layer) => numbers.map((head) => cell(byName.get(headName({ kind, layer, head }))));
    const row = (layer) => tr(html("th", { scope: "row" }, t().reach.layer(layer)), cells(layer));
    const grid = table("heat.upright", tr(html("td"), titles), range(focus.layers(kind), 1).map(row));
    return html("section", {}, html("h4", {}, t().attentionNames[kind]), html("div.scroller", {}, grid));
  };
  const guided = heads.some((head) => head.guided) && note("* ", badge("guided"), " ", t().guided);
  return [html("div.why", {}, focus.kinds.map(section)), guided];
}

export async function why(focus) {
  const position = ({ label, effect }) => [label, bar(Math.min(1, effect), fixed(effect))];
  const draw = (found) => [
    finding(whySentence(found)),
    found.sentences,
    whyGrid(focus, found),
    paragraph(t().why.about),
    html("h3", {}, t().why.where(found.heads[0])),
    list("bars", found.positions.map(position)),
    found.unpaired > 0 && note(t().why.unpaired(found.unpaired)),
    note(t().why.anecdote),
  ];
  return [html("h2", {}, t().why.title), askForSecond(focus) ?? (await askWhy(focus).then(draw, problem))];
}
