// The state and the traced sentence together: which word and which head they mean, like Focus in Python.

import { ask } from "./answers.js";
import { problem } from "./messages.js";
import { argmax, clamp } from "./numbers.js";

export const headName = ({ kind, layer, head }) => `${kind}:${layer}.${head}`;
export const querySide = (kind) => (kind === "encoder" ? "source" : "target");
export const keySide = (kind) => (kind === "decoder" ? "target" : "source");

export class Focus {
  constructor(state, traced) {
    this.state = state;
    this.traced = traced;
    this.config = traced.model.config;
    this.kinds = [...new Set(traced.heads.map((head) => head.kind))];
    this.kind = this.kinds.includes(state.kind) ? state.kind : this.kinds.includes("encoder") ? "encoder" : "cross";
    // The word is kept by name, so it survives an edit to the sentence.
    const side = state.side === "target" ? "target" : "source";
    const index = traced.words[side].findIndex((word) => word.name === state.word);
    this.followed = index < 0 ? traced.followed : { side, index };
    this.head = this.chooseHead();
  }

  ask(name, details) {
    return ask(this.state, name, details);
  }

  /** What `draw` makes of an answer, or else why there is none. The pickers around it stay either way. */
  draw(name, details, draw) {
    return this.ask(name, details).then(draw, problem);
  }

  /** The target's words run from <start> to <end>. The decoder reads all but the last, and writes all but the first. */
  queries(kind) {
    const { source, target } = this.traced.words;
    return { encoder: source, decoder: target.slice(0, -1), cross: target.slice(1) }[kind];
  }

  keys(kind) {
    return this.queries(kind === "decoder" ? "decoder" : "encoder");
  }

  /** The followed word's row in maps of this kind. A word of the other sentence stands for its best match. */
  row(kind) {
    const { side, index } = this.followed;
    const own = side === querySide(kind) ? index : this.traced.words[side][index].match;
    return clamp(own - (kind === "cross" ? 1 : 0), 0, this.queries(kind).length - 1);
  }

  word(kind) {
    return this.queries(kind)[this.row(kind)];
  }

  heads(kind) {
    return this.traced.heads.filter((head) => head.kind === kind);
  }

  layers(kind) {
    return kind === "encoder" ? this.config.encoder_layers : this.config.decoder_layers;
  }

  /** What the reader left open falls to the guided head, or else to the word's strongest link beyond its neighbours. */
  chooseHead() {
    const { kind, state } = this;
    const layer = state.layer && clamp(state.layer, 1, this.layers(kind));
    const number = state.head && clamp(state.head, 1, this.config.heads);
    const heads = this.heads(kind).filter((one) => (!layer || one.layer === layer) && (!number || one.head === number));
    const row = this.row(kind);
    const far = this.keys(kind).map((key, i) => !key.special && (kind === "cross" || Math.abs(i - row) > 1));
    const strength = (one) => Math.max(0, ...one.weights[row].filter((_, i) => far[i]));
    return heads.find((one) => one.guided) ?? heads[argmax(heads.map(strength))];
  }
}
