// The player's backend for `footslip study serve`.

import { Refusal, detailsOf, browserStorage, withRetries } from "./network.js";
import { run } from "./player.js";

const parameters = Object.fromEntries(new URLSearchParams(location.search));
const thisTab = browserStorage("sessionStorage", "footslip");
let token, unsent;

function post(name, content) {
  return withRetries(async () => {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ token, ...content }),
      signal: AbortSignal.timeout(20000),
    });
    const reply = await response.json();
    if (!response.ok) throw new (response.status < 500 ? Refusal : Error)(reply.error);
    return reply;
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

run({
  returning: thisTab.get(),
  invited: parameters.PROLIFIC_PID ?? parameters.id,
  look: (participant) => post("look", { participant }),
  async begin(participant, consent) {
    const begun = await post("begin", { participant, consent, details: detailsOf(parameters) });
    token = begun.token;
    thisTab.set(participant);
    unsent = browserStorage("localStorage", `footslip ${begun.session}`);
    return unsent.get() ? { ...begun, view: await answer(unsent.get()) } : begun;
  },
  answer,
  fault: (fault) => post("fault", fault),
  questionnaire: (answers) => post("questionnaire", { answers }),
  leave: thisTab.clear,
});
