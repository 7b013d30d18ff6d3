// The player's backend for JATOS. With no server of ours, the procedures run here, in MicroPython.
//
// Result data is one line of JSON for each event. A visit is saved before its line is sent, and
// the line is sent again on resuming, so none is lost. Whoever reads them drops the repeats.

import { sleep } from "./dom.js";
import { Interruption, Refusal, browserStorage, detailsOf } from "./network.js";
import { download, request, waitingFor } from "./network.js";
import { run } from "./player.js";
import { python } from "./python.js";
import { say } from "./text.js";

const THANKS_SECONDS = 3; // before JATOS moves on to its end page

function fetched(file) {
  return request(async () => {
    const response = await download(file);
    if (response.ok) return response.json();
    throw response.status < 500 ? new Refusal(say("jatosNotLoaded")) : new Error(file);
  });
}

// Why jatos.js failed, if trying again at once is no use. It rejects with text, such as
// "POST to ADDRESS failed: 403, Forbidden, ...". Too much data is 413, or 400 in some versions.
function refusalIn(failure) {
  const status = Number(/ failed: (\d{3})\b/.exec(failure)?.[1]);
  if (status === 413 || (status === 400 && /size exceeds/.test(failure))) return "jatosTooLarge";
  if (/study run is invalid/.test(failure)) return "jatosInvalid"; // as when it is open twice
  return status >= 400 && status < 500 && ![408, 429].includes(status) ? "jatosRefused" : null;
}

// A reload starts a new result with a size limit of its own, but cannot reopen a run that is over.
function store(send, { dispensable = false } = {}) {
  return request(async () => {
    try {
      await send();
    } catch (failure) {
      const refusal = refusalIn(String(failure));
      if (!refusal) throw failure;
      if (refusal === "jatosTooLarge" && dispensable) return;
      throw new Interruption(say(refusal), refusal === "jatosRefused" ? ["tryAgain"] : ["reload"]);
    }
  });
}

// Participants are counted in the batch's session, which refuses a write that raced another.
async function arrivalNumber() {
  for (let tries = 0; tries < 5; tries++) {
    try {
      const number = jatos.batchSession.get("footslip") ?? 0;
      await jatos.batchSession.set("footslip", number + 1);
      return number;
    } catch {
      await sleep(Math.random());
    }
  }
  return Number(jatos.studyResultId);
}

async function connect() {
  // jatos.js calls back even if it got no data, and then knows neither the ID nor the visit.
  if (!jatos.componentList?.length) throw new Refusal(say("jatosNotLoaded"));
  const exported = await fetched("study.json");
  const call = await python(exported);
  const { edition, study } = exported;
  const parameters = jatos.urlQueryParameters;
  const saved = (participant) =>
    browserStorage("localStorage", `footslip ${exported.name} ${participant.toLowerCase()}`);
  const visitOf = (participant) =>
    [saved(participant).get(), jatos.studySessionData.visit]
      .filter((each) => each?.participant.toLowerCase() === participant.toLowerCase())
      .sort((one, other) => other.answers.length - one.answers.length)[0];
  let visit;

  async function record(kind, content) {
    const time = new Date().toISOString();
    const line = { footslip: exported.version, visit: visit.name, kind, time, ...content };
    visit.last = `${JSON.stringify(line)}\n`;
    await send();
  }

  async function send() {
    const dispensable = saved(visit.participant).set(visit); // either copy resumes the visit
    await store(() => jatos.setStudySessionData({ visit }), { dispensable });
    await store(() => jatos.appendResultData(visit.last));
  }

  async function addParticipant(participant) {
    const [seed, ...name] = crypto.getRandomValues(new Uint32Array(3));
    const number = await waitingFor(arrivalNumber());
    visit = { participant, seed, number, name: name.join("-"), answers: [], asked: false };
    const details = { ...detailsOf(parameters), jatos_result: String(jatos.studyResultId) };
    await record("begin", { participant, edition, seed, number, details });
  }

  return {
    returning: jatos.studySessionData.visit?.participant,
    invited: parameters.PROLIFIC_PID ?? parameters.id,
    prolific: exported.prolific || Boolean(parameters.PROLIFIC_PID),
    async look(participant) {
      if (participant.length > 64) throw new Refusal(say("idTooLong"));
      return { state: visitOf(participant) ? "begun" : "new", consent: study.consent, study };
    },
    async begin(participant, consent) {
      visit = visitOf(participant);
      await (consent ? addParticipant(participant) : send());
      const [files, view] = call(
        "session = Session(protocol, *given)\nresult = [session.files(), session.view()]",
        [visit.seed, visit.number, visit.answers],
      );
      return { study, files, view, asked: visit.asked };
    },
    async answer({ number, answer, playback }) {
      const [clips, view] = call("result = [session.record(given)['clips'], session.view()]", answer);
      visit.answers.push(answer);
      await record("answer", { number, clips, answer, playback });
      return view;
    },
    fault: (fault) => record("fault", fault),
    questionnaire(answers) {
      visit.asked = true;
      return record("questionnaire", { answers });
    },
    // Someone who declines leaves the run as it is, since it may hold an earlier person's visit.
    // Aborting would delete those answers, and ending would keep that person from going on.
    async leave(tookPart) {
      if (!tookPart) return;
      await sleep(THANKS_SECONDS);
      jatos.endStudy();
    },
  };
}

jatos.onLoad(() => run(connect));
