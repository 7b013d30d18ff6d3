// Lays clips out at their own size, or all smaller alike if the window has no room.

import { el } from "./dom.js";

const GAP = 16; // pixels between panes, as in the style sheet
const CAPTION = 30;

export class Layout {
  element = el("div", { className: "layout" });
  #panes = [];

  // With `wraps`, the panes take as many rows as leave them largest.
  constructor(signal, wraps) {
    const observer = new ResizeObserver(() => this.#fit(wraps));
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  add(clip, label) {
    const screen = el("div", { className: "screen" });
    const caption = el("figcaption", {}, label);
    const pane = { clip, screen, caption, figure: el("figure", {}, caption, screen) };
    this.#panes.push(pane);
    this.element.append(pane.figure);
    return pane;
  }

  #fit(wraps) {
    const count = this.#panes.length;
    const sizes = (key) => this.#panes.map(({ clip }) => clip[key]);
    const total = sizes("width").reduce((sum, width) => sum + width);
    const scaleIn = (columns) => {
      const rows = Math.ceil(count / columns);
      const across = (this.element.clientWidth - GAP * (columns - 1)) / ((total * columns) / count);
      const down = (this.element.clientHeight + GAP) / rows - GAP - CAPTION;
      return Math.max(0.1, Math.min(1, across, down / Math.max(...sizes("height"))));
    };
    const choices = (wraps ? [1, 2, 3, 4] : [1]).map((rows) => Math.ceil(count / rows));
    const columns = choices.reduce((best, each) => (scaleIn(each) > scaleIn(best) ? each : best));
    this.element.style.gridTemplateColumns = `repeat(${columns}, min-content)`;
    for (const { clip, screen } of this.#panes) {
      screen.style.width = `${Math.floor(clip.width * scaleIn(columns))}px`;
      screen.style.height = `${Math.floor(clip.height * scaleIn(columns))}px`;
    }
  }
}
