// The ways to answer. Each has an `element`, and `open`, which lets the participant call `give`.

import { button, el, onKeys } from "./dom.js";
import { say } from "./text.js";

const PAUSE = 1500; // milliseconds, after which a digit begins a new number

export function picking(study, give) {
  const two = study.answers.length === 2;
  const keys = study.answers.map((_, k) => (two ? "fj"[k] : String(k + 1)));
  const buttons = study.answers.map((text, k) => button(text, keys[k].toUpperCase(), () => give(k)));
  return {
    element: el("div", { className: "buttons" }, buttons),
    open: (signal) => onKeys(Object.fromEntries(keys.map((key, k) => [key, () => give(k)])), signal),
  };
}

export function rating(study, give) {
  const values = Array.from({ length: study.highest - study.lowest + 1 }, (_, k) => study.lowest + k);
  const ends = study.ends.map((word) => el("span", { className: "end" }, word));
  const rows = study.scales.map((name, k) => row(name, `scale${k}`, values, values, ends));
  const places = study.scales.map((_, k) => k);
  const compared = study.compare && row(study.compare, "higher", study.scales, places, []);
  const done = el("button", {}, say("continue"), el("kbd", {}, say("keyEnter")));
  const form = el("form", { className: "ratings" }, compared, el("h2", {}, study.question), rows, done);
  form.onsubmit = (event) => {
    event.preventDefault();
    const value = (name) => Number(new FormData(form).get(name));
    give({ ratings: places.map((k) => value(`scale${k}`)), higher: compared ? value("higher") : null });
  };
  return { element: form, open: () => form.querySelector("input").focus() };
}

// The arrow keys move along a row, and a number can be typed.
function row(title, name, labels, values, ends) {
  const inputs = values.map((value) => el("input", { type: "radio", name, value, required: true }));
  const options = inputs.map((input, k) => el("label", {}, input, el("span", {}, String(labels[k]))));
  const [low, high] = ends.map((end) => end.cloneNode(true));
  const element = el("div", { className: "scale", role: "radiogroup", ariaLabel: title });
  element.append(el("b", {}, title), el("div", {}, low, options, high));
  let [typed, last] = ["", 0];
  element.onkeydown = ({ key, timeStamp }) => {
    const isDigit = /^[-\d]$/.test(key);
    if (timeStamp - last > PAUSE || !(isDigit || key === "Shift")) typed = "";
    last = timeStamp;
    if (!isDigit) return;
    const named = (text) => inputs[labels.map(String).indexOf(text)];
    typed = named(typed + key) ? typed + key : key;
    named(typed)?.focus();
    named(typed)?.click();
  };
  return element;
}

// Panes are reordered by style alone, since a video that is moved in the page stops.
export function sorting(study, give, panes) {
  const order = panes.map((_, k) => k);
  let held = null;
  const arrange = () => {
    order.forEach((shown, place) => {
      const end = { 0: study.ends[0], [order.length - 1]: study.ends[1] }[place];
      panes[shown].figure.style.order = place;
      panes[shown].figure.classList.toggle("held", shown === held);
      panes[shown].caption.textContent = [place + 1, end].filter(Boolean).join(" · ");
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
      figure.draggable = true;
      figure.onclick = () => press(shown);
      figure.ondragstart = () => (held = shown);
      figure.ondragover = (event) => event.preventDefault();
      figure.ondrop = () => press(shown);
      figure.ondragend = () => held === null || press(held);
      figure.onkeydown = (event) => {
        const place = order.indexOf(shown) + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN);
        if (place in order) held === shown ? move(shown, place) : focus(order[place]);
        else if (event.key === " ") press(shown);
        else return;
        event.preventDefault();
      };
    });
    focus(order[0]);
  };
  arrange();
  const help = say("sortingHelp");
  const done = button(say("done"), say("keyTabEnter"), () => give([...order]));
  return { element: el("div", {}, el("p", { className: "quiet" }, help), done), open };
}
