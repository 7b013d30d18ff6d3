// Putting clips in order: by dragging with a mouse or a finger, by two clicks, or by keyboard.

import { button, el } from "./dom.js";
import { say } from "./text.js";

const DRAG = 6; // pixels that a pointer moves before its press is a drag
const MIDDLE = 0.2; // of a clip's size; a drop this near its centre takes its place
const HALF_GAP = 6; // between panes, as in the style sheet

// Panes are reordered by style alone, since a video that is moved in the page stops.
export function sorting(study, give, panes) {
  const order = panes.map((_, k) => k);
  let held = null;
  const arrange = () => {
    order.forEach((shown, place) => {
      const word = { 0: study.ends[0], [order.length - 1]: study.ends[1] }[place];
      const number = place + 1;
      panes[shown].figure.style.order = place;
      panes[shown].figure.classList.toggle("held", shown === held);
      panes[shown].caption.textContent = word ? say("numberedEnd", { number, word }) : number;
    });
  };
  const move = (shown, place) => {
    order.splice(place, 0, ...order.splice(order.indexOf(shown), 1));
    arrange();
  };
  const focus = (shown) => {
    panes.forEach(({ figure }, k) => (figure.tabIndex = k === shown ? 0 : -1));
    panes[shown].figure.focus();
  };
  const press = (shown) => {
    if (held !== null) move(held, order.indexOf(shown));
    focus(held ?? shown);
    held = held === null ? shown : null;
    arrange();
  };
  const open = () => {
    panes.forEach(({ figure }, shown) => {
      figure.classList.add("movable");
      const drop = (place) => {
        held = null;
        move(shown, place);
        focus(shown);
      };
      const figures = () => order.map((each) => panes[each].figure);
      figure.onpointerdown = (event) => follow(event, figures(), drop, () => press(shown));
      figure.onkeydown = (event) => {
        const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
        const place = order.indexOf(shown) + step;
        if (place in order) held === shown ? move(shown, place) : focus(order[place]);
        else if (event.key !== " ") return;
        else if (!event.repeat) press(shown);
        event.preventDefault();
      };
    });
    focus(order[0]);
  };
  arrange();
  const help = [
    el("p", { className: "quiet keyboard" }, say("sortingHelp")),
    el("p", { className: "quiet touch" }, say("sortingHelpTouch")),
  ];
  const done = button(say("done"), say("keyTabEnter"), () => give([...order]));
  return { element: el("div", { className: "sorting" }, help, done), open };
}

// Follows a pointer from where it went down on one of `figures`, until it drops that or has tapped.
function follow(down, figures, drop, tap) {
  if (!down.isPrimary || down.button) return;
  down.preventDefault();
  const [figure, over] = [down.currentTarget, new AbortController()];
  const boxes = figures.map((each) => each.querySelector(".screen").getBoundingClientRect());
  const marker = el("div", { className: "drop-marker" });
  let target = null;
  const end = () => {
    over.abort();
    marker.remove();
    figure.classList.remove("dragged");
    figure.style.translate = "";
  };
  const on = (name, act) => {
    const listener = (event) => event.pointerId === down.pointerId && act(event);
    figure.addEventListener(name, listener, { signal: over.signal });
  };
  figure.setPointerCapture(down.pointerId);
  on("pointermove", ({ clientX: x, clientY: y }) => {
    const [across, downwards] = [x - down.clientX, y - down.clientY];
    if (!target && Math.hypot(across, downwards) < DRAG) return;
    target = dropAt(boxes, figures.indexOf(figure), x, y);
    for (const [key, pixels] of Object.entries(target.line)) marker.style[key] = `${pixels}px`;
    figure.classList.add("dragged");
    figure.style.translate = `${across}px ${downwards}px`;
    figure.parentElement.append(marker);
  });
  on("pointerup", () => {
    end();
    if (target) drop(target.place);
    else tap();
  });
  on("lostpointercapture", end);
}

// The `place` that the clip at `from` gets if dropped at a point, and a `line` in the gap there.
function dropAt(boxes, from, x, y) {
  const distances = boxes.map(({ left, right, top, bottom }) =>
    Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom)),
  );
  const nearest = distances.indexOf(Math.min(...distances));
  const { left, right, top, bottom, width, height } = boxes[nearest];
  const isColumn = boxes[1].top >= boxes[0].bottom;
  const offset = (isColumn ? (y - top) / height : (x - left) / width) - 0.5;
  const isAfter = Math.abs(offset) < MIDDLE ? nearest > from : offset > 0;
  const gap = nearest + isAfter;
  const line = isColumn
    ? { left, width, top: isAfter ? bottom + HALF_GAP : top - HALF_GAP, height: 0 }
    : { top, height, left: isAfter ? right + HALF_GAP : left - HALF_GAP, width: 0 };
  return { place: gap > from ? gap - 1 : gap, line };
}
