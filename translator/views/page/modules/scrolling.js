// A redraw replaces the page's elements. This keeps the reader's place, press and keyboard focus through it.

import { byId } from "./dom.js";

const CONTROLS = "button, .box, input";
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();

// A click is lost if its button is replaced between the press and the release.
let [pressed, release] = [null, () => {}];
function press({ target, key }) {
  if (!target.closest?.(CONTROLS) || (key && key !== " ")) return;
  release();
  pressed = new Promise((resolve) => {
    release = resolve;
    setTimeout(resolve, 1000);
  });
}
const releaseAfter = (delay) => () => setTimeout(release, delay);
for (const name of ["pointerdown", "keydown"]) addEventListener(name, press, true);
for (const name of ["click", "keyup", "pointercancel"]) addEventListener(name, releaseAfter(0), true);
// Safari gives no focus to a button that is clicked.
addEventListener("click", ({ target }) => target.closest?.(CONTROLS)?.focus({ preventScroll: true }), true);

/** Resolves once no control is being pressed. */
export const released = () => pressed;

/** Scroll an element's own box, and not the page, until the element is in view. */
function reveal(element) {
  const scroller = element.closest(".scroller");
  const [inner, outer] = [element, scroller].map(box);
  if (inner.left < outer.left || inner.right > outer.right) {
    scroller.scrollLeft += inner.left - outer.left - outer.width / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    scroller.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

/** The dock floats at the foot of the window. It goes to the top while it would hide the focused control. */
function dodge() {
  const [dock, focused] = [byId("dock"), document.activeElement];
  if (dock.contains(focused) || !focused.matches(CONTROLS)) return;
  const { top, bottom } = box(focused);
  dock.classList.toggle("aside", bottom > innerHeight - dock.offsetHeight && top < innerHeight);
}
addEventListener("focusin", () => requestAnimationFrame(dodge));

export function keepingPlace(redraw) {
  const focused = document.activeElement;
  const region = focused.closest("#dock, #sentences, #map, #view");
  const anchor = region?.id === "view" ? box(focused).top : null;
  const scrolled = all(".scroller[id]").map((one) => [one.id, one.scrollLeft, one.scrollTop]);
  // What lies above a switch may grow, which scrolling makes up for. At the page's top nothing could make up for a loss.
  const isSwitch = focused.matches(".switch");
  byId("sentences").style.minHeight = isSwitch ? `${box(byId("sentences")).height}px` : "";
  document.body.style.minHeight = isSwitch ? `${scrollY + 2 * innerHeight}px` : "";
  redraw();
  for (const [id, left, top] of scrolled) byId(id)?.scrollTo(left, top);
  all("[data-reveal]").forEach(reveal);
  const again = byId(focused.id);
  if (again && anchor != null) scrollBy(0, box(again).top - anchor);
  if (isSwitch) document.body.style.minHeight = `${scrollY + innerHeight}px`;
  if (focused !== document.body) {
    // If the control has gone, the focus moves to its like, or else to the view.
    const like = region?.id === "dock" && region.querySelector("button");
    (again || like || byId("view")).focus({ preventScroll: true });
    if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
  }
  dodge();
}

/** A step of the tour begins at the top of the page, or on a small screen at the step's own top. */
export function toTopOfStep() {
  scrollTo(0, 0);
  if (box(byId("panel")).top > innerHeight * 0.3) byId("tabs").scrollIntoView();
}

/** After a change of view, scroll to it unless its first lines are in sight already. */
export function bringIntoView() {
  const { top } = box(byId("panel"));
  if (top < 0 || top > innerHeight * 0.45) byId("tabs").scrollIntoView();
}
