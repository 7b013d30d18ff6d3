// The player's backend for `footslip study serve`.

import { Interruption, Refusal, browserStorage, detailsOf, download, request } from "./network.js";
import { run } from "./player.js";
import { say } from "./text.js";

const parameters = Object.fromEntries(new URLSearchParams(location.search));
const thisTab = browserStorage("sessionStorage", "footslip");
const key = browserKey();
let signedIn, unsent;

// By this, a server that other machines can reach knows the browser that a session was in.
function browserKey() {
  const kept = browserStorage("localStorage", "footslip key");
  const key = kept.get() ?? crypto.getRandomValues(new Uint32Array(6)).join("-");
  kept.set(key);
  return key;
}

function post(name, content) {
  return request(async () => {
    const response = await download(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ key, ...signedIn, ...content }),
    });
    if ([403, 404].includes(response.status)) throw new Interruption(say("addressChanged"));
    const reply = await response.json();
    if (response.ok) return reply;
    if (reply.code === "resultsGone") throw new Interruption(say(reply.code), ["tryAgain", "startAgain"]);
    if (reply.code === "notStored") throw new Interruption(say(reply.code));
    if (response.status >= 500) throw new Error(reply.error);
    if (!reply.code) console.error(reply.error); // in English, for the researcher
    const code = reply.code ?? (name === "look" ? "idInvalid" : "requestRefused");
    throw Object.assign(new Refusal(say(code)), { code });
  });
}

// It is kept in the browser until the server has it, in case both go away in between.
async function answer(given) {
  unsent.set(given);
  try {
    return (await post("answer", given)).view;
  } finally {
    unsent.clear();
  }
}

run(() => ({
  returning: thisTab.get(),
  invited: parameters.PROLIFIC_PID ?? parameters.id,
  prolific: Boolean(parameters.PROLIFIC_PID),
  look: (participant) => post("look", { participant }),
  async begin(participant, consent, code) {
    const begun = await post("begin", { participant, consent, code, details: detailsOf(parameters) });
    signedIn = { participant, token: begun.token, session: begun.session };
    thisTab.set(participant);
    unsent = browserStorage("localStorage", `footslip ${begun.session}`);
    return unsent.get() ? { ...begun, view: await answer(unsent.get()) } : begun;
  },
  answer,
  fault: (fault) => post("fault", fault),
  questionnaire: (answers) => post("questionnaire", { answers }),
  leave: thisTab.clear,
}));
