// Every number on the page is an answer from inspection/: fetched from the explorer, or saved in the file.

import { byId } from "./dom.js";
import { t } from "./language.js";

const data = JSON.parse(byId("data").textContent);
export const live = !data.answers;
export const { opening, strayPath } = data;

/** A failure that the reader can mend, with a message that says how. With `retry`, asking again may mend it. */
export class Problem extends Error {
  constructor(message, { retry = false, english = false } = {}) {
    super(message);
    Object.assign(this, { retry, english });
  }
}

/** The model was trained again between two questions, so their answers don't belong together. */
export class Outdated extends Error {}

const KEPT = 40; // live answers that are remembered, so that Back is instant
const known = new Map((data.answers ?? []).map(([question, answer]) => [JSON.stringify(question), answer]));
let version = null; // of the model that is being drawn

async function request(route, body) {
  // The address is relative, so that a proxy's prefix is kept, even one that lacks its last slash.
  const folder = location.pathname.split("/").pop();
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`./${folder && `${folder}/`}${route}?token=${data.token}`, options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  if (!reply?.error) throw new Problem(t().stopped, { retry: true });
  if (response.status === 403) throw new Problem(t().refused);
  throw new Problem(reply.error, { retry: response.status >= 500, english: true });
}

function subjectOf({ model, sentence, to, target, ablate, window, pieces, begin }) {
  return { model, sentence, to, target, ablate, window, pieces, begin };
}

/** What the server makes of `state` now: its models, and the subject without what this model lacks. */
export async function open(state) {
  if (!live) return { subject: {}, dropped: [] };
  const opened = await request("open", subjectOf(state));
  version = opened.version;
  return opened;
}

/** Ask about the sentence in `state`. The fields are those of `PageQuestion` in data.py. */
export async function ask(state, name, { kind = "encoder", word = 0, layer = 1, head = 1, other = "" } = {}) {
  const [subject, question] = [subjectOf(state), [name, kind, word, layer, head, other]];
  const key = JSON.stringify(live ? [version, subject, question] : question);
  if (known.has(key)) return known.get(key);
  if (!live) throw new Problem(t().notSaved);
  const reply = await request("ask", { subject, question });
  if (reply.version !== version) throw new Outdated();
  known.set(key, reply.answer);
  if (known.size > KEPT) known.delete(known.keys().next().value);
  return reply.answer;
}
