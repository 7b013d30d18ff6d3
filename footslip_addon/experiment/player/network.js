// Waiting for the server and saying so, retrying, and keeping things in the browser.

import { button, el, sleep } from "./dom.js";
import { page } from "./screens.js";
import { say } from "./text.js";

// In seconds: until the banner shows, until it gives advice, and until a silent request is made anew.
const [PATIENCE, LONG_WAIT, SILENCE] = [2, 30, 20];

// The server understood, and said no. Its message is for the participant.
export class Refusal extends Error {}

// A refusal that can be put right. Each of the `ways` on names a button's text: "tryAgain" repeats
// the request, and any other loads the page again.
export class Interruption extends Refusal {
  constructor(message, ways = ["tryAgain"]) {
    super(message);
    this.ways = ways;
  }
}

export async function withRetries(attempt) {
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await sleep(Math.min(0.25 * 2 ** tries, 2));
    }
  }
}

const banner = el("p", { id: "banner", role: "alert" });
const overdue = new Set();

// For what holds the participant up. Clips that are fetched ahead must not cover one that plays.
export async function waitingFor(promise) {
  const wait = {};
  const tell = (key) => {
    if (document.getElementById("loading")) return; // which says as much
    overdue.add(wait);
    banner.textContent = say(key);
    document.body.append(banner);
  };
  const timers = [
    setTimeout(tell, 1000 * PATIENCE, "waiting"),
    setTimeout(tell, 1000 * LONG_WAIT, "stillWaiting"),
  ];
  try {
    return await promise;
  } finally {
    timers.forEach(clearTimeout);
    overdue.delete(wait);
    if (!overdue.size) banner.remove();
  }
}

// Repeats `attempt` until it succeeds or is refused for good, and keeps the participant informed.
export async function request(attempt) {
  for (;;) {
    try {
      return await waitingFor(withRetries(attempt));
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      await untilRetried(error);
    }
  }
}

async function untilRetried({ message, ways }) {
  const dialog = el("dialog", { ariaLabel: say("stoppedTitle") });
  const take = (way) => () => (way === "tryAgain" ? dialog.close() : location.reload());
  const buttons = ways.map((way, k) => button(say(way), k ? "" : say("keyEnter"), take(way)));
  dialog.append(page(say("stoppedTitle"), message, el("div", { className: "buttons" }, buttons)));
  document.body.append(dialog);
  dialog.showModal();
  buttons[0].focus({ preventScroll: true });
  await new Promise((resolve) => (dialog.onclose = resolve));
  dialog.remove();
}

// The reply with its whole body. It may be slow, but fails once nothing has come for a while.
export async function download(address, options = {}) {
  const silent = new AbortController();
  let timer;
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), 1000 * SILENCE);
  };
  try {
    heard();
    const response = await fetch(address, { ...options, signal: silent.signal });
    const [reader, parts] = [response.body?.getReader(), []];
    for (let part; (part = (await reader?.read())?.value); heard()) parts.push(part);
    return new Response(parts.length ? new Blob(parts) : null, response);
  } finally {
    clearTimeout(timer);
  }
}

// A link in index.html would keep the page blank for as long as the server is silent.
export function loadStyles() {
  return withRetries(() => {
    const link = document.head.appendChild(el("link", { rel: "stylesheet", href: "player.css" }));
    return new Promise((resolve, reject) => {
      link.onload = resolve;
      link.onerror = () => reject(link.remove());
    });
  });
}

// A browser may have been told to store nothing, which costs only the resuming.
export function browserStorage(kind, key) {
  const guarded = (use) => {
    try {
      return use(window[kind]);
    } catch {
      return null;
    }
  };
  return {
    get: () => guarded((storage) => JSON.parse(storage.getItem(key))),
    // True if it was stored.
    set: (value) => guarded((storage) => storage.setItem(key, JSON.stringify(value)) ?? true),
    clear: () => guarded((storage) => storage.removeItem(key)),
  };
}

// What is stored about a session: the browser, and Prolific's parameters.
export function detailsOf(parameters) {
  const names = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"].filter((name) => parameters[name]);
  const passed = Object.fromEntries(names.map((name) => [name, String(parameters[name])]));
  return { browser: navigator.userAgent, ...passed };
}
