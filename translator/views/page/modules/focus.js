// The state and the traced sentence together: which word and which head they mean, like Focus in Python.

import { problem } from "./messages.js";
import { argmax, clamp } from "./numbers.js";
import { ask } from "./requests.js";

export const headName = ({ kind, layer, head }) => `${kind}:${layer}.${head}`;
export const querySide = (kind) => (kind === "encoder" ? "source" : "target");
export const keySide = (kind) => (kind === "decoder" ? "target" : "source");

export class Focus {
  constructor(state, traced, server = {}) {
    Object.assign(this, { state, traced, server, config: traced.model.config });
    this.normPlace = this.config.norm === "none" ? "none" : this.config.norm_first ? "pre" : "post";
    this.kinds = [...new Set(traced.heads.map((head) => head.kind))];
    this.kind = [state.kind, "encoder", "cross", "decoder"].find((kind) => this.kinds.includes(kind)) ?? "cross";
    this.stack = state.stack ?? (state.kind === "decoder" || state.kind === "cross" ? "decoder" : "encoder");
    this.followed = this.find(state.wish ?? state) ?? traced.followed;
    this.followedWord = traced.words[this.followed.side][this.followed.index];
    this.head = this.chooseHead();
  }

  /** A word is kept by name, so that it survives an edit to the sentence. */
  find({ side, word }) {
    const index = this.traced.words[side ?? "source"].findIndex((one) => one.name === word);
    return index < 0 ? null : { side: side ?? "source", index };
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

  /** The word that each row stands for. Everywhere in the decoder, that is the word which the row's step writes. */
  subjects(kind) {
    return this.queries(kind === "encoder" ? kind : "cross");
  }

  /** The followed word's row in maps of this kind. A word of the other sentence stands for its best match. */
  row(kind) {
    const { side, index } = this.followed;
    const own = side === querySide(kind) ? index : this.followedWord.match;
    return clamp(own - (kind === "encoder" ? 0 : 1), 0, this.queries(kind).length - 1);
  }

  word(kind) {
    return this.subjects(kind)[this.row(kind)];
  }

  /** The decoder's step, from 0: the one that the reader chose, or else the first that writes the followed word. */
  get step() {
    return this.state.step ?? this.word("cross").place - 1;
  }

  /** The heads of this kind: all of them, or those of one `layer`. */
  heads(kind, layer) {
    return this.traced.heads.filter((head) => head.kind === kind && (!layer || head.layer === layer));
  }

  layers(kind) {
    return kind === "encoder" ? this.config.encoder_layers : this.config.decoder_layers;
  }

  /**
   * What the reader left open falls to the guided head, if that finds a word to look at, or else to the
   * word's strongest link beyond its neighbours.
   */
  chooseHead() {
    const { kind, state } = this;
    const layer = state.layer && clamp(state.layer, 1, this.layers(kind));
    const number = state.head && clamp(state.head, 1, this.config.heads);
    const chosen = this.heads(kind, layer).filter((one) => !number || one.head === number);
    // A layer of the reader's own may report no heads. If none does, there is no head to choose.
    const heads = chosen.length ? chosen : this.heads(kind);
    const [row, keys] = [this.row(kind), this.keys(kind)];
    const far = keys.map((key, i) => !key.special && (kind === "cross" || Math.abs(i - row) > 1));
    const strength = (one) => Math.max(0, ...one.weights[row].filter((_, i) => far[i]));
    const guided = heads.find((one) => one.guided && !keys[argmax(one.weights[row])].special);
    return guided ?? heads[argmax(heads.map(strength))];
  }
}
