// A redraw replaces the page's elements. This keeps the reader's place through it.

import { byId } from "./dom.js";

const all = (selector) => [...document.querySelectorAll(selector)];

/** Scroll an element's own box, and not the page, until the element is in view. */
function reveal(element) {
  const box = element.closest(".scroller");
  const [inner, outer] = [element, box].map((one) => one.getBoundingClientRect());
  if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 2;
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
}

export function keepingPlace(redraw) {
  const focused = document.activeElement;
  // The translation above the grid grows when a head goes off, and the switch must stay under the pointer.
  const anchor = focused.matches(".tile .switch") ? focused.getBoundingClientRect().top : null;
  const scrolled = all(".scroller[id]").map((box) => [box.id, box.scrollLeft, box.scrollTop]);
  redraw();
  for (const [id, left, top] of scrolled) byId(id)?.scrollTo(left, top);
  all("[data-reveal]").forEach(reveal);
  const again = focused.id && byId(focused.id);
  if (!again) return;
  again.focus({ preventScroll: true });
  if (anchor != null) scrollBy(0, again.getBoundingClientRect().top - anchor);
}
