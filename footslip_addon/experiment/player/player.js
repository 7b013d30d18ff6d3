// The study as a jsPsych timeline. It holds no procedure: the `backend` says what to show next.
//
// A backend has `look`, `begin`, `answer`, `fault` and `questionnaire`, each of which resolves once
// what it was given is stored, and `leave`. It may know the ID of someone who is `returning`
// after a reload, or who was `invited` by their address, and whether they come from `prolific`.

import { displayTimeline, leaveFullScreen } from "./calibration.js";
import { ClipCache } from "./clips.js";
import { button, el, html } from "./dom.js";
import { instructionsFor } from "./instructions.js";
import { Refusal, loadStyles } from "./network.js";
import { FormPlugin, message, page, when } from "./screens.js";
import { say, useLanguageOf } from "./text.js";
import { TrialPlugin } from "./trial.js";
import { viewingRecord } from "./viewing.js";
import { watchWindow } from "./window_check.js";

// The title, the text and the button of the screen that follows each kind of fault in playback.
const DAMAGED = ["damagedTitle", "damaged", "tryAgain"];
const FAULTS = {
  missing: ["missingTitle", "missing", "tryAgain"],
  undecoded: DAMAGED,
  short: DAMAGED,
  hidden: ["faultTitle", "faultHidden", "continue"],
  covered: ["faultTitle", "faultCovered", "continue"],
};
const OTHER_FAULT = ["faultTitle", "fault", "continue"];

export async function run(connect) {
  let backend;
  const jsPsych = initJsPsych({
    show_progress_bar: true,
    auto_update_progress_bar: false,
    message_progress_bar: () => html(say("progress")),
    use_webaudio: false,
  });
  const state = { cache: new ClipCache(), ending: null };
  try {
    await loadStyles();
    backend = await connect();
    const first = await signInTimeline(backend, state);
    document.getElementById("loading").remove();
    await jsPsych.run([first, when(() => !state.ending, ...sessionTimeline(backend, state, jsPsych))]);
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : say("failed", { error: error?.message });
    const text = state.study ? `${cause}\n\n${say("stoppedAdvice")}` : cause;
    const reload = button(say("reload"), say("keyEnter"), () => location.reload());
    document.body.replaceChildren(page(say("stoppedTitle"), text, el("div", { className: "buttons" }, reload)));
    reload.focus({ preventScroll: true });
    if (!(error instanceof Refusal)) throw error;
    return;
  }
  document.body.replaceChildren(page("", state.ending ?? state.study.thanks));
  leaveFullScreen();
  backend.leave(!state.ending);
}

// Asks again until someone has begun, or has reason to leave.
async function signInTimeline(backend, state) {
  let [participant, found, problem] = [backend.invited ?? backend.returning, null, ""];
  const attempt = (act) => async (result) => {
    try {
      await act(result);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problem = error.message;
      if (error.code !== "wrongCode" || found.state !== "locked") [participant, found] = [null, null];
    }
  };
  const begin = async (consent, code) => {
    Object.assign(state, await backend.begin(participant, consent, code), { participant, resumed: !consent });
    useLanguageOf(state.study);
    state.cache.preload(state.files);
  };
  const look = attempt(async ({ answers }) => {
    [participant, problem] = [answers[0], ""];
    found = await backend.look(participant);
    if (found.state === "done") throw new Refusal(say("idFinished"));
  });
  const questions = [{ text: say("participantId"), required: true, longest: 64 }];
  const back = () => say("welcomeBack", { participant });
  if (participant) await look({ answers: [participant] });
  if (found?.state === "new" && !backend.invited) participant = null; // it was another study's
  return {
    timeline: [
      when(() => !participant, {
        type: FormPlugin,
        title: say("welcomeTitle"),
        text: () => problem,
        questions,
        on_finish: look,
      }),
      when(
        () => found?.state === "new",
        message(say("consentTitle"), () => found.consent, {
          buttons: [say("agree"), say("decline")],
          deliberate: true,
          on_start: () => watchWindow(found.study),
          on_finish: attempt(async ({ pressed }) => {
            watchWindow(null);
            if (pressed) state.ending = say(backend.prolific ? "declinedOnProlific" : "declined");
            else await begin(true);
          }),
        }),
      ),
      when(
        () => found?.state === "begun",
        message(say("welcomeBackTitle"), back, {
          buttons: [say("thatIsMe"), say("anotherId")],
          on_finish: attempt(async ({ pressed }) => {
            if (pressed) throw new Refusal("");
            await begin(false);
          }),
        }),
      ),
      when(() => found?.state === "locked", {
        type: FormPlugin,
        title: say("lockedTitle"),
        text: () => `${say("locked", { participant })}\n\n${problem}`,
        questions: [{ text: say("resumeCode"), longest: 20 }],
        on_finish: attempt(async ({ answers: [code] }) => {
          if (!code) throw new Refusal("");
          await begin(false, code);
        }),
      }),
    ],
    loop_function: () => !state.study && !state.ending,
  };
}

function sessionTimeline(backend, state, jsPsych) {
  let failed = null;
  const before = () => state.view.trial.before;
  const showProgress = () => {
    document.body.classList.add("begun");
    jsPsych.progressBar.progress = Math.min(1, state.view.trial?.progress ?? 1);
  };
  const trial = {
    type: TrialPlugin,
    study: () => state.study,
    shown: () => state.view.trial,
    cache: () => state.cache,
    on_start: () => watchWindow(state.study),
    async on_finish({ answer, playback, fault }) {
      const { number } = state.view;
      failed = fault && (FAULTS[fault.kind] ?? OTHER_FAULT);
      const name = `${Date.now()} ${Math.random()}`;
      if (fault) return backend.fault({ number, error: fault.error, name });
      Object.assign(playback, viewingRecord(playback), { resumed: Number(state.resumed) });
      state.view = await backend.answer({ number, answer, playback });
      state.resumed = false;
      showProgress();
    },
  };
  const [title, cause, label] = [0, 1, 2].map((k) => () => say(failed[k]));
  const display = displayTimeline(state);
  const trials = {
    timeline: [
      when(() => !failed && before(), message(() => say(`${before()}Title`), () => say(before()))),
      display,
      trial,
      when(() => failed, message(title, cause, { buttons: () => [label()] })),
      when(() => !failed && state.view.feedback, message(...feedback(state))),
    ],
    loop_function: () => state.view.trial,
    on_timeline_finish: () => watchWindow(null),
  };
  const instructions = message(() => say("instructionsTitle"), () => instructionsFor(state.study), {
    on_start() {
      showProgress();
      watchWindow(state.study);
    },
  });
  const questionnaire = {
    type: FormPlugin,
    title: () => say("questionsTitle"),
    questions: () => state.study.questions,
    on_finish: ({ answers }) => backend.questionnaire(answers),
  };
  return [
    when(() => state.view.trial, display, instructions, trials),
    when(() => state.study.questions.length && !state.asked, questionnaire),
  ];
}

function feedback(state) {
  const titles = { true: "rightTitle", false: "wrongTitle", null: "noRightAnswerTitle" };
  const title = () => say(titles[state.view.feedback.correct]);
  const text = () => {
    const { right } = state.view.feedback;
    if (right === null) return say("noRightAnswer");
    return say("rightAnswer", { answer: state.study.answers[right] });
  };
  return [title, text];
}
