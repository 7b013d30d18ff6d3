// Covers the page while the window is too small for any of the study's trials, or the device
// cannot be calibrated.

import { button, el } from "./dom.js";
import { beginScreen } from "./input.js";
import { page } from "./screens.js";
import { say } from "./text.js";
import { TrialView } from "./trial_view.js";

const PROGRESS_BAR = 30; // pixels, as in the style sheet

const cover = el("dialog", { id: "too-small" });
const changes = new EventTarget();
let watched = null;

// From now on, and at every change of size. With null, it stops.
export function watchWindow(study) {
  if (study === watched) return;
  watched = study;
  check();
}

export async function untilWindowFits() {
  while (cover.open) await new Promise((resolve) => onChange("fits", resolve));
}

export function onTooSmall(act, signal) {
  onChange("small", act, signal);
}

function onChange(name, act, signal) {
  changes.addEventListener(name, act, { once: true, signal });
}

// Each kind of trial is laid out unseen, with the study's own words, and measured.
export function fits(study, size = {}) {
  const mayBeTold = !["match", "sorting"].includes(study.task);
  const trials = study.layouts.flatMap((each) => (mayBeTold ? [each, { ...each, told: 0 }] : each));
  return trials.every((shown) => {
    const { element, layout } = new TrialView(study, shown, () => {});
    Object.assign(element.style, size);
    document.body.append(element);
    const hasRoom = layout.fit();
    element.remove();
    return hasRoom;
  });
}

function check() {
  const isRunning = document.querySelector(".jspsych-content");
  if (watched && isRunning) {
    const hasMouse = matchMedia("(any-pointer: fine)").matches;
    if (watched.calibrate && !hasMouse) return show(say("computerTitle"), say("computerNeeded"));
    if (!fits(watched)) return showTooSmall();
  }
  if (!cover.open) return;
  cover.close();
  cover.remove();
  beginScreen();
  changes.dispatchEvent(new Event("fits"));
}

function showTooSmall() {
  const enlarge = () => document.documentElement.requestFullscreen().catch(() => {});
  const canEnlarge = document.fullscreenEnabled && !document.fullscreenElement;
  const buttons = canEnlarge && el("div", { className: "buttons" }, button(say("fullScreen"), "", enlarge));
  const text = [advice(), "tooSmallGoesOn", "tooSmallElsewhere"].map((key) => say(key)).join("\n\n");
  show(say("tooSmallTitle"), text, buttons);
}

function show(title, text, buttons) {
  cover.ariaLabel = title;
  cover.replaceChildren(page(title, text, buttons));
  if (cover.open) return;
  document.body.append(cover);
  cover.showModal();
  cover.scrollTop = 0; // the focus on its button has scrolled the title away
  beginScreen();
  changes.dispatchEvent(new Event("small"));
}

// A turned device may lose more room to its browser, which cannot be known beforehand.
function advice() {
  if (!matchMedia("(pointer: coarse)").matches) return "tooSmallWindow";
  const sides = [screen.width, screen.height];
  const [short, long] = [Math.min(...sides), Math.max(...sides)];
  const [width, height] = innerWidth < innerHeight ? [long, short] : [short, long];
  const turned = { width: `${width}px`, height: `${height - PROGRESS_BAR}px` };
  return fits(watched, turned) ? "tooSmallTurn" : "tooSmallScreen";
}

addEventListener("resize", check);
// Escape would close it. A browser may refuse to let the page prevent that twice.
cover.onkeydown = (event) => (event.key === "Escape" ? event.preventDefault() : undefined);
cover.oncancel = (event) => event.preventDefault();
cover.onclose = check;
