// Every head of every layer at once, each with its switch.

import { ablationSwitch, badges, button, glossary, kindPicker, menu, row, wordPicker } from "./controls.js";
import { finding, html, note, paragraph } from "./dom.js";
import { headName } from "./focus.js";
import { t } from "./language.js";
import { argmax, fixed, range, ranked } from "./numbers.js";
import { bar, list, thumbnail } from "./pictures.js";
import { live } from "./requests.js";
import { bringIntoView } from "./scrolling.js";
import { go } from "./state.js";

const RANKED = 8;

export const openHead = ({ kind, layer, head }) =>
  go({ tour: null, view: "head", kind, layer, head }).then(bringIntoView);

/** Heads by some measure from 0 to 1, the highest first. A click on one calls `choose`. */
export function ranking(heads, values, choose = openHead) {
  const entry = (i) => {
    const label = [`${heads[i].layer}.${heads[i].head}`, badges(heads[i])];
    const habit = t().habits[heads[i].habit] ?? heads[i].habit;
    return [button(`rank-${headName(heads[i])}`, label, () => choose(heads[i])), bar(values[i]), habit];
  };
  return list("ranking", ranked(values).slice(0, RANKED).map(entry));
}

/** A head's picture, with the word that the followed one looks at most, or else the key `link`. */
export function headPicture(focus, head, link = -1) {
  const weights = head.weights[focus.row(head.kind)];
  const key = link >= 0 ? link : argmax(weights);
  const target = [html("span", {}, focus.keys(head.kind)[key].text), html("b", {}, fixed(weights[key]))];
  return [thumbnail(head.weights), html("span.target", {}, target), html("span.badges", {}, badges(head))];
}

function tile(focus, head, link) {
  const name = headName(head);
  const picture = headPicture(focus, head, head.kind === focus.kind ? link : -1);
  const top = [html("b", {}, `${head.layer}.${head.head}`), ablationSwitch(focus, name, t().headOnNamed(head), false)];
  const open = button(`open-${name}`, picture, () => openHead(head), { title: t().headTitle(head) });
  return html("div.tile", { class: head.off && "off" }, html("div", {}, top), open);
}

export function allHeads(focus) {
  const { kind, config } = focus;
  const keys = focus.keys(kind);
  const link = keys.findIndex((key) => key.name === focus.state.link);
  const options = [["", t().strongest], ...keys.map((key) => [key.name, key.name])];
  const section = (of) => {
    const tiles = (layer) => focus.heads(of, layer).map((head) => tile(focus, head, link));
    const layers = range(focus.layers(of), 1).map((layer) => html("div.tiles", {}, tiles(layer)));
    const following = html("small", {}, t().following(focus.word(of).name, of));
    return html("section", {}, html("h3", {}, t().attentionNames[of], " ", following), layers);
  };
  const heads = focus.heads(kind);
  const weightOnLink = (head) => head.weights[focus.row(kind)][link];
  return [
    html("h2", {}, t().views.heads),
    paragraph(t().grid, " ", live && t().gridSwitch),
    note(
      t().gridKinds(focus.kinds.map((of) => [of, focus.heads(of).length])),
      " ",
      !focus.kinds.includes("encoder") && t().noEncoderHeads,
    ),
    wordPicker(focus, kind),
    row(
      kindPicker(focus),
      menu("link", t().weightOn, options, keys[link]?.name ?? "", (name) => go({ link: name || null })),
    ),
    link >= 0 && [
      finding(t().whichLinks(focus.word(kind).name, keys[link].name, kind)),
      ranking(heads, heads.map(weightOnLink)),
      note(t().noProof),
    ],
    html("div.grid", { style: `--heads: ${config.heads}` }, focus.kinds.map(section)),
    glossary(
      [...keys, ...focus.queries("decoder")],
      focus.traced.heads.some((head) => head.guided),
    ),
  ];
}
