const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [WIDTH, ROW, LEFT, RIGHT, LABEL] = [720, 28, 240, 480, 130];
const FAINT = 0.02; // with no word chosen, lighter lines would only blur the rest

const headCount = data.kinds[data.kind].layers[0].length;
const everyHead = [...Array(headCount).keys()];
let shown = data.head ? [data.head - 1] : everyHead;
let kept = { side: "queries", index: data.word }; // the word in view when the pointer is on none

const kind = () => data.kinds[byId("kind").value];
const layer = () => kind().layers[byId("layer").value - 1];
const colour = (head) => data.colours[head % data.colours.length];
const middle = (index) => (index + 0.5) * ROW;
const same = (a, b) => a?.side === b?.side && a?.index === b?.index;

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function drawLines(chosen) {
  const [lines, shares] = [byId("lines"), byId("shares")];
  lines.replaceChildren();
  shares.replaceChildren();
  for (const word of byId("words").children) word.classList.toggle("chosen", same(word.place, chosen));
  const other = chosen?.side === "queries" ? "keys" : "queries";
  const means = kind()[other].map(() => 0);
  shown.forEach((head, slot) => {
    layer()[head].weights.forEach((row, query) => row.forEach((thousandths, key) => {
      const [weight, place] = [thousandths / 1000, { queries: query, keys: key }];
      if (chosen ? place[chosen.side] !== chosen.index || !weight : weight < FAINT) return;
      // Heads fan out a little, so that one does not hide another.
      const shift = (slot - (shown.length - 1) / 2) * Math.min(3, 18 / shown.length);
      add(lines, "line", {
        x1: LEFT + 4, y1: middle(query) + shift, x2: RIGHT - 4, y2: middle(key) + shift, stroke: colour(head),
        "stroke-width": 1 + weight * (shown.length > 1 ? 2.5 : 5), opacity: chosen ? weight ** 0.6 : weight,
      });
      if (!chosen) return;
      means[place[other]] += weight / shown.length;
      const size = Math.min(60, 64 / shown.length);
      const x = other === "keys" ? RIGHT + LABEL + 44 + slot * size : LEFT - LABEL - 108 + slot * size;
      const box = { x, y: place[other] * ROW + 4, height: ROW - 8, fill: colour(head) };
      const look = shown.length > 1 ? { width: size, opacity: weight ** 0.6 } : { width: size * weight };
      add(add(shares, "rect", { ...box, ...look }), "title", {}, `head ${head + 1}: ${weight.toFixed(3)}`);
    }));
  });
  if (!chosen) return;
  const x = other === "keys" ? RIGHT + LABEL + 8 : LEFT - LABEL - 36;
  means.forEach((mean, i) => add(shares, "text", { x, y: middle(i) + 5, class: "share" }, mean.toFixed(2)));
}

function drawWords() {
  const height = ROW * Math.max(kind().queries.length, kind().keys.length);
  byId("map").setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
  byId("words").replaceChildren();
  for (const side of ["queries", "keys"]) {
    kind()[side].forEach(([text, special], index) => {
      const left = side === "queries";
      const word = add(byId("words"), "g", { class: `word ${side}${special ? " special" : ""}`, tabindex: 0 });
      add(word, "rect", { x: left ? LEFT - LABEL : RIGHT, y: index * ROW, width: LABEL, height: ROW, rx: 5 });
      const at = { x: left ? LEFT - 8 : RIGHT + 8, y: middle(index) + 5, "text-anchor": left ? "end" : "start" };
      const label = add(word, "text", at, text);
      if (label.getComputedTextLength() > LABEL - 12) {
        label.setAttribute("textLength", LABEL - 12);
        label.setAttribute("lengthAdjust", "spacingAndGlyphs");
      }
      word.place = { side, index };
      word.onmouseenter = word.onfocus = () => drawLines(word.place);
      word.onmouseleave = word.onblur = () => drawLines(kept);
      word.onclick = () => drawLines((kept = same(kept, word.place) ? null : word.place));
    });
  }
}

function drawHeads() {
  const heads = byId("heads");
  heads.replaceChildren("Head ");
  for (const head of everyHead) {
    const name = `${head + 1} ${layer()[head].badges}`.trim();
    add(heads, "button", { style: `--colour: ${colour(head)}` }, name).onclick = (event) => {
      const toggled = everyHead.filter((other) => shown.includes(other) !== (other === head));
      show(event.shiftKey && toggled.length ? toggled : [head]);
    };
  }
  add(heads, "button", {}, "all").onclick = () => show(everyHead);
  show(shown);
}

function show(heads) {
  shown = heads;
  [...byId("heads").children].forEach((button, head) => {
    button.setAttribute("aria-pressed", shown.includes(head) || shown.length === headCount);
  });
  byId("mean").hidden = shown.length === 1;
  drawLines(kept);
}

function drawKind(wanted) {
  byId("layer").replaceChildren(...kind().layers.map((_, i) => new Option(i + 1)));
  byId("layer").value = Math.min(wanted, kind().layers.length);
  drawWords();
  drawHeads();
}

byId("kind").append(...Object.entries(data.kinds).map(([name, { title }]) => new Option(title, name)));
byId("kind").value = data.kind;
byId("kind").onchange = () => {
  kept = null;
  drawKind(byId("layer").value);
};
byId("layer").onchange = drawHeads;
drawKind(data.layer);
