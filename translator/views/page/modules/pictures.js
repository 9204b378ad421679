// The small pictures: a vector as a coloured strip, a head as an image, and a number as a bar.

import { html } from "./dom.js";
import { t } from "./language.js";
import { fixed, range } from "./numbers.js";

const STRIPES = 128; // the most numbers in one row of a strip

// Each pixel is one of these, more or less transparent, so a picture suits the light page and the dark one.
const [POSITIVE, NEGATIVE, WEIGHT] = [
  [229, 72, 77],
  [47, 125, 240],
  [240, 118, 12],
];

function image(rows, pixel) {
  const canvas = html("canvas", { width: rows[0].length, height: rows.length, "aria-hidden": true });
  const data = new ImageData(canvas.width, canvas.height);
  for (const [i, value] of rows.flat().entries()) data.data.set(pixel(value), 4 * i);
  // This option keeps a canvas off the GPU, where hundreds of tiny ones would be slow to set up.
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(data, 0, 0);
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const row = rows[Math.floor((offsetY / canvas.clientHeight) * rows.length)];
    canvas.title = fixed(row?.[Math.floor((offsetX / canvas.clientWidth) * row.length)] ?? 0);
  };
  return canvas;
}

/** Signed numbers: red above zero, blue below, and full colour from `scale` on. */
function signed(rows, scale) {
  return image(rows, (value) => [...(value > 0 ? POSITIVE : NEGATIVE), (255 * Math.abs(value)) / scale]);
}

/** The size at which these vectors reach full colour. A few huge numbers must not wash out all the others. */
export function scaleOf(...vectors) {
  const sizes = Float32Array.from(vectors.flat(), Math.abs).sort();
  return sizes[Math.floor(sizes.length * 0.97)] || sizes.at(-1) || 1;
}

/** A long vector wraps into rows, since a stripe narrower than a pixel would not be drawn at all. */
export function strip(vector, scale = scaleOf(vector)) {
  const count = Math.ceil(vector.length / STRIPES);
  const width = Math.ceil(vector.length / count);
  const rows = range(count).map((row) => vector.slice(row * width, (row + 1) * width));
  return html("div.strip", { style: `--rows: ${count}; --stripes: ${width}` }, signed(rows, scale));
}

/** A vector as a row of a `list`: its name, its strip and its size. A vector that is missing gets no row. */
export const vector = (label, values, scale) => values && [label, strip(values, scale), t().numbers(values.length)];

/** A head's weights. The square root keeps the small weights of a long sentence visible. */
export const thumbnail = (weights) => image(weights, (weight) => [...WEIGHT, 255 * Math.sqrt(weight)]);

/** A bar of length `share`, from 0 to 1, with its number. */
export function bar(share, text = fixed(share)) {
  const fill = html("i", { style: `width: ${100 * Math.max(0, share)}%` });
  return html("span.bar", {}, html("span", {}, fill), html("b", {}, text));
}

/** Rows of a label, a picture and perhaps a remark, lined up in columns. */
export function list(name, rows) {
  const item = ([label, picture, remark]) =>
    html("div", {}, html("span.label", {}, label), picture, html("span.remark", {}, remark));
  return html(`div.list.${name}`, {}, rows.filter(Boolean).map(item));
}
