// The study as a jsPsych timeline. It holds no procedure: the `backend` says what to show next.
//
// A backend has `look`, `begin`, `answer`, `fault` and `questionnaire`, each of which resolves once
// what it was given is stored, and `leave`. It may know the ID of someone who is `returning`
// after a reload, or who was `invited` by their address.

import { ClipCache } from "./clips.js";
import { Refusal } from "./network.js";
import { FormPlugin, MessagePlugin, page } from "./screens.js";
import { TrialPlugin } from "./trial.js";

const BEFORE = {
  practice: ["Practice", "First you can try it out. These answers do not count."],
  start: ["Ready", "The study begins now. Keep this window in view while clips play."],
  block: ["End of a part", "Rest your eyes for a moment. The next part may look different."],
  break: ["Break", "Rest your eyes, and go on when you are ready."],
};

const when = (conditional_function, ...timeline) => ({ timeline, conditional_function });
const message = (title, text, more) => ({ type: MessagePlugin, title, text, ...more });

export async function run(connecting) {
  let backend;
  const jsPsych = initJsPsych({
    show_progress_bar: true,
    auto_update_progress_bar: false,
    message_progress_bar: "Progress",
    use_webaudio: false,
  });
  const state = { cache: new ClipCache(), ending: null };
  try {
    backend = await connecting;
    const first = await signInTimeline(backend, state);
    await jsPsych.run([first, when(() => !state.ending, ...sessionTimeline(backend, state, jsPsych))]);
  } catch (error) {
    const advice = "Your answers so far are saved. Reload this page to go on here.";
    document.body.replaceChildren(page("The study has stopped", `${error.message}\n\n${advice}`));
    if (!(error instanceof Refusal)) throw error;
    return;
  }
  document.body.replaceChildren(page("", state.ending ?? state.study.thanks));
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
      [participant, found, problem] = [null, null, error.message];
    }
  };
  const begin = async (consent) => {
    Object.assign(state, await backend.begin(participant, consent), { resumed: !consent });
    state.cache.preload(state.files);
  };
  const look = attempt(async ({ answers }) => {
    [participant] = answers;
    found = await backend.look(participant);
    if (found.state === "done") throw new Refusal("This ID has finished the study. Thank you.");
  });
  const questions = [{ text: "Your participant ID", required: true, longest: 64 }];
  const back = () => `${participant} has begun this study. If that is you, you can go on with it.`;
  if (participant) await look({ answers: [participant] });
  if (found?.state === "new" && !backend.invited) participant = null; // it was another study's
  return {
    timeline: [
      when(() => !participant, {
        type: FormPlugin,
        title: "Welcome",
        text: () => problem,
        questions,
        on_finish: look,
      }),
      when(
        () => found?.state === "new",
        message("Consent", () => found.consent, {
          buttons: ["I agree", "I do not agree"],
          deliberate: true,
          on_finish: attempt(async ({ pressed }) => {
            if (pressed) state.ending = "Nothing has been recorded. You can close this tab.";
            else await begin(true);
          }),
        }),
      ),
      when(
        () => found?.state === "begun",
        message("Welcome back", back, {
          buttons: ["That is me", "Use another ID"],
          on_finish: attempt(async ({ pressed }) => {
            if (pressed) throw new Refusal("");
            await begin(false);
          }),
        }),
      ),
    ],
    loop_function: () => !state.study && !state.ending,
  };
}

function sessionTimeline(backend, state, jsPsych) {
  let failed = false;
  const before = () => BEFORE[state.view.trial.before];
  const showProgress = () => {
    document.body.classList.add("begun");
    jsPsych.progressBar.progress = Math.min(1, state.view.trial?.progress ?? 1);
  };
  const trial = {
    type: TrialPlugin,
    study: () => state.study,
    shown: () => state.view.trial,
    cache: () => state.cache,
    async on_finish({ answer, playback, error }) {
      const { number } = state.view;
      failed = error;
      if (error) return backend.fault({ number, error, name: `${Date.now()} ${Math.random()}` });
      playback.resumed = Number(state.resumed);
      state.view = await backend.answer({ number, answer, playback });
      state.resumed = false;
      showProgress();
    },
  };
  const again = () => `The last one does not count, since ${failed}. It will be shown again.`;
  const trials = {
    timeline: [
      when(() => !failed && before(), message(() => before()[0], () => before()[1])),
      trial,
      when(() => failed, message("That did not play properly", again)),
      when(() => !failed && state.view.feedback, message(...feedback(state))),
    ],
    loop_function: () => state.view.trial,
  };
  const text = () => `${state.study.instructions}\n\n${howTo(state.study)}`;
  const instructions = message("Instructions", text, { on_start: showProgress });
  const questionnaire = {
    type: FormPlugin,
    title: "A few last questions",
    questions: () => state.study.questions,
    on_finish: ({ answers }) => backend.questionnaire(answers),
  };
  return [
    when(() => state.view.trial, instructions, trials),
    when(() => state.study.questions.length && !state.asked, questionnaire),
  ];
}

function feedback(state) {
  const title = () => ({ true: "Right", false: "Not quite" })[state.view.feedback.correct] ?? "Good";
  const text = () => {
    const { right } = state.view.feedback;
    if (right === null) return "That is how a trial goes. There is no right or wrong answer.";
    return `The answer was “${state.study.answers[right]}”.`;
  };
  return [title, text];
}

function howTo({ task, answers, replays }) {
  const keys = answers.map((answer, k) => `${answers.length > 2 ? k + 1 : "FJ"[k]} for “${answer}”`);
  const ways = {
    rating: "Click your ratings. Or type them, with Tab between them and Enter at the end.",
    sorting: "Drag the clips into order, or move them with the keyboard.",
  };
  const replay = replays && task !== "sorting" ? " Press R to see a clip again." : "";
  return (ways[task] ?? `When a clip has played, click your answer or press ${keys.join(" or ")}.`) + replay;
}
