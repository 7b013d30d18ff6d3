// The ways to answer. Each has an `element`, and `open`, which lets the participant call `give`.

import { button, el } from "./dom.js";
import { digitOf, onKeys } from "./input.js";
import { say } from "./text.js";

const PAUSE = 1500; // milliseconds, after which a digit begins a new number
const LONGEST_ROW = 13; // ratings side by side; a longer scale has rows of ten

export function picking(study, give) {
  const hasSides = study.answers.length === 2 || study.task === "paired";
  const keys = study.answers.map((_, k) => (hasSides ? "fjt"[k] : String(k + 1)));
  const buttons = study.answers.map((text, k) => button(text, keys[k].toUpperCase(), () => give(k)));
  if (hasSides) buttons.push(...buttons.splice(1, 1)); // a tie stands between left and right
  return {
    element: el("div", { className: "buttons" }, buttons),
    open: (signal) => onKeys(Object.fromEntries(keys.map((key, k) => [key, () => give(k)])), signal),
  };
}

export function rating(study, give) {
  const values = Array.from({ length: study.highest - study.lowest + 1 }, (_, k) => study.lowest + k);
  const usual = study.stock_question ? ["leastNatural", "mostNatural"] : ["lowEnd", "highEnd"];
  const words = study.ends.length ? study.ends : usual.map((key) => say(key));
  // Each end has its number, so that it is clear however the scale wraps.
  const end = (number, k) => el("span", { className: "end" }, say("numberedEnd", { number, word: words[k] }));
  const rows = study.scales.map((name, k) => {
    const element = row(name, `scale${k}`, values, values);
    element.classList.add("numbers");
    const isLong = element.classList.toggle("long", values.length > LONGEST_ROW);
    element.style.setProperty("--columns", isLong ? 10 : values.length);
    element.append(el("div", { className: "ends" }, [study.lowest, study.highest].map(end)));
    return element;
  });
  const places = study.scales.map((_, k) => k);
  const compared = study.compare && row(study.compare, "higher", study.scales, places);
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
function row(title, name, labels, values) {
  const inputs = values.map((value) => el("input", { type: "radio", name, value, required: true }));
  const options = inputs.map((input, k) => el("label", {}, input, el("span", {}, String(labels[k]))));
  const element = el("div", { className: "scale", role: "radiogroup", ariaLabel: title });
  element.append(el("b", {}, title), el("div", { className: "options" }, options));
  let [typed, last] = ["", 0];
  element.onkeydown = (event) => {
    const isMinus = event.key === "-" || (event.key === "Process" && event.code === "Minus");
    const key = isMinus && labels[0] < 0 ? "-" : (digitOf(event) ?? event.key);
    const { timeStamp } = event;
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
