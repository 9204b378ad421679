// What tells the model where each piece stands.

import { ablationSwitch, heading, row, stackPicker } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { formula } from "./formulas.js";
import { heat } from "./heat.js";
import { t } from "./language.js";
import { fixed, largest } from "./numbers.js";
import { list, strip } from "./pictures.js";

export async function positions(focus) {
  const { config, stack } = focus;
  const found = await focus.ask("positions", { kind: stack });
  const texts = t().positions;
  const places = found.pieces.map((piece, place) => `${piece} ${place}`);
  const scale = largest((found.table ?? found.bias ?? []).flat()) || 1;
  const alike = { rows: places, columns: places.map((_, place) => place), values: found.similarity, upright: true };
  const bias = found.bias && {
    rows: found.bias.map((_, head) => `${t().head} ${head + 1}`),
    columns: found.distances.map((distance) => fixed(distance, 0)),
    values: found.bias,
    middle: found.distances.indexOf(0),
    write: (value) => fixed(value, 1),
    shade: (value) => Math.max(0, value) / Math.max(1e-9, ...found.bias.flat()),
    upright: true,
  };
  return [
    heading(
      html("h2", {}, t().titles.positions),
      config.positions !== "none" && ablationSwitch(focus, "positions", texts.on),
    ),
    row(stackPicker(focus)),
    paragraph(texts.why),
    formula(focus, stack, "positions"),
    found.table && [
      list(
        "vectors.close",
        found.table.map((one, i) => [places[i], strip(one, scale)]),
      ),
      note(t().strips),
    ],
    found.similarity && [
      html("h3", {}, texts.alike),
      paragraph(texts.alikeMeans),
      heat("similarity", { ...alike, shade: (value) => Math.max(0, value) ** 3 }),
    ],
    bias && [html("h3", {}, texts.bias), paragraph(texts.biasMeans), heat("bias", bias)],
  ];
}
