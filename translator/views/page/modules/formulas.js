// The formulas, as this model computes them. In their text, _{a} is a subscript, ^{a} a superscript, and [a|b] a fraction.

import { html } from "./dom.js";

export function typeset(text) {
  return text.split(/(\[.+?\]|[_^]\{.+?\})/).map((part) => {
    if (part.startsWith("[")) {
      const halves = part.slice(1, -1).split("|");
      return html(
        "span.fraction",
        {},
        halves.map((half) => html("span", {}, typeset(half))),
      );
    }
    return /^[_^]\{/.test(part) ? html(part[0] === "_" ? "sub" : "sup", {}, part.slice(2, -1)) : part;
  });
}

export function formula(...equations) {
  return html(
    "p.formula",
    {},
    equations.filter(Boolean).map((one) => html("span", {}, typeset(one))),
  );
}

export const normName = (config) => (config.norm === "rms" ? "RMSNorm" : "LayerNorm");

export function attention(config, kind) {
  const score = {
    scaled: `[QK^{T}|√${config.d_k}]`,
    dot: "QK^{T}",
    cosine: "cos(Q, K)",
    additive: "w · tanh(Q + K)",
  }[config.score];
  const bias = config.positions === "relative" && kind !== "cross" ? " + bias" : "";
  return formula(`Z = softmax(${score}${bias}${kind === "decoder" ? " + mask" : ""}) V`);
}

export function projections(config, kind) {
  const prepared = (product) => {
    const normed = config.qk_norm ? `LayerNorm(${product})` : product;
    return config.positions === "rotary" && kind !== "cross" ? `rotate(${normed})` : normed;
  };
  const from = kind === "cross" ? "m" : "x";
  const plus = (name) => (config.bias ? ` + b^{${name}}` : "");
  return formula(
    `q = ${prepared(`x W^{Q}${plus("Q")}`)}`,
    `k = ${prepared(`${from} W^{K}${plus("K")}`)}`,
    `v = ${from} W^{V}${plus("V")}`,
  );
}

export function embedding(config, withPosition) {
  return formula(
    `x = E(piece)${config.scale_embeddings ? ` · √${config.d_model}` : ""}${withPosition ? " + PE(pos)" : ""}`,
  );
}

export function positions({ positions: kind, d_model: width, d_k }) {
  const angle = `[pos|10000^{2i/${width}}]`;
  const equations = {
    sinusoid: [`PE(pos, 2i) = sin(${angle})`, `PE(pos, 2i + 1) = cos(${angle})`],
    sinusoid_halves: [`PE(pos, i) = sin(${angle})`, `PE(pos, i + ${width / 2}) = cos(${angle})`],
    learned: ["PE(pos) = P_{pos}"],
    rotary: [`angle(pos, i) = [pos|10000^{2i/${d_k}}]`],
    relative: ["bias = B_{head}(bucket(pos_{key} − pos_{query}))"],
  }[kind];
  return equations && formula(...equations);
}

export function norm(config) {
  const shifted = config.bias ? " + β" : "";
  return config.norm === "rms" ? "RMSNorm(x) = γ [x|rms(x)]" : `LayerNorm(x) = γ [x − mean(x)|std(x)]${shifted}`;
}

export function residual(config) {
  if (config.norm === "none") return formula("y = x + Sublayer(x)");
  const name = normName(config);
  return formula(config.norm_first ? `y = x + Sublayer(${name}(x))` : `y = ${name}(x + Sublayer(x))`, norm(config));
}

export function feedForward(config) {
  const [first, second] = [1, 2].map((n) => `W_{${n}}${config.bias ? ` + b_{${n}}` : ""}`);
  const opened = { relu: "max(0, ", gelu: "GELU(", gelu_tanh: "GELU(", silu: "SiLU(" }[config.activation];
  const hidden = `${opened}x ${first})`;
  return formula(`FFN(x) = ${config.gated ? `(${hidden} ⊙ x W_{gate})` : hidden} ${second}`);
}

export function mixer(config) {
  const inner =
    config.encoder === "rnn" ? "Concat(LSTM_{→}(x), LSTM_{←}(x))_{i}" : "GLU(Concat(x_{i−1}, x_{i}, x_{i+1}) W)";
  return formula(`y_{i} = ${inner} W^{O}`);
}

export function linear(config) {
  const vector = config.scale_output ? `[x|√${config.d_model}]` : "x";
  return formula(`logits = ${vector} ${config.tied_output ? "E" : "W"}^{T}${config.output_bias ? " + b" : ""}`);
}

export const softmax = () => formula("p(piece) = [exp(logit_{piece})|Σ_{j} exp(logit_{j})]", "loss = −ln p(piece)");
export const score = () => formula("score = [ln p_{1} + … + ln p_{n}|n]");
