// Retrying while the server cannot be reached, and keeping things in the browser.

import { el, sleep } from "./dom.js";

// The server understood, and said no. Its message is for the participant.
export class Refusal extends Error {}

export async function withRetries(attempt) {
  const banner = el(
    "p",
    { id: "banner", role: "alert" },
    "The connection is lost. Keep this tab open: the study goes on by itself when it is back.",
  );
  try {
    for (let tries = 0; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (tries) document.body.append(banner);
        await sleep(Math.min(0.25 * 2 ** tries, 2));
      }
    }
  } finally {
    banner.remove();
  }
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
    set: (value) => guarded((storage) => storage.setItem(key, JSON.stringify(value))),
    clear: () => guarded((storage) => storage.removeItem(key)),
  };
}

// What is stored about a session: the browser, and Prolific's parameters.
export function detailsOf(parameters) {
  const names = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"].filter((name) => parameters[name]);
  const passed = Object.fromEntries(names.map((name) => [name, String(parameters[name])]));
  return { browser: navigator.userAgent, ...passed };
}
