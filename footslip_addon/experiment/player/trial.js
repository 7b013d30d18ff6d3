// The jsPsych plugin for one trial. It gives the answer with its playback, or else an `error`.

import { PlaybackError, playThrough } from "./clips.js";
import { button, el, onKeys, sleep } from "./dom.js";
import { picking, rating, sorting } from "./responses.js";
import { Layout } from "./layout.js";
import { say } from "./text.js";

const { ParameterType } = jsPsychModule;

export class TrialPlugin {
  static info = {
    name: "footslip-trial",
    version: "1",
    parameters: {
      study: { type: ParameterType.OBJECT },
      shown: { type: ParameterType.OBJECT },
      cache: { type: ParameterType.OBJECT },
    },
    data: { answer: {}, playback: {}, error: {} },
  };

  async trial(display, { study, shown, cache }) {
    const over = new AbortController();
    try {
      return await new TrialPresenter(study, shown, cache, over.signal).run(display);
    } catch (error) {
      if (!(error instanceof PlaybackError)) throw error;
      cache.forget([...shown.clips, ...shown.references]);
      return { error: `a clip ${error.message}` };
    } finally {
      over.abort();
    }
  }
}

class TrialPresenter {
  #judged = []; // every video but the references
  #played = new Set();
  #replays = 0;

  constructor(study, shown, cache, signal) {
    Object.assign(this, { study, shown, cache, signal, sorts: study.task === "sorting" });
    this.layout = new Layout(signal, this.sorts);
    // Two references stand on either side of the clip, as their answers do.
    const { references, clips } = shown;
    const names = study.task === "match" ? study.answers : references.map(() => "Reference");
    const add = (from, to) =>
      references.slice(from, to).map((clip, k) => this.layout.add(clip, names[from + k]));
    const left = Math.ceil(references.length / 2);
    this.looping = add(0, left);
    this.panes = (this.sorts ? clips : clips.slice(0, 1)).map((clip) => this.layout.add(clip));
    this.looping.push(...add(left), ...(this.sorts ? this.panes : []));
  }

  async run(display) {
    let give;
    const kind = { rating, sorting }[this.study.task] ?? picking;
    const response = kind(this.study, (answer) => give({ answer }), this.panes);
    const replay = button(say("playAgain"), "R", () => give({ again: true }));
    const below = el("div", { className: "response" }, this.#heading(), response.element);
    if (this.study.replays && !this.sorts) below.append(replay);
    const note = this.shown.practice && el("p", { className: "corner" }, say("practiceTitle"));
    const className = this.looping.length ? "trial" : "trial alone";
    display.append(el("div", { className }, note, this.layout.element, below));
    for (let first = true; ; first = false) {
      await this.#play(first);
      const [asked, open] = [performance.now(), new AbortController()];
      const given = new Promise((resolve) => (give = resolve));
      replay.disabled = this.sorts || this.#replays >= this.study.replays;
      below.classList.add("open");
      response.open(open.signal);
      if (!replay.disabled) onKeys({ r: () => replay.click() }, open.signal);
      const { answer, again } = await given;
      open.abort();
      below.classList.remove("open");
      if (!again) return { answer, playback: this.#playback(performance.now() - asked) };
      this.#replays++;
    }
  }

  #heading() {
    const { told } = this.shown;
    const rates = this.study.task === "rating";
    if (told === null) return !rates && el("h2", {}, this.study.question);
    const values = { rating: told, answer: this.study.answers[told] };
    return el("h2", { className: "told" }, say(rates ? "toldRating" : "toldAnswer", values));
  }

  async #play(first) {
    const ready = (clips) => Promise.all(clips.map((clip) => this.cache.video(clip, this.signal)));
    const panes = first ? this.looping : [];
    const loops = await ready(panes.map((pane) => pane.clip));
    const turns = await ready(this.sorts ? [] : this.shown.clips);
    this.#judged.push(...(this.sorts ? loops : turns));
    const looped = loops.map(async (video, k) => {
      video.loop = true;
      panes[k].screen.append(video);
      await playThrough(video, this.signal);
      this.#played.add(panes[k]);
    });
    const playing = Promise.all([...looped, this.#inTurn(turns)]);
    this.cache.idle = playing.catch(() => {});
    await playing;
  }

  async #inTurn(videos) {
    const [{ screen, caption }] = this.panes;
    for (const [turn, video] of videos.entries()) {
      const names = this.study.task === "choice" ? this.study.answers : "AB";
      caption.textContent = videos.length > 1 ? names[turn] : "";
      screen.replaceChildren(video);
      await sleep(this.study.gap);
      await playThrough(video, this.signal);
      this.#played.add(turn);
      caption.textContent = "";
    }
  }

  #playback(milliseconds) {
    if (this.looping.some((pane) => pane.screen.firstChild.error)) {
      throw new PlaybackError("stopped looping");
    }
    const counts = this.#judged.map((video) => video.getVideoPlaybackQuality());
    const sum = (key) => counts.reduce((total, count) => total + count[key], 0);
    return {
      played: this.#played.size,
      response_ms: Math.round(milliseconds),
      replays: this.#replays,
      frames: sum("totalVideoFrames"),
      dropped_frames: sum("droppedVideoFrames"),
      clip_width: this.panes[0].screen.clientWidth,
      clip_height: this.panes[0].screen.clientHeight,
      pixel_ratio: devicePixelRatio,
      window_width: innerWidth,
      window_height: innerHeight,
      screen_width: screen.width,
      screen_height: screen.height,
    };
  }
}
