// One piece's vector on its way through the model: the whole path, and each box of the map on its own.

import { ablationSwitch, button, choice, heading, layerPicker, row, stackPicker, wordPicker } from "./controls.js";
import { finding, html, note, paragraph } from "./dom.js";
import { formula, verified } from "./formulas.js";
import { t } from "./language.js";
import { candidates } from "./next.js";
import { clamp, fixed } from "./numbers.js";
import { bar, list, scaleOf, strip, vector } from "./pictures.js";
import { go } from "./state.js";

const COLOURS = { self_attention: "orange", cross_attention: "orange", feed_forward: "blue", mixer: "blue" };

/** A view of the followed word's flow. In the decoder it is always the step that writes the word, whose kind is "cross". */
async function view(focus, title, draw, controls, toggle) {
  const kind = pathKind(focus);
  const body = await focus.draw("flow", { kind, word: focus.row(kind) }, (found) => [
    reading(found, kind),
    draw(found),
    note(t().strips, " ", t().wordStart),
  ]);
  return [heading(html("h2", {}, title), toggle), row(stackPicker(focus), controls), wordPicker(focus, kind), body];
}

const reading = (found, kind) => finding(t().flow[kind === "cross" ? "writes" : "reads"](found));
const pathKind = ({ stack }) => (stack === "encoder" ? "encoder" : "cross");

const change = (sublayer) => html("p.finding", { id: "change" }, t().flow.change(fixed(sublayer.change)));

function entrance(found) {
  const scale = scaleOf(found.input);
  return [
    vector(t().flow.embedding, found.embedding, scale),
    found.position && vector(t().flow.position, found.position, scale),
    found.position && vector(t().flow.sum, found.input, scale),
  ];
}

function guesses(found) {
  const after = (guess, i) => html("div", {}, html("h4", {}, t().flow.afterLayer(i + 1)), candidates(guess, 4));
  return [
    html("h3", {}, t().flow.guesses),
    paragraph(t().flow.guessesMean),
    html("div.columns", {}, found.guesses.map(after)),
  ];
}

export function path(focus) {
  const stage = (colour, title, rows) => html(`div.stage.${colour}`, {}, html("h4", {}, title), list("vectors", rows));
  const sublayer = (one) => {
    const scale = scaleOf(one.before, one.sum ?? one.result);
    const size = html("span.change", {}, t().flow.changeLabel, bar(Math.min(1, one.change), fixed(one.change)));
    const name = [t().flow.sublayer(one.layer, t().parts[one.kind]), size];
    const normed = focus.normPlace === "post";
    if (one.verified === false) return stage("white", name, [[t().flow.output, strip(one.result)]]);
    return stage(COLOURS[one.kind], name, [
      [t().flow.adds, strip(one.output, scale)],
      [normed ? t().boxes.addNorm : t().flow.sum, strip(one.result, normed ? undefined : scale)],
    ]);
  };
  return view(focus, t().views.flow, (found) => [
    paragraph(
      t().flow.about,
      " ",
      found.sublayers.every((one) => one.verified !== false) && t().flow.addsMeans,
      " ",
      t().flow.changeMeans,
    ),
    stage(
      "pink",
      t().flow.nearestAre(found.nearest.map((one) => one.piece).join(" · ")),
      entrance(found).map((one) => one?.slice(0, 2)),
    ),
    found.sublayers.map(sublayer),
    stage("yellow", t().flow.leaves[found.stack], [[t().flow.output, strip(found.output)]]),
    found.guesses.length > 0 && guesses(found),
  ]);
}

export function embedding(focus) {
  const neighbour = ({ piece, similarity }) => [piece, bar(similarity)];
  return view(focus, t().titles.embedding, (found) => [
    paragraph(t().embedding(found.id, focus.config.d_model)),
    formula(focus, pathKind(focus), "embedding"),
    list("vectors", entrance(found)),
    html("h3", {}, t().flow.nearest),
    paragraph(t().flow.nearestMean),
    list("bars", found.nearest.map(neighbour)),
  ]);
}

/** The view of one sublayer of kind `part`, in the chosen layer. `toggle` makes that layer's switch. */
function sublayerView(focus, part, title, draw, controls, toggle) {
  const { state, stack } = focus;
  const layer = clamp(state.depth ?? state.layer ?? 1, 1, focus.layers(stack));
  const pickers = [layerPicker(focus.layers(stack), layer, (depth) => go({ depth })), controls];
  const drawOne = (found) => {
    const inLayer = found.sublayers.filter((one) => one.layer === layer);
    const one = inLayer.find((each) => each.kind === part);
    if (one) return draw(one);
    // A layer of the reader's own may report nothing of its parts.
    return [
      note(t().flow.opaque),
      list("vectors", [vector("x", inLayer[0].before), vector("y", inLayer.at(-1).result)]),
    ];
  };
  return view(focus, title, drawOne, pickers, toggle?.(`${stack}:${layer}`));
}

export function residual(focus) {
  const { config, state, normPlace } = focus;
  if (state.part === "last" && normPlace === "pre") {
    return view(focus, t().titles.lastNorm, (found) => [
      paragraph(t().lastNorm),
      formula(focus, pathKind(focus), "norm"),
      list("vectors", [vector("x", found.sublayers.at(-1).result), vector(t().flow.normalised, found.output)]),
    ]);
  }
  const inEncoder = config.encoder === "attention" ? ["self_attention", "feed_forward"] : ["mixer"];
  const parts = focus.stack === "encoder" ? inEncoder : ["self_attention", "cross_attention", "feed_forward"];
  const part = parts.includes(state.part) ? state.part : parts[0];
  const options = parts.map((one) => [one, t().parts[one]]);
  const controls = choice("part", t().around, options, part, (one) => go({ part: one }));
  const draw = (one) => {
    const scale = scaleOf(one.before, one.sum ?? one.result);
    const steps =
      one.verified === false
        ? [vector(t().flow.output, one.output, scale), vector("y", one.result)]
        : [
            normPlace === "pre" && vector(t().flow.normalised, one.input),
            vector(t().flow.adds, one.output, scale),
            vector(t().flow.sum, one.sum, scale),
            normPlace === "post" && vector(t().flow.normalised, one.result),
          ];
    return [
      ["residual", "norm"].map((name) => formula(focus, pathKind(focus), name)),
      list("vectors", [vector("x", one.before, scale), ...steps]),
      change(one),
    ];
  };
  return sublayerView(focus, part, t().titles[normPlace], draw, controls);
}

export function feedForward(focus) {
  const { config, stack } = focus;
  if (config.encoder !== "attention" && stack === "encoder") return mixer(focus);
  const draw = (one) => [
    verified(focus, pathKind(focus), "feed_forward") && paragraph(t().feedForward(config.d_model, config.d_ff)),
    formula(focus, pathKind(focus), "feed_forward"),
    list("vectors", [vector("x", one.input), vector(t().flow.hidden, one.hidden), vector(t().flow.output, one.output)]),
    change(one),
  ];
  const toggle = (layer) => ablationSwitch(focus, `${layer}.ffn`, t().feedForwardOn);
  return sublayerView(focus, "feed_forward", t().titles.feedForward, draw, null, toggle);
}

export function mixer(focus) {
  const { config } = focus;
  if (config.encoder === "attention" || focus.stack === "decoder") return feedForward(focus);
  const draw = (one) => [
    verified(focus, "encoder", "mixer") && paragraph(t().mixer[config.encoder]),
    formula(focus, "encoder", "mixer"),
    list("vectors", [vector("x", one.input), vector("y", one.output)]),
    row(button("to-reach", t().reach.title(focus.word("encoder").name), () => go({ view: "reach" }))),
  ];
  const toggle = (layer) => ablationSwitch(focus, layer, t().layerOn);
  return sublayerView(focus, "mixer", t().boxes[config.encoder].replace("\n", " "), draw, null, toggle);
}
