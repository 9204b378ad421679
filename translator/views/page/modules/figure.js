// The map: figure 1 of the paper, drawn for this model. It is laid out from the bottom up, as it is read.

import { toKind } from "./controls.js";
import { svg } from "./dom.js";
import { t } from "./language.js";
import { clamp } from "./numbers.js";
import { bringIntoView } from "./scrolling.js";
import { go } from "./state.js";

const [WIDTH, BOX, LINE, GAP] = [430, 146, 17, 11];
const CENTRE = { encoder: 114, decoder: 316 };

/** One column of the figure. `y` is the top of what has been drawn so far; up is negative. */
class Column {
  constructor(focus, stack) {
    Object.assign(this, { focus, stack, x: CENTRE[stack], y: 0, frames: [], wires: [], boxes: [], tags: [] });
    this.outward = stack === "encoder" ? -1 : 1;
  }

  wire(path, arrow = true) {
    this.wires.push(svg("path", { class: "wire", d: path, "marker-end": arrow && "url(#arrow)" }));
  }

  rise(length, arrow = true) {
    this.wire(`M${this.x} ${this.y}v${-length}`, arrow);
    this.y -= length;
  }

  /** Make `shapes` a button that opens the view `opens`. */
  button(name, colour, label, opens, ...shapes) {
    const toHead = opens.view === "head" ? toKind(this.focus, opens.kind) : () => ({});
    const open = () => go((now) => ({ ...opens, ...toHead(now), tour: null })).then(bringIntoView);
    const off = switchedOff(this.focus.state, this.stack, name);
    const onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      open();
    };
    const look = {
      id: `box-${this.stack}-${name}`,
      class: `box ${colour}${off.length ? " off" : ""}`,
      role: "button",
      tabindex: 0,
    };
    const said = [`${t().kinds[this.stack]}: ${label}`, ...off.map(t().switchedOff)].join(", ");
    const names = { "aria-label": said, "aria-pressed": isOpen(this.focus, opens) };
    const title = off.length > 0 && svg("title", {}, said);
    this.boxes.push(svg("g", { ...look, ...names, onclick: open, onkeydown }, title, shapes));
    if (off.length) this.tag(off, shapes.flat(Infinity)[0]);
  }

  /** A tag on the top edge of a box's `rectangle`, which says what is switched off in it. */
  tag(parts, rectangle) {
    const text = t().offTag(parts.map((part) => part.split(":")[1]?.replace(".ffn", "")).filter(Boolean));
    const [x, y, width] = ["x", "y", "width"].map((name) => Number(rectangle.getAttribute(name)));
    const length = 12 + [...text].reduce((sum, letter) => sum + (letter > "\u2e80" ? 14.5 : 8.4), 0);
    const left = x + width - length + 8;
    const shapes = [
      svg("rect", { x: left, y: y - 14, width: length, height: 18, rx: 9 }),
      svg("text", { x: left + length / 2, y: y + 0.5 }, text),
    ];
    this.tags.push(svg("g", { class: "tag", "aria-hidden": true }, shapes));
  }

  /** A labelled rectangle whose bottom edge is at `bottom`. */
  shapes(label, x, bottom, width) {
    const lines = label.split("\n");
    const height = lines.length * LINE + 7;
    const top = bottom - height;
    const texts = lines.map((line, i) => svg("text", { x, y: top + (i + 1) * LINE - 0.5 }, line));
    return [height, svg("rect", { x: x - width / 2, y: top, width, height, rx: 6 }), texts];
  }

  box(name, colour, label, opens) {
    const [height, ...shapes] = this.shapes(label, this.x, this.y, BOX);
    this.button(name, colour, label.replace("\n", " "), opens, shapes);
    this.y -= height;
  }

  plus(y) {
    return [svg("circle", { cx: this.x, cy: y, r: 10 }), svg("path", { d: `M${this.x - 6} ${y}h12m-6 -6v12` })];
  }

  inputs() {
    const { stack, outward, x } = this;
    const { positions: kind, encoder } = this.focus.config;
    // Relative and rotary positions are not added here. They act inside self-attention, if there is any.
    const inside = ["relative", "rotary"].includes(kind);
    const positions = inside && stack === "encoder" && encoder !== "attention" ? "none" : kind;
    this.boxes.push(svg("text", { x, y: 17 }, t().boxes[`${stack}Input`]));
    this.boxes.push(svg("text", { class: "times", x, y: 40 }, t().kinds[stack]));
    this.rise(GAP + 3);
    this.box("embedding", "pink", t().boxes[`${stack}Embedding`], { view: "embedding", stack });
    const added = !inside && positions !== "none";
    const label = t().boxes.positions[positions] ?? t().boxes.positions.sinusoid;
    const middle = this.y - 28;
    const [, ...shapes] = this.shapes(label, x + outward * 66, middle + 20, 84);
    this.rise(18, added);
    if (added) this.wire(`M${x + outward * 24} ${middle}h${-outward * 14}`);
    else this.wire(`M${x} ${this.y}v-20`, false);
    this.positionsAt = inside && middle - 21;
    const opens = { view: "positions", stack };
    this.button("positions", "white", label.replace("\n", " "), opens, shapes, added && this.plus(middle));
    this.y -= 20;
    this.rise(18, false);
  }

  /** A sublayer with its residual connection, and its norm wherever this model has it. */
  sublayer(part, colour, label, opens) {
    const { normPlace } = this.focus;
    const residual = { view: "residual", stack: this.stack, part };
    this.rise(7, false);
    const fork = this.y;
    this.rise(GAP);
    if (normPlace === "pre") {
      this.box(`${part}-norm`, "yellow", t().boxes.norm, residual);
      this.rise(GAP);
    }
    const entry = this.y;
    this.box(part, colour, label, opens);
    if (part === "self_attention" && this.positionsAt) {
      const path = `M${this.x + this.outward * 103} ${this.positionsAt}V${entry - 20}H${this.x + (this.outward * BOX) / 2}`;
      this.wires.push(svg("path", { class: "wire dashed", d: path, "marker-end": "url(#arrow)" }));
    }
    this.rise(GAP - 3, false);
    const plain = normPlace !== "post"; // a bare plus, where the paper has Add & Norm
    const join = this.y - (plain ? 10 : 12);
    const side = this.x + this.outward * (BOX / 2 + 14);
    const bend = `q${this.outward * 6} 0 ${this.outward * 6} -6V${join + 6}q0 -6 ${-this.outward * 6} -6`;
    this.wire(`M${this.x} ${fork}H${side - this.outward * 6}${bend}H${this.x + this.outward * (plain ? 10 : BOX / 2)}`);
    if (plain) {
      this.button(`${part}-add`, "yellow", t().boxes.add, residual, this.plus(join));
      this.y -= 20;
    } else this.box(`${part}-add`, "yellow", t().boxes.addNorm, residual);
    return entry;
  }

  attention(part, kind) {
    const label = t().boxes[kind + (this.focus.config.heads > 1 ? "Heads" : "Head")];
    return this.sublayer(part, "orange", label, { view: "head", kind });
  }

  feedForward() {
    this.sublayer("feed_forward", "blue", t().boxes.feedForward, { view: "feedForward", stack: this.stack });
  }

  /** Draw the layer with `fill`, and frame it with the number of times that it is repeated. */
  layers(fill) {
    const bottom = this.y;
    fill();
    this.rise(7, false);
    const left = this.x - BOX / 2 - (this.outward < 0 ? 22 : 10);
    this.frames.push(
      svg("rect", { class: "frame", x: left, y: this.y, width: BOX + 32, height: bottom - this.y, rx: 12 }),
    );
    const times = { class: "times", x: this.x + this.outward * 76, y: this.y - 6 };
    this.boxes.push(svg("text", times, `${this.focus.layers(this.stack)}×`));
    if (this.focus.normPlace === "pre") {
      this.rise(GAP + 12);
      this.box("norm", "yellow", t().boxes.norm, { view: "residual", stack: this.stack, part: "last" });
    }
  }
}

/** The parts in `state.ablate` that lie in the box `name` of `stack`. */
function switchedOff({ ablate }, stack, name) {
  const layer = `${stack}:\\d+`;
  const patterns = {
    positions: "positions",
    self_attention: `${layer}(\\.\\d+)?`,
    cross_attention: `cross:.*|${layer}`,
    feed_forward: `${layer}(\\.ffn)?`,
    mixer: layer,
  };
  return name in patterns ? ablate.filter((part) => new RegExp(`^(${patterns[name]})$`).test(part)) : [];
}

function isOpen({ state, kind, stack }, opens) {
  if (opens.view === "head") return ["head", "history", "compare"].includes(state.view) && kind === opens.kind;
  return Object.entries(opens).every(([name, value]) => (name === "stack" ? stack : state[name]) === value);
}

export function figure(focus) {
  const { config, traced } = focus;
  const [encoder, decoder] = ["encoder", "decoder"].map((stack) => new Column(focus, stack));
  encoder.inputs();
  encoder.layers(() => {
    if (config.encoder === "attention") {
      encoder.attention("self_attention", "encoder");
      encoder.feedForward();
    } else encoder.sublayer("mixer", "blue", t().boxes[config.encoder], { view: "mixer", stack: "encoder" });
  });
  let entry;
  decoder.inputs();
  decoder.layers(() => {
    decoder.attention("self_attention", "decoder");
    entry = decoder.attention("cross_attention", "cross");
    decoder.feedForward();
  });
  // The encoder's output gives cross-attention its keys and values.
  const [middle, over] = [WIDTH / 2, encoder.y - 16];
  const turn = clamp((entry - 20 - over) / 2, -6, 6);
  const down = `H${middle - 6}q6 0 6 ${turn}V${entry - 20 - turn}q0 ${turn} 6 ${turn}`;
  encoder.wire(`M${encoder.x} ${encoder.y}V${over + 6}q0 -6 6 -6${down}H${decoder.x - BOX / 2}`);
  for (const [name, colour, view] of [
    ["linear", "purple", "linear"],
    ["softmax", "green", "next"],
    ["search", "white", "search"],
  ]) {
    decoder.rise(GAP + (name === "linear" && !config.norm_first ? 12 : 0));
    decoder.box(name, colour, t().boxes[name], { view });
  }
  const top = decoder.y - 6;
  const facts = t()
    .facts(traced.model)
    .map((fact, i) => svg("text", { class: "fact", x: 22, y: top + 22 + 21 * i }, fact));
  const head = {
    id: "arrow",
    viewBox: "0 0 6 6",
    refX: 6,
    refY: 3,
    markerWidth: 4.5,
    markerHeight: 4.5,
    orient: "auto",
  };
  return svg(
    "svg",
    { viewBox: `0 ${top} ${WIDTH} ${46 - top}`, role: "group", "aria-label": t().map },
    svg("marker", head, svg("path", { d: "M0 0L6 3L0 6z" })),
    ["frames", "wires", "boxes", "tags"].map((level) => [encoder[level], decoder[level]]),
    facts,
  );
}
