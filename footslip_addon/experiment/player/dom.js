// Elements. A study's text only ever becomes text nodes.

export function el(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// For jsPsych's own parts, which take HTML.
export const html = (...nodes) => el("div", {}, ...nodes).innerHTML;

export function paragraphs(text) {
  return text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => el("p", {}, part));
}

export function button(label, key, onclick) {
  return el("button", { type: "button", onclick }, label, key && el("kbd", {}, key));
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
