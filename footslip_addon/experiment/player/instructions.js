// The study's own instructions, followed by what its trials show and how they are answered.

import { say } from "./text.js";

export function instructionsFor(study) {
  const { task, answers, question, layouts } = study;
  const kind = { "yes-no": "YesNo", "same-different": "Pair", match: "Match", rating: "Rating" }[task];
  const shows = kind ?? { sorting: "Sorting", paired: "Paired" }[task] ?? (study.paired ? "Choice" : "Sides");
  const isOfSlip = study.stock_question && ["YesNo", "Choice"].includes(shows);
  const hasReference = task !== "match" && layouts.some(({ references }) => references.length);
  const byTouch = matchMedia("(pointer: coarse)").matches;
  const picks = answers.length === 2 ? "howToPick" : task === "paired" ? "howToPickOrTie" : "howToPickOfMany";
  const byKeys = { rating: "howToRate", sorting: "howToSort" }[task] ?? picks;
  const byFinger = task === "sorting" ? "howToSortTouch" : "howToAnswerTouch";
  const paragraphs = [
    study.instructions || (isOfSlip && say("aboutSlip")),
    say(`shows${shows}`, { question, first: study.ends[0], last: study.ends[1] }),
    hasReference && say("showsReference"),
    layouts.some(({ prompt }) => prompt) && say(task === "paired" ? "showsPrompt" : "showsPromptOfOne"),
    study.sound && say("hasSound"),
    say(byTouch ? byFinger : byKeys, { left: answers[0], right: answers[1], tie: answers[2] }),
    study.replays && task !== "sorting" && say(byTouch ? "howToReplayTouch" : "howToReplay"),
  ];
  return paragraphs.filter(Boolean).join("\n\n");
}
