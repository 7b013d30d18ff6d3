// The jsPsych plugins for everything around the trials: a message, and a form.

import { button, el, paragraphs } from "./dom.js";
import { acceptPress, beginScreen, isComposing, onKeys } from "./input.js";
import { typedNumber, written } from "./numbers.js";
import { say } from "./text.js";

const { ParameterType } = jsPsychModule;
const LARGEST_NUMBER = 1e12; // as on the server
const text = (fallback) => ({ type: ParameterType.STRING, default: fallback });

export function page(title, body, ...more) {
  return el("main", {}, title && el("h1", {}, title), paragraphs(body), ...more);
}

export const when = (conditional_function, ...timeline) => ({ timeline, conditional_function });
export const message = (title, text, more) => ({ type: MessagePlugin, title, text, ...more });

// Gives the index of the button that was `pressed`.
export class MessagePlugin {
  static info = {
    name: "footslip-message",
    version: "1",
    parameters: {
      title: text(""),
      text: text(""),
      buttons: { type: ParameterType.STRING, array: true, default: [] },
      deliberate: { type: ParameterType.BOOL, default: false }, // Enter alone presses no button
    },
    data: { pressed: {} },
  };

  trial(display, { title, text, buttons, deliberate }) {
    const over = new AbortController();
    return new Promise((resolve) => {
      const keys = [say(deliberate ? "keyTabEnter" : "keyEnter")];
      const labels = buttons.length ? buttons : [say("continue")];
      const made = labels.map((label, k) => button(label, keys[k], () => resolve({ pressed: k })));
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
        if (event.key !== "Enter" || isComposing(event)) return;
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
  // A field of the type "number" goes by the browser's language, and drops what it cannot read.
  // A phone's keypad for decimals has no minus sign.
  const typed = number
    ? { type: "text", className: "number", inputMode: lowest >= 0 ? "decimal" : "text" }
    : { type: "text", maxLength: longest, pattern: ".*\\S.*" };
  const legend = el("legend", {}, text, !required && el("span", { className: "quiet" }, ` ${say("optional")}`));
  const input = inputs.length ? inputs : el("input", { ariaLabel: text, ...typed, ...shared });
  if (number && !inputs.length) {
    input.oninput = () => input.setCustomValidity(numberProblem(input.value, lowest, highest));
  }
  const limits = limitsText(lowest, highest);
  return el("fieldset", {}, legend, input, limits && el("span", { className: "quiet limits" }, limits));
}

function limitsText(lowest, highest) {
  const [hasLowest, hasHighest] = [lowest !== undefined, highest !== undefined];
  if (!hasLowest && !hasHighest) return "";
  const key = hasLowest && hasHighest ? "numberBetween" : hasLowest ? "numberFrom" : "numberUpTo";
  return say(key, { lowest: hasLowest && written(lowest), highest: hasHighest && written(highest) });
}

function numberProblem(typed, lowest, highest) {
  if (!typed) return "";
  const [value, least, most] = [typedNumber(typed), lowest ?? -LARGEST_NUMBER, highest ?? LARGEST_NUMBER];
  if (Number.isNaN(value)) return say("numberNeeded");
  if (least <= value && value <= most) return "";
  return Math.abs(value) > LARGEST_NUMBER ? limitsText(least, most) : limitsText(lowest, highest);
}

// In any form, a browser would ask for a missing answer in its own language.
const asked = new Set();
const askFor = ({ target }) => {
  if (target.validity.customError) return;
  target.setCustomValidity(say("answerNeeded"));
  asked.add(target);
};
const forgetAsking = () => {
  asked.forEach((input) => input.setCustomValidity(""));
  asked.clear();
};
addEventListener("invalid", askFor, { capture: true });
addEventListener("input", forgetAsking, { capture: true });

function reply({ choices = [], number }, given) {
  if (!given) return null;
  if (choices.length) return choices[given];
  return number ? typedNumber(given) : given;
}
