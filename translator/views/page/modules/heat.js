// A table of numbers from 0 to 1, each on a shade of its size. It scrolls under its labels, and never shrinks them.

import { html } from "./dom.js";
import { fixed } from "./numbers.js";

const NUMBERED_UP_TO = 40; // in a longer table only the chosen row and the large numbers are written out

/** `rows` and `columns` are the labels. `chosen` is the row to outline. */
export function heat(id, { rows, columns, values, chosen, write = fixed, shade = Math.sqrt, upright = false }) {
  const cell = (value, row) => {
    const written = rows.length <= NUMBERED_UP_TO || row === chosen || value >= 0.1;
    const look = { style: `--shade: ${shade(value).toFixed(2)}`, class: shade(value) < 0.07 && "faint" };
    return html("td", look, written && write(value));
  };
  const header = columns.map((label) => html("th", { scope: "col" }, html("span", {}, label)));
  const body = values.map((line, row) => {
    const label = html("th", { scope: "row", "data-reveal": row === chosen }, rows[row]);
    return html(
      "tr",
      { class: row === chosen && "chosen" },
      label,
      line.map((value) => cell(value, row)),
    );
  });
  const parts = [html("thead", {}, html("tr", {}, html("td"), header)), html("tbody", {}, body)];
  const table = html("table.heat", { class: upright && "upright" }, parts);
  return html("div.scroller.tall", { id, tabindex: 0, "data-scrolls": true }, table);
}
