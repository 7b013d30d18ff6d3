// Elements and keys. A study's text only ever becomes text nodes.

export function el(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function paragraphs(text) {
  return text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => el("p", {}, part));
}

export function button(label, key, onclick) {
  return el("button", { type: "button", onclick }, label, key && el("kbd", {}, key));
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// Until `signal` aborts. Letters and digits also go by their place, for other keyboard layouts.
export function onKeys(actions, signal) {
  const listener = (event) => {
    const placed = /^[ -~]$/.test(event.key) ? "" : event.code.replace(/^Key/, "").toLowerCase();
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    const action = actions[event.key.toLowerCase()] ?? actions[digit ?? placed];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) action(event);
  };
  document.addEventListener("keydown", listener, { signal });
}

// A held key must not press the button of the next screen as well.
document.addEventListener("keydown", (event) => {
  const presses = event.key === "Enter" || event.target instanceof HTMLButtonElement;
  if (event.repeat && presses && event.key !== "Tab") event.preventDefault();
});
