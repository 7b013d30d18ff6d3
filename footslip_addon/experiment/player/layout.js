// Lays clips out at their own size, or all smaller alike if the window has no room.

import { el } from "./dom.js";
import { LEAST_SHARE } from "./viewing.js";

// For the longer side of a clip, in CSS pixels: what is always asked for, and the most that is.
const [SMALLEST, AMPLE] = [160, 640];
const OF_A_PAIR = 240; // the most that is asked for side by side, which a turned phone has room for
const WORTH_A_ROW = 1.15; // how much larger the clips must get, for them to take more rows

// A clip may shrink to half. A large one may shrink more, the more so among many.
function leastScale(clip, ample) {
  const side = Math.max(clip.width, clip.height);
  return Math.min(side, Math.max(SMALLEST, Math.min(side / 2, ample))) / side;
}

export class Layout {
  #grid = el("div", { className: "panes" });
  #panes = [];
  #wanted;
  element = el("div", { className: "layout" }, this.#grid);
  sideBySide = false; // the clips are a left and a right one, so they keep to one row

  // With a `wanted` scale, by which clips span a visual angle, they may shrink only a little.
  constructor(wanted) {
    this.#wanted = wanted;
  }

  // `labels` are all that the caption may show. It keeps room for the longest.
  add(clip, labels = []) {
    const screen = el("div", { className: "screen" });
    const caption = el("figcaption", {}, labels.map((label) => el("span", {}, label)));
    const pane = { clip, screen, caption, figure: el("figure", {}, caption, screen) };
    this.#panes.push(pane);
    this.#grid.append(pane.figure);
    return pane;
  }

  keepFitted(signal) {
    const observer = new ResizeObserver(() => this.fit());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  // Takes as many rows as leave the clips largest. False if even their least size has no room.
  // Sizes are tried on the page, since labels take more lines as the clips get narrower.
  fit() {
    const count = this.#panes.length;
    const ample = this.sideBySide ? OF_A_PAIR : AMPLE / Math.sqrt(count);
    const least = this.#wanted
      ? LEAST_SHARE * this.#wanted
      : Math.max(...this.#panes.map(({ clip }) => leastScale(clip, ample)));
    // Up to three stand in one row or one column, so that the middle one stays in the middle.
    const rows = count > 3 ? this.#panes.map((_, k) => k + 1) : [1, this.sideBySide ? 1 : count];
    let best = null;
    for (const columns of new Set(rows.map((each) => Math.ceil(count / each)))) {
      const scale = this.#largestScale(columns, best ? WORTH_A_ROW * best.scale : least);
      if (scale) best = { columns, scale };
    }
    this.#arrange(best?.columns ?? count, best?.scale ?? least);
    return Boolean(best);
  }

  #largestScale(columns, least) {
    const most = this.#wanted ?? 1;
    if (least > most || !this.#arrange(columns, least)) return null;
    if (this.#arrange(columns, most)) return most;
    let [low, high] = [least, most];
    while (high - low > 0.002) {
      const middle = (low + high) / 2;
      [low, high] = this.#arrange(columns, middle) ? [middle, high] : [low, middle];
    }
    return low;
  }

  // Whether they then fit.
  #arrange(columns, scale) {
    this.#grid.style.gridTemplateColumns = `repeat(${columns}, min-content)`;
    for (const { clip, screen } of this.#panes) {
      screen.style.width = `${Math.round(clip.width * scale)}px`;
      screen.style.height = `${Math.round(clip.height * scale)}px`;
    }
    const { clientWidth, clientHeight } = this.element;
    return this.#grid.offsetWidth <= clientWidth && this.#grid.offsetHeight <= clientHeight;
  }
}
