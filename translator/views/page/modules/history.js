// One head at each snapshot of training, on a slider.

import { glossary, headPicker } from "./controls.js";
import { html, note, paragraph, replace } from "./dom.js";
import { headLines, headTitle } from "./head.js";
import { heat } from "./heat.js";
import { t } from "./language.js";
import { clamp } from "./numbers.js";
import { remember } from "./state.js";

export async function history(focus) {
  const { kind, layer, head } = focus.head;
  const body = await focus.draw("history", { kind, layer, head }, ({ frames }) => snapshots(focus, frames));
  return [headTitle(focus.head), headPicker(focus), body];
}

function snapshots(focus, frames) {
  const { kind, head } = focus;
  const [row, keys, last] = [focus.row(kind), focus.keys(kind), frames.length - 1];
  const [step, translation, picture, table] = [
    html("b", { id: "frame-step" }),
    html("p", { id: "frame-translation", dir: "auto" }),
    html("div"),
    html("div"),
  ];
  const show = (at) => {
    const frame = frames[at];
    replace(step, t().trainingStep(frame.step));
    replace(translation, frame.translation || "…");
    replace(picture, headLines(focus, frame.weights));
    const [rows, values] = [frames.map((one) => t().trainingStep(one.step)), frames.map((one) => one.weights[row])];
    replace(table, heat("frames", { rows, columns: keys.map((key) => key.text), values, chosen: at }));
    slider.setAttribute("aria-valuetext", t().trainingStep(frame.step));
  };
  const start = clamp(focus.state.frame ?? last, 0, last);
  const slider = html("input", { id: "frame", type: "range", max: last, value: start, "aria-label": t().snapshot });
  // The slider redraws only what lies under it: a redraw of the page would take it from the hand that drags it.
  slider.oninput = () => {
    show(slider.valueAsNumber);
    remember({ frame: slider.valueAsNumber });
  };
  show(start);
  const about = [paragraph(t().history), kind !== "encoder" && note(t().historyReads), glossary(keys, head.guided)];
  return [
    html("div.framed", {}, html("div.slider", {}, step, slider), translation),
    html("div.beside", {}, picture, html("div.about", {}, about)),
    html("h3", {}, t().everySnapshot(focus.word(kind).name)),
    table,
  ];
}
