// Two columns of words, and lines between them. The words are HTML, so they keep their size on any screen.

import { wordButton } from "./controls.js";
import { finding, html, replace, svg } from "./dom.js";
import { keySide, querySide } from "./focus.js";
import { t } from "./language.js";
import { argmax, fixed } from "./numbers.js";
import { bar } from "./pictures.js";

const FAINT = 0.005; // a lighter line would be written 0.00

function curve(from, to, attributes) {
  return svg("path", { d: `M0 ${from + 0.5}C45 ${from + 0.5} 55 ${to + 0.5} 100 ${to + 0.5}`, ...attributes });
}

const wires = (rows) => svg("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true });

/** What row `i` is called. A row of the decoder's self-attention reads one word, to write the next. */
export function rowLabel(focus, kind, i) {
  const word = focus.subjects(kind)[i].text;
  return kind === "decoder" ? `${focus.queries(kind)[i].text} → ${word}` : word;
}

/** One sentence on where row `row` looks most, or on which row looks most at `column`. */
export function strongestLink(focus, kind, weights, { row, column }) {
  const values = row != null ? weights[row] : weights.map((one) => one[column]);
  const [best, keys, subjects] = [argmax(values), focus.keys(kind), focus.subjects(kind)];
  if (row == null) return t().lookedAtBy(keys[column].name, subjects[best].name, fixed(values[best]));
  return t().looksAt[kind](subjects[row].name, keys[best].name, fixed(values[best]), focus.queries(kind)[row].name);
}

/**
 * One word's weights, under a headline. `chosen` is `{row}` for a query, or `{column}` for a key.
 * Pointing at a word previews, in the lines and the headline alike, what a click on it would show.
 */
export function lines(id, focus, weights, chosen, { headline = true, clickable = true } = {}) {
  const { kind } = focus;
  const [subjects, keys] = [focus.subjects(kind), focus.keys(kind)];
  const rows = Math.max(subjects.length, keys.length);
  const [canvas, caption] = [wires(rows), finding()];
  const shares = [html("div.shares.of-queries"), html("div.shares.of-keys")];
  const show = ({ row, column }) => {
    const byRow = row != null;
    const values = byRow ? weights[row] : weights.map((one) => one[column]);
    const line = (weight, i) => {
      const look = { "stroke-width": 1 + 8 * weight, opacity: 0.15 + 0.85 * Math.sqrt(weight) };
      return weight >= FAINT && curve(row ?? i, column ?? i, look);
    };
    replace(caption, strongestLink(focus, kind, weights, { row, column }));
    replace(canvas, values.map(line));
    replace(shares[0], !byRow && values.map((weight) => html("span.bar", {}, html("b", {}, fixed(weight)))));
    replace(shares[1], byRow && values.map((weight) => bar(weight)));
    for (const word of columns.flat()) word.classList.remove("strongest", "shown");
    columns[byRow ? 1 : 0][argmax(values)].classList.add("strongest");
    columns[byRow ? 0 : 1][row ?? column].classList.add("shown");
  };
  /** A word, which stands for the row or column `at`. */
  const word = (axis, i, label, at) => {
    const [followed, side] = at.row != null ? [subjects[at.row], querySide(kind)] : [keys[at.column], keySide(kind)];
    const element = clickable
      ? wordButton(`${id}-${axis}-${i}`, followed, side, chosen[axis] === i, label)
      : html("span.word", {}, label);
    // A move, unlike an entry, can't be caused by a redraw under a resting pointer.
    element.onpointermove = (event) => {
      if (!headline || event.pointerType !== "mouse" || !(event.movementX || event.movementY)) return;
      // A headline of another height would move the words from under the pointer.
      caption.style.height = `${caption.getBoundingClientRect().height}px`;
      show(at);
    };
    element.onpointerleave = () => show(chosen);
    return element;
  };
  const columns = [
    subjects.map((_, i) => word("row", i, rowLabel(focus, kind, i), { row: i })),
    keys.map((key, i) => word("column", i, key.text, kind === "cross" ? { column: i } : { row: i })),
  ];
  show(chosen);
  const parts = [shares[0], html("div.queries", {}, columns[0]), canvas, html("div.keys", {}, columns[1]), shares[1]];
  return [headline && caption, html("div.lines", { id, style: `--rows: ${rows}`, class: rows > 24 && "long" }, parts)];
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
