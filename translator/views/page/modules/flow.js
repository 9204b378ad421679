// One piece's vector on its way through the model: the whole path, and each box of the map on its own.

import { ablationSwitch, button, choice, layerPicker, row, wordPicker } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { formula } from "./formulas.js";
import { t } from "./language.js";
import { candidates } from "./next.js";
import { clamp, fixed } from "./numbers.js";
import { bar, list, scaleOf, strip } from "./pictures.js";
import { go } from "./state.js";

const COLOURS = { self_attention: "orange", cross_attention: "orange", feed_forward: "blue", mixer: "blue" };

export const stackOf = (state) => (state.kind === "decoder" || state.kind === "cross" ? "decoder" : "encoder");

export function stackPicker(state) {
  const stacks = ["encoder", "decoder"].map((stack) => [stack, t().kinds[stack]]);
  return choice("stack", t().stack, stacks, stackOf(state), (stack) =>
    go({ kind: stack === "encoder" ? stack : "cross" }),
  );
}

/** A view of the followed word's flow. In the decoder, `kind` "cross" is the step that writes the word. */
async function view(focus, kind, title, controls, draw) {
  const body = await focus.draw("flow", { kind, word: focus.row(kind) }, (found) => [
    reading(found, kind),
    draw(found),
    note(t().strips, " ", t().wordStart),
  ]);
  return [html("h2", {}, title), controls && row(controls), wordPicker(focus, kind), body];
}

const reading = (found, kind) => html("p.finding", {}, t().flow[kind === "cross" ? "writes" : "reads"](found));
const vector = (label, values, scale) => [label, strip(values, scale), t().numbers(values.length)];
const pathKind = ({ state }) => (stackOf(state) === "encoder" ? "encoder" : state.kind);

function entrance(found) {
  const scale = scaleOf(found.input);
  return [
    vector(t().flow.embedding, found.embedding, scale),
    found.position && vector(t().flow.position, found.position, scale),
    found.position && vector(t().flow.sum, found.input, scale),
  ];
}

function nearest(found) {
  return list(
    "bars",
    found.nearest.map(({ piece, similarity }) => [piece, bar(similarity)]),
  );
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
  const kind = pathKind(focus);
  const { config, state } = focus;
  const stage = (colour, title, rows) => html(`div.stage.${colour}`, {}, html("h4", {}, title), list("vectors", rows));
  const sublayer = (one) => {
    const scale = scaleOf(one.before, one.sum);
    const change = html("span.change", {}, t().flow.changeLabel, bar(Math.min(1, one.change), fixed(one.change)));
    const name = [t().flow.sublayer(one.layer, t().parts[one.kind]), change];
    const normed = !config.norm_first && config.norm !== "none";
    return stage(COLOURS[one.kind], name, [
      [t().flow.adds, strip(one.output, scale)],
      [normed ? t().boxes.addNorm : t().flow.sum, strip(one.result, normed ? undefined : scale)],
    ]);
  };
  return view(focus, kind, t().views.flow, stackPicker(state), (found) => [
    paragraph(t().flow.about, " ", t().flow.changeMeans),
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
  return view(focus, pathKind(focus), t().titles.embedding, stackPicker(focus.state), (found) => [
    paragraph(t().embedding(found.id, focus.config.d_model)),
    formula(focus, pathKind(focus), "embedding"),
    list("vectors", entrance(found)),
    html("h3", {}, t().flow.nearest),
    paragraph(t().flow.nearestMean),
    nearest(found),
  ]);
}

/** The view of one sublayer of kind `part`, in the chosen layer. */
function sublayerView(focus, part, title, controls, draw) {
  const stack = stackOf(focus.state);
  const layer = clamp(focus.state.layer ?? 1, 1, focus.layers(stack));
  const pickers = [stackPicker(focus.state), layerPicker(focus.layers(stack), layer), controls(stack, layer)];
  return view(focus, pathKind(focus), title, pickers, (found) => {
    const inLayer = found.sublayers.filter((one) => one.layer === layer);
    return draw(inLayer.find((one) => one.kind === part) ?? inLayer[0], found);
  });
}

export function residual(focus) {
  const { config, state } = focus;
  const style = config.norm === "none" ? "none" : config.norm_first ? "pre" : "post";
  if (state.part === "last" && style === "pre") {
    return view(focus, pathKind(focus), t().titles.lastNorm, stackPicker(state), (found) => [
      paragraph(t().lastNorm),
      formula(focus, pathKind(focus), "norm"),
      list("vectors", [vector("x", found.sublayers.at(-1).result), vector("Norm(x)", found.output)]),
    ]);
  }
  const inEncoder = config.encoder === "attention" ? ["self_attention", "feed_forward"] : ["mixer"];
  const parts = stackOf(state) === "encoder" ? inEncoder : ["self_attention", "cross_attention", "feed_forward"];
  const part = parts.includes(state.part) ? state.part : parts[0];
  const controls = () =>
    choice(
      "part",
      t().around,
      parts.map((one) => [one, t().parts[one]]),
      part,
      (one) => go({ part: one }),
    );
  return sublayerView(focus, part, t().titles[style], controls, (one) => {
    const scale = scaleOf(one.before, one.sum);
    return [
      ["residual", "norm"].map((name) => formula(focus, pathKind(focus), name)),
      list("vectors", [
        vector("x", one.before, scale),
        style === "pre" && vector("Norm(x)", one.input),
        vector("+ Sublayer", one.output, scale),
        vector(t().flow.sum, one.sum, scale),
        style === "post" && vector("Norm", one.result),
      ]),
      html("p.finding", { id: "change" }, t().flow.change(fixed(one.change))),
    ];
  });
}

export function feedForward(focus) {
  if (focus.config.encoder !== "attention" && stackOf(focus.state) === "encoder") return mixer(focus);
  const controls = (stack, layer) => ablationSwitch(focus, `${stack}:${layer}.ffn`, t().feedForwardOn);
  return sublayerView(focus, "feed_forward", t().titles.feedForward, controls, (one) => [
    paragraph(t().feedForward(focus.config.d_model, focus.config.d_ff)),
    formula(focus, pathKind(focus), "feed_forward"),
    list("vectors", [vector("x", one.input), vector(t().flow.hidden, one.hidden), vector("FFN(x)", one.output)]),
    html("p.finding", { id: "change" }, t().flow.change(fixed(one.change))),
  ]);
}

export function mixer(focus) {
  const { config } = focus;
  if (config.encoder === "attention" || stackOf(focus.state) === "decoder") return feedForward(focus);
  const controls = (stack, layer) => ablationSwitch(focus, `${stack}:${layer}`, t().layerOn);
  return sublayerView(focus, "mixer", t().boxes[config.encoder].replace("\n", " "), controls, (one) => [
    paragraph(t().mixer[config.encoder]),
    formula(focus, "encoder", "mixer"),
    list("vectors", [vector("x", one.input), vector("y", one.output)]),
    row(button("to-reach", t().reach.title(focus.word("encoder").name), () => go({ view: "reach" }))),
  ]);
}

export function linear(focus) {
  const { config } = focus;
  return view(focus, "cross", t().titles.linear, null, (found) => [
    paragraph(t().linear(config.target_vocab_size ?? config.vocab_size, config.tied_output)),
    formula(focus, "cross", "linear"),
    list("vectors", [vector("x", found.output)]),
    guesses(found),
  ]);
}
