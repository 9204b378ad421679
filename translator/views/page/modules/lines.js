// Two columns of words, and lines between them. The words are HTML, so they keep their size on any screen.

import { wordButton } from "./controls.js";
import { html, replace, svg } from "./dom.js";
import { argmax, fixed } from "./numbers.js";
import { bar } from "./pictures.js";

const FAINT = 0.005; // a lighter line would be written 0.00

function curve(from, to, attributes) {
  return svg("path", { d: `M0 ${from + 0.5}C45 ${from + 0.5} 55 ${to + 0.5} 100 ${to + 0.5}`, ...attributes });
}

const wires = (rows) => svg("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true });

/**
 * One word's weights. `chosen` is `{row}` for a query, or `{column}` for a key. Pointing at another word
 * previews it. `sides` says which sentence each column of words belongs to.
 */
export function lines(id, { queries, keys, weights, sides, chosen }) {
  const rows = Math.max(queries.length, keys.length);
  const canvas = wires(rows);
  const shares = [html("div.shares.of-queries"), html("div.shares.of-keys")];
  const show = ({ row, column }) => {
    const byRow = row != null;
    const values = byRow ? weights[row] : weights.map((one) => one[column]);
    const line = (weight, i) => {
      const look = { "stroke-width": 1 + 8 * weight, opacity: 0.15 + 0.85 * Math.sqrt(weight) };
      return weight >= FAINT && curve(row ?? i, column ?? i, look);
    };
    replace(canvas, values.map(line));
    replace(shares[0], !byRow && values.map((weight) => html("span.bar", {}, html("b", {}, fixed(weight)))));
    replace(shares[1], byRow && values.map((weight) => bar(weight)));
    for (const word of [...columns[0], ...columns[1]]) word.classList.remove("strongest");
    columns[byRow ? 1 : 0][argmax(values)].classList.add("strongest");
  };
  const column = (words, side, axis) =>
    words.map((word, i) => {
      const [preview, restore] = [() => show({ [axis]: i }), () => show(chosen)];
      const events = { onpointerenter: preview, onpointerleave: restore };
      return wordButton(`${id}-${axis}-${i}`, word, side, chosen[axis] === i, events);
    });
  const columns = [column(queries, sides[0], "row"), column(keys, sides[1], "column")];
  show(chosen);
  const parts = [shares[0], html("div.queries", {}, columns[0]), canvas, html("div.keys", {}, columns[1]), shares[1]];
  return html("div.lines", { id, style: `--rows: ${rows}`, class: rows > 24 && "long" }, parts);
}

/** Plain links between the words of two sentences. Each link is a pair of indices. */
export function links(left, right, pairs) {
  const rows = Math.max(left.length, right.length);
  const column = (words, end) =>
    words.map((word, i) =>
      html("span.word", { class: !pairs.some((pair) => pair[end] === i) && "special" }, word.text),
    );
  const canvas = replace(
    wires(rows),
    pairs.map(([from, to]) => curve(from, to, { "stroke-width": 3 })),
  );
  const parts = [html("div"), html("div.queries", {}, column(left, 0)), canvas, html("div.keys", {}, column(right, 1))];
  return html("div.lines", { id: "links", style: `--rows: ${rows}`, class: rows > 24 && "long" }, parts);
}
