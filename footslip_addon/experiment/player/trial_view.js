// What is on the page in a trial: the clips' panes, the question, and the way to answer.

import { button, el } from "./dom.js";
import { Layout } from "./layout.js";
import { picking, rating } from "./responses.js";
import { sorting } from "./sorting.js";
import { say } from "./text.js";
import { wantedScale } from "./viewing.js";

export class TrialView {
  // `give` is called with the `answer`, or with `again` for a replay.
  constructor(study, { clips, references, prompt = "", told = null, practice = false }, give) {
    const [sorts, compares] = [study.task === "sorting", study.task === "paired"];
    this.layout = new Layout(wantedScale(study));
    // Two references stand on either side of the clip, as their answers do.
    const names = study.task === "match" ? study.answers : references.map(() => say("reference"));
    const add = (from, to) =>
      references.slice(from, to).map((clip, k) => this.layout.add(clip, [names[from + k]]));
    const left = Math.ceil(references.length / 2);
    const turns = study.task === "choice" ? study.answers : [say("firstClip"), say("secondClip")];
    this.looping = add(0, left);
    // A pair's panes have one size throughout the study, whatever the sizes of their clips.
    this.panes = sorts || compares
      ? (compares ? study.layouts[0].clips : clips).map((clip) => this.layout.add(clip))
      : [this.layout.add(clips[0], study.paired ? turns : [])];
    this.looping.push(...add(left), ...(sorts ? this.panes : []));
    if (study.paired) this.nameTurn(null);

    const kind = { rating, sorting }[study.task] ?? picking;
    this.response = kind(study, (answer) => give({ answer }), this.panes);
    this.replay = button(say("playAgain"), "R", () => give({ again: true }));
    this.below = el("div", { className: "response" }, heading(study, told), this.response.element);
    if (study.replays && !sorts) this.below.append(this.replay);
    const note = practice && el("p", { className: "corner" }, say("practiceTitle"));
    const className = compares ? "trial pair" : this.looping.length ? "trial" : "trial alone";
    this.layout.sideBySide = compares;
    const above = promptAbove(study, prompt);
    const isAlone = className === "trial alone";
    // The question hides a clip that is alone, and so has the prompt again.
    if (above && isAlone) this.below.prepend(el("p", { dir: "auto" }, prompt));
    // The clips take no more room than they need, so that the prompt stays near them.
    if (compares || (above && isAlone && !study.paired)) {
      const height = Math.ceil(this.panes[0].clip.height * (wantedScale(study) ?? 1));
      this.layout.element.style.maxHeight = `${height}px`;
      this.panes[0].caption.style.display = "none";
    }
    this.element = el("div", { className }, note, above, this.layout.element, this.below);
  }

  // Shows the name of the first or the second of two clips, or neither.
  nameTurn(turn) {
    const names = [...this.panes[0].caption.children];
    names.forEach((name, k) => (name.style.visibility = k === turn ? "" : "hidden"));
  }
}

// Null if the study has no prompts. It keeps room for the longest, so that no clip moves.
function promptAbove({ layouts: [{ prompt: longest }] }, prompt) {
  if (!longest) return null;
  const element = el("div", { className: "prompt" }, el("p", { dir: "auto" }, prompt));
  element.dataset.longest = longest;
  return element;
}

function heading(study, told) {
  const rates = study.task === "rating";
  if (told === null) return !rates && el("h2", {}, study.question);
  const values = { rating: told, answer: study.answers[told] };
  return el("h2", { className: "told" }, say(rates ? "toldRating" : "toldAnswer", values));
}
