// Every number on the page is an answer from inspection/: fetched from the explorer, or saved in the file.

import { byId } from "./dom.js";
import { t } from "./language.js";
import { Problem } from "./messages.js";

const data = JSON.parse(byId("data").textContent);
export const live = !data.answers;
export const opening = data.opening;

const KEPT = 40; // live answers that are remembered, so that Back is instant
const known = new Map((data.answers ?? []).map(([question, answer]) => [JSON.stringify(question), answer]));

async function request(route, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`${route}?token=${data.token}`, options).catch(() => {
    throw new Problem(t().stopped);
  });
  const reply = await response.json();
  if (!response.ok) throw new Problem(reply.error);
  return reply;
}

export const storedModels = () => request("open", "{}").then((reply) => reply.models);

/** Ask about the sentence in `state`. The fields are those of `Question` in answers.py. */
export async function ask(state, name, { kind = "encoder", word = 0, layer = 1, head = 1, other = "" } = {}) {
  const question = [name, kind, word, layer, head, other];
  const { model, sentence, to, target, ablate, window, pieces, begin } = state;
  const subject = { model, sentence, to, target, ablate, window, pieces, begin };
  const body = JSON.stringify(live ? { subject, question } : question);
  if (!known.has(body)) {
    if (!live) throw new Problem(t().notSaved);
    known.set(body, (await request("ask", body)).answer);
    if (known.size > KEPT) known.delete(known.keys().next().value);
  }
  return known.get(body);
}
