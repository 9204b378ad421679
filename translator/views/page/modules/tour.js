// Seven steps on the live model. Each asks the reader to do one thing, and then says what the model's numbers show.
//
// A step gives its `picture`, and once the reader has done that thing, an `outcome`. Both follow from the state alone.

import { EMPTY } from "./address.js";
import { askForSecond, widened } from "./compare.js";
import { ablationSwitch, badges, button, row, wordPicker } from "./controls.js";
import { html, note, paragraph } from "./dom.js";
import { Focus, headName, querySide } from "./focus.js";
import { headPicture } from "./grid.js";
import { t } from "./language.js";
import { lines } from "./lines.js";
import { problem } from "./messages.js";
import { choices } from "./next.js";
import { argmax, fixed, largest, small } from "./numbers.js";
import { bar, list, scaleOf, strip } from "./pictures.js";
import { ask, Problem } from "./requests.js";
import { bringIntoView, toTopOfStep } from "./scrolling.js";
import { changes } from "./sentences.js";
import { go } from "./state.js";
import { askWhy, whyGrid, whySentence } from "./why.js";

/** The word and the head that the page would choose by itself. */
const usual = (focus) => new Focus({ ...focus.state, word: null, wish: null, layer: null, head: null }, focus.traced);
/** A piece as a sentence names it: without the mark for the start of a word. */
const plain = (piece) => piece.replace(/^▁(?=.)/, "");
const headNote = (head) => note(t().headTitle(head), badges(head), " ", head.guided && t().guided);

async function explain(focus) {
  const { kind, layer, head } = focus.head;
  const steps = await focus.ask("explain", { kind, word: focus.row(kind), layer, head });
  if (!steps.scores) throw new Problem(t().tour.unverified);
  return steps;
}

async function vector(focus, say) {
  const found = await focus.ask("flow", { kind: "encoder", word: focus.row("encoder") });
  const done = focus.row("encoder") !== usual(focus).row("encoder");
  const rows = [[found.piece, strip(found.embedding), t().numbers(found.embedding.length)]];
  const first = found.embedding.slice(0, 5).map((value) => fixed(value));
  const nearest = found.nearest.slice(0, 3).map((one) => plain(one.piece));
  return {
    task: say.task,
    outcome: done && say.outcome(plain(found.piece), nearest),
    picture: [
      wordPicker(focus, "encoder"),
      list("vectors.large", rows),
      html("p.numbers", {}, `${first.join(",  ")},  …`),
      note(say.strip, " ", t().wordStart, " ", found.pieces.length > 1 && t().flow.reads(found)),
    ],
  };
}

async function asking(focus, say) {
  const { kind } = focus;
  const [steps, wanted] = [await explain(focus), usual(focus).word(kind)];
  const [scale, most, best] = [scaleOf(...steps.k), largest(steps.scores), argmax(steps.scores)];
  const score = (value) => bar(value / (most || 1), fixed(value, 1));
  const keys = steps.keys.map((key, i) => [
    i === best ? html("mark", {}, key) : key,
    strip(steps.k[i], scale),
    score(steps.scores[i]),
  ]);
  return {
    task: say.task(wanted.name),
    outcome:
      focus.word(kind) === wanted && say.outcome(wanted.name, plain(steps.keys[best]), fixed(steps.scores[best], 1)),
    picture: [
      wordPicker(focus, kind),
      list("vectors.answers", [[html("b", {}, say.query(plain(steps.piece))), strip(steps.q), say.score], ...keys]),
      headNote(focus.head),
    ],
  };
}

async function softmax(focus, say) {
  const steps = await explain(focus);
  const [guess, best] = [focus.state.step, argmax(steps.weights)];
  const done = guess != null && guess < steps.keys.length;
  const entry = (key, i) => [
    button(`guess-${i}`, [key, html("b", {}, fixed(steps.scores[i], 1))], () => go({ step: i }), {
      "aria-pressed": i === guess,
    }),
    done ? bar(steps.weights[i]) : bar(0, "?"),
  ];
  const lead = steps.scores[best] - Math.max(...steps.scores.filter((_, i) => i !== best));
  const percent = fixed(100 * steps.weights[best], 1);
  return {
    task: say.task,
    outcome: done && say.outcome(guess === best, plain(steps.keys[best]), fixed(lead, 1), percent),
    picture: [
      list("bars.guesses", [[say.score, html("span.note", {}, say.weight)], ...steps.keys.map(entry)]),
      headNote(focus.head),
    ],
  };
}

function manyHeads(focus, say) {
  const { kind, head } = focus;
  const chosen = focus.row(kind);
  const tile = (one) => {
    const look = { "aria-pressed": one === head, "aria-label": t().headTitle(one) };
    const choose = () => go({ head: one.head });
    const label = [t().headNumber(one.head), headPicture(focus, one)];
    return html("div.tile", {}, button(`head-${one.head}`, label, choose, look));
  };
  const beside = focus.heads(kind, head.layer);
  const key = focus.keys(kind)[argmax(head.weights[chosen])];
  const done = head.head !== usual(focus).head.head;
  const tiles = html("div.tiles.few", { style: `--heads: ${beside.length}` }, beside.map(tile));
  const drawn = lines("lines", focus, head.weights, { row: chosen }, { headline: false });
  return {
    task: beside.length > 1 ? say.task : say.onlyOne,
    outcome: done && say.outcome(head.head, focus.word(kind).name, key.name, key.special && t().tokens[key.text]),
    picture: html("div.beside.tiles-first", {}, html("div", {}, tiles, headNote(head)), drawn),
  };
}

async function changeAWord(focus, say) {
  const task = widened(focus.state.sentence) ? say.task : say.anyWord;
  const hint = askForSecond(focus);
  if (hint) return { task, picture: hint };
  return askWhy(focus).then(
    (found) => ({
      task,
      outcome: whySentence(found),
      picture: [found.sentences, whyGrid(focus, found, false), note(say.grid)],
    }),
    (error) => ({ task, picture: problem(error) }),
  );
}

async function switchOff(focus, say) {
  const { state, head } = focus;
  // One of the two translations may survive by luck, so both are shown.
  const twin = widened(state.sentence);
  const both = [focus.traced, ...(twin ? [await ask({ ...state, sentence: twin }, "sentence")] : [])];
  const changed = both.filter((one) => one.before && one.before.translation !== one.translation);
  const card = ({ source, translation, before }) =>
    html(
      "div.framed",
      {},
      html("p.translated", { dir: "auto" }, source),
      html("p", { dir: "auto" }, changes(translation, before?.translation ?? translation)),
      before &&
        note(
          t().before,
          " · ",
          before.translation === translation ? t().unchanged : changes(before.translation, translation),
        ),
    );
  return {
    task: say.task,
    outcome: head.off && (changed.length ? say.changed(changed.length, both.length) : say.same),
    picture: [
      row(ablationSwitch(focus, headName(head), t().headOn)),
      html("div.columns", {}, both.map(card)),
      headNote(head),
    ],
  };
}

async function decoderChooses(focus, say) {
  const { steps } = await focus.ask("next");
  const now = steps[Math.min(focus.step, steps.length - 1)];
  const soFar = steps
    .slice(0, steps.indexOf(now))
    .map((step) => step.piece)
    .join("")
    .replaceAll("▁", " ");
  return {
    task: say.task,
    outcome:
      focus.state.begin.length > 0 && say.outcome(plain(now.piece), small(now.probability), focus.traced.translation),
    picture: [
      html("p.so-far", { dir: "auto" }, soFar, " ", html("mark", {}, " ? ")),
      choices(focus, steps, steps.indexOf(now)),
      note(t().wordStart),
    ],
  };
}

// Leaving the tour at a step opens its `view`.
export const STEPS = [
  { name: "vector", view: "embedding", draw: vector },
  { name: "asking", view: "head", draw: asking },
  { name: "softmax", view: "head", draw: softmax },
  { name: "heads", view: "head", draw: manyHeads },
  { name: "why", view: "why", draw: changeAWord },
  { name: "off", view: "head", draw: switchOff },
  { name: "decoder", view: "next", draw: decoderChooses },
];

/** Each step begins afresh, on the model's example. */
export function goToStep(number, server, focus) {
  const begin = ({ model, to, sentence, lang, theme }) => {
    const fresh = { ...EMPTY, model, to, sentence: server.example ?? sentence, lang, theme, tour: number };
    if (STEPS[number - 1].name !== "asking" || focus?.state.sentence !== fresh.sentence) return fresh;
    // The reader is to find the interesting word. So this step starts in its head, on a word that looks elsewhere.
    const own = usual(focus);
    const { kind, head } = own;
    const looksAt = head.weights.map(argmax);
    const others = focus.subjects(kind).filter((word) => !word.special && word !== own.followedWord);
    const looksElsewhere = (word) => looksAt[focus.subjects(kind).indexOf(word)] !== looksAt[own.row(kind)];
    const first = others.find(looksElsewhere) ?? others[0];
    return { ...fresh, kind, layer: head.layer, head: head.head, side: querySide(kind), word: first?.name ?? null };
  };
  return go(begin).then(toTopOfStep);
}

/** The step's `guide` stands above the text boxes, and its `content` below them. */
export async function tour(focus) {
  const number = focus.state.tour;
  const { name, draw } = STEPS[number - 1];
  const [texts, last] = [t().tour, number === STEPS.length];
  const drawn = Promise.resolve(focus).then(() => draw(focus, texts[name]));
  const { task, outcome, picture } = await drawn.catch((error) => ({ picture: problem(error) }));
  const leave = () => go({ tour: null, ...(name === "softmax" && { step: null }) }).then(bringIntoView);
  const move = (by) => () => goToStep(number + by, focus.server, focus);
  const guide = [
    html(
      "div.controls.tour-bar",
      {},
      html("span.note", {}, texts.step(number, STEPS.length)),
      html("span.gap"),
      !last && button("tour-skip", texts.skip, leave, { class: "quiet" }),
      number > 1 && button("tour-back", texts.back, move(-1)),
      button("tour-next", last ? texts.finish : texts.next, last ? leave : move(1), { class: outcome && "primary" }),
    ),
    html("h2", {}, texts[name].title),
    paragraph(texts[name].about),
    task && html("p.task", { id: "task", role: "status", class: outcome && "done" }, html("span", {}, outcome || task)),
  ];
  return { guide, content: picture };
}
