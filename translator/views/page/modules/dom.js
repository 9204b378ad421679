// Elements are built here, and never from markup, so a user's text stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("aria-") || (value !== false && value != null)) element.setAttribute(name, value);
  }
  return replace(element, ...children);
}

/** Set an element's children. Lists are flattened, and `false`, `null` and `undefined` are left out. */
export function replace(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** An HTML element. `name` is a tag with its classes, as in "p.note". */
export function html(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = fill(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const byId = (id) => document.getElementById(id);
export const paragraph = (...children) => html("p", {}, ...children);
export const finding = (...children) => html("p.finding", {}, ...children);
export const note = (...children) => html("p.note", {}, ...children);
export const tr = (...cells) => html("tr", {}, ...cells);

/** A table of the classes `name`. `head`, `body` and the optional `foot` are its rows. */
export const table = (name, head, body, foot) =>
  html(`table.${name}`, {}, html("thead", {}, head), html("tbody", {}, body), foot && html("tfoot", {}, foot));

/** A box that scrolls sideways, so that a wide picture never has to shrink its text. */
export const scroller = (id, ...children) => html("div.scroller", { id, tabindex: 0 }, ...children);
