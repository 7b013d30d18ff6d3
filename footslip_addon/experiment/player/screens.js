// The jsPsych plugins for everything around the trials: a message, and a form.

import { button, el, paragraphs } from "./dom.js";
import { acceptPress, beginScreen, onKeys } from "./input.js";
import { say } from "./text.js";

const { ParameterType } = jsPsychModule;
const LARGEST_NUMBER = 1e12; // as on the server
const text = (fallback) => ({ type: ParameterType.STRING, default: fallback });

export function page(title, body, ...more) {
  return el("main", {}, title && el("h1", {}, title), paragraphs(body), ...more);
}

// Gives the index of the button that was `pressed`.
export class MessagePlugin {
  static info = {
    name: "footslip-message",
    version: "1",
    parameters: {
      title: text(""),
      text: text(""),
      buttons: { type: ParameterType.STRING, array: true, default: [say("continue")] },
      deliberate: { type: ParameterType.BOOL, default: false }, // Enter alone presses no button
    },
    data: { pressed: {} },
  };

  trial(display, { title, text, buttons, deliberate }) {
    const over = new AbortController();
    return new Promise((resolve) => {
      const keys = [say(deliberate ? "keyTabEnter" : "keyEnter")];
      const made = buttons.map((label, k) => button(label, keys[k], () => resolve({ pressed: k })));
      const shown = page(title, text, el("div", { className: "buttons" }, made));
      beginScreen();
      display.append(shown);
      // With the focus on a button below a long text, Space and Enter would pass that unread.
      const isAtEnd = () => made[0].getBoundingClientRect().top < innerHeight;
      shown.tabIndex = -1;
      (!deliberate && isAtEnd() ? made[0] : shown).focus({ preventScroll: true });
      const enter = () => (isAtEnd() ? resolve({ pressed: 0 }) : scrollBy(0, 0.8 * innerHeight));
      if (!deliberate) onKeys({ enter }, over.signal);
    }).finally(() => over.abort());
  }
}

// Gives the `answers` to its questions, with null for one that was left out.
export class FormPlugin {
  static info = {
    name: "footslip-form",
    version: "1",
    parameters: { title: text(""), text: text(""), questions: { type: ParameterType.OBJECT } },
    data: { answers: {} },
  };

  trial(display, { title, text, questions }) {
    const done = el("button", {}, say("continue"), el("kbd", {}, say("keyEnter")));
    const form = el("form", { autocomplete: "off" }, questions.map(field), done);
    beginScreen();
    display.append(page(title, text, form));
    form.querySelector("input").focus();
    // Enter goes on to the next question, so that it cannot send a form that is half filled in.
    const groups = [...form.querySelectorAll("fieldset")];
    groups.slice(0, -1).forEach((group, k) => {
      group.onkeydown = (event) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        if (!acceptPress()) return;
        (groups[k + 1].querySelector(":checked") ?? groups[k + 1].querySelector("input")).focus();
      };
    });
    return new Promise((resolve) => {
      form.onsubmit = (event) => {
        event.preventDefault();
        const given = new FormData(form);
        resolve({ answers: questions.map((each, k) => reply(each, given.get(`q${k}`)?.trim())) });
      };
    });
  }
}

function field({ text, choices = [], number, required, lowest, highest, longest = 2000 }, index) {
  const shared = { name: `q${index}`, required };
  const inputs = choices.map((choice, value) =>
    el("label", {}, el("input", { type: "radio", value, ...shared }), choice),
  );
  const typed = number
    ? { type: "number", step: "any", min: lowest ?? -LARGEST_NUMBER, max: highest ?? LARGEST_NUMBER }
    : { type: "text", maxLength: longest, pattern: ".*\\S.*" };
  const legend = el("legend", {}, text, !required && el("span", { className: "quiet" }, ` ${say("optional")}`));
  const input = inputs.length ? inputs : el("input", { ariaLabel: text, ...typed, ...shared });
  return el("fieldset", {}, legend, input, limitsNote(lowest, highest));
}

function limitsNote(lowest, highest) {
  const [hasLowest, hasHighest] = [lowest !== undefined, highest !== undefined];
  if (!hasLowest && !hasHighest) return null;
  const key = hasLowest && hasHighest ? "numberBetween" : hasLowest ? "numberFrom" : "numberUpTo";
  return el("span", { className: "quiet limits" }, say(key, { lowest, highest }));
}

function reply({ choices = [], number }, given) {
  if (!given) return null;
  if (choices.length) return choices[given];
  return number ? Number(given) : given;
}
