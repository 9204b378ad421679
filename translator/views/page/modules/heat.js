// A table of numbers, each on a shade of its size. It scrolls under its labels, and never shrinks them.

import { html, note, table, tr } from "./dom.js";
import { t } from "./language.js";
import { fixed, largest } from "./numbers.js";

const NUMBERED_UP_TO = 24; // with more columns than this the cells are small, and show their number when pointed at

/** `rows` and `columns` are the labels. `chosen` is the row to outline, and `middle` a column to scroll to. */
export function heat(id, { rows, columns, values, chosen, middle, write = fixed, shade, upright = false }) {
  const dense = Math.min(rows.length, columns.length) > NUMBERED_UP_TO;
  // A long sentence spreads its weights thin, so there the shades run up to the largest one.
  const most = largest(values.flat());
  shade ??= dense ? (value) => value / most : Math.sqrt;
  const cell = (value) => {
    const look = { style: `--shade: ${shade(value).toFixed(2)}`, class: shade(value) < 0.07 && "faint" };
    return dense ? html("td", { ...look, title: write(value) }) : html("td", look, write(value));
  };
  const header = columns.map((label, i) =>
    html("th", { scope: "col", "data-reveal": i === middle }, html("span", {}, label)),
  );
  const body = values.map((line, row) => {
    const label = html("th", { scope: "row", "data-reveal": row === chosen }, rows[row]);
    return html("tr", { class: row === chosen && "chosen" }, label, line.map(cell));
  });
  const grid = table(dense ? "heat.dense" : upright ? "heat.upright" : "heat", tr(html("td"), header), body);
  return [html("div.scroller.tall", { id, tabindex: 0 }, grid), dense && note(t().dense(write(most)))];
}
