// Keys, and the guard that keeps a double click, a double tap or a held key to one screen.

const DOUBLE = 500; // milliseconds; the usual longest gap within a double click

let guardedUntil = null; // null until something has been pressed
let shortcut = null; // the code of the key that was last taken by `onKeys`
const pressedHere = new Set(); // keys that went down on this screen

const isEarly = () => guardedUntil !== null && performance.now() < guardedUntil;
const guard = () => (guardedUntil = performance.now() + DOUBLE);

// Whether a press may act. If so, the next one has to wait.
export function acceptPress() {
  if (isEarly()) return false;
  guard();
  return true;
}

// A screen may come late from the server, just as someone presses again for the last one.
export function beginScreen() {
  if (guardedUntil !== null) guard();
  ignoreHeldKeys();
  scrollTo(0, 0);
}

export const ignoreHeldKeys = () => pressedHere.clear();

// Enter then only confirms what an IME offers. Safari has ended the composition by that time.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// By its place, since a French keyboard needs Shift for digits and an IME hides which key it was.
export function digitOf({ key, code }) {
  if (/^\d$/.test(key)) return key;
  return (key === "Process" ? /^(?:Digit|Numpad)(\d)$/ : /^Digit(\d)$/).exec(code)?.[1];
}

// Until `signal` aborts. Letters and digits also go by their place, for other keyboard layouts.
export function onKeys(actions, signal) {
  const listener = (event) => {
    const placed = /^[ -~]$/.test(event.key) ? "" : event.code.replace(/^Key/, "").toLowerCase();
    const action = actions[event.key.toLowerCase()] ?? actions[digitOf(event) ?? placed];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]") || pressesButton(event)) return;
    event.preventDefault();
    if (event.repeat || !acceptPress()) return;
    shortcut = event.code;
    action();
  };
  document.addEventListener("keydown", listener, { signal });
}

function pressesButton({ key, target }) {
  return target instanceof HTMLButtonElement && (key === "Enter" || key === " ");
}

function dropIf(name, isUnmeant) {
  const listener = (event) => {
    if (!isUnmeant(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener(name, listener, { capture: true });
}

dropIf("keydown", (event) => {
  const { key, code, repeat } = event;
  if (repeat) return key === "Enter" || pressesButton(event) || !pressedHere.has(code);
  pressedHere.add(code);
  if (code !== shortcut) shortcut = null;
  return code === shortcut && isEarly(); // or a doubled F would be typed into the questionnaire
});

// Enter in a form clicks its button too. `detail` counts the clicks of a slower double click.
dropIf("click", ({ target, detail, pointerType }) => {
  const button = target.closest("button");
  if (button && detail > 1 && pointerType !== "touch") return true;
  return button?.type === "button" ? !acceptPress() : isEarly();
});
dropIf("mousedown", ({ detail }) => detail > 1 && isEarly()); // it would select a word
addEventListener("submit", guard, { capture: true });
