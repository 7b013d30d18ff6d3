// The player's backend for JATOS. With no server of ours, the procedures run here, in MicroPython.
//
// Result data is one line of JSON for each event. A visit is saved before its line is sent, and
// the line is sent again on resuming, so none is lost. Whoever reads them drops the repeats.

import { sleep } from "./dom.js";
import { Refusal, detailsOf, browserStorage, withRetries } from "./network.js";
import { run } from "./player.js";
import { python } from "./python.js";

const THANKS_SECONDS = 3; // before JATOS moves on to its end page

async function fetched(file) {
  return withRetries(async () => {
    const response = await fetch(file);
    if (!response.ok) throw new Error(`${file}: ${response.status}`);
    return response.json();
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
    saved(visit.participant).set(visit);
    await withRetries(async () => jatos.setStudySessionData({ visit }));
    await withRetries(async () => jatos.appendResultData(visit.last));
  }

  async function addParticipant(participant) {
    const [seed, ...name] = crypto.getRandomValues(new Uint32Array(3));
    const number = await arrivalNumber();
    visit = { participant, seed, number, name: name.join("-"), answers: [], asked: false };
    const details = { ...detailsOf(parameters), jatos_result: String(jatos.studyResultId) };
    await record("begin", { participant, edition, seed, number, details });
  }

  return {
    returning: jatos.studySessionData.visit?.participant,
    invited: parameters.PROLIFIC_PID ?? parameters.id,
    async look(participant) {
      if (participant.length > 64) throw new Refusal("This ID is too long.");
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
    async leave(tookPart) {
      await sleep(THANKS_SECONDS);
      if (tookPart) jatos.endStudy();
      else jatos.abortStudy("No consent");
    },
  };
}

jatos.onLoad(() => run(connect()));
