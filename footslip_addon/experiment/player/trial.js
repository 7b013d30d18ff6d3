// The jsPsych plugin for one trial. It gives the answer with its playback, or else a `fault`.

import { PlaybackError, allowToPlay, firstFrame, mayPlay, playThrough, untilOutOfStep } from "./clips.js";
import { button, el, sleep } from "./dom.js";
import { beginScreen, ignoreHeldKeys, onKeys } from "./input.js";
import { say } from "./text.js";
import { TrialView } from "./trial_view.js";
import { onTooSmall, untilWindowFits } from "./window_check.js";

const { ParameterType } = jsPsychModule;
// A volume that nobody hears. A muted clip would not wait for the headphones as its partner does.
const FAINT = 1e-4;

export class TrialPlugin {
  static info = {
    name: "footslip-trial",
    version: "1",
    parameters: {
      study: { type: ParameterType.OBJECT },
      shown: { type: ParameterType.OBJECT },
      cache: { type: ParameterType.OBJECT },
    },
    data: { answer: {}, playback: {}, fault: {} },
  };

  async trial(display, { study, shown, cache }) {
    const over = new AbortController();
    try {
      return await new TrialPresenter(study, shown, cache, over.signal).run(display);
    } catch (error) {
      if (!(error instanceof PlaybackError)) throw error;
      cache.forget([...shown.clips, ...shown.references]);
      return { fault: { kind: error.kind, error: `a clip ${error.message}` } };
    } finally {
      over.abort();
    }
  }
}

class TrialPresenter {
  #videos = [];
  #judged = []; // every video but the references
  #played = new Set();
  #replays = 0;
  #sizes; // as they were when the clips last played
  #give;
  #refused = []; // for each video that waits for the Play button, what starts it

  constructor(study, shown, cache, signal) {
    Object.assign(this, { study, shown, cache, signal, sorts: study.task === "sorting" });
    this.view = new TrialView(study, shown, (given) => this.#give(given));
  }

  async run(display) {
    const { element, layout, below, response, replay } = this.view;
    beginScreen();
    display.append(element);
    layout.keepFitted(this.signal);
    for (let first = true; ; first = false) {
      await this.#play(first);
      const [asked, open] = [performance.now(), new AbortController()];
      const given = new Promise((resolve) => (this.#give = resolve));
      replay.disabled = this.sorts || this.#replays >= this.study.replays;
      below.classList.add("open");
      ignoreHeldKeys();
      response.open(open.signal);
      if (!replay.disabled) onKeys({ r: () => this.#give({ again: true }) }, open.signal);
      const { answer, again } = await given;
      open.abort();
      below.classList.remove("open");
      if (!again) return { answer, playback: this.#playback(performance.now() - asked) };
      this.#replays++;
    }
  }

  async #play(first) {
    const ready = (clips) => Promise.all(clips.map((clip) => this.cache.video(clip, this.signal)));
    const panes = first ? this.view.looping : [];
    const loops = await ready(panes.map((pane) => pane.clip));
    const turns = await ready(this.sorts ? [] : this.shown.clips);
    this.#videos = [...loops, ...turns];
    this.#judged.push(...(this.sorts ? loops : turns));
    await untilWindowFits();
    const covered = new Promise((_, reject) => {
      onTooSmall(() => reject(new PlaybackError("covered")), this.signal);
    });
    const looped = loops.map(async (video, k) => {
      video.loop = true;
      panes[k].screen.append(video);
      await this.#playThrough(video);
      this.#played.add(panes[k]);
    });
    const once = this.study.task === "paired" ? this.#together(turns) : this.#inTurn(turns);
    const playing = Promise.race([Promise.all([...looped, once]), covered]);
    this.cache.idle = playing.catch(() => {});
    await playing;
    this.#sizes = this.#measure();
  }

  async #inTurn(videos) {
    for (const [turn, video] of videos.entries()) {
      this.view.nameTurn(turn);
      this.view.panes[0].screen.replaceChildren(video);
      video.muted = !this.study.sound;
      await sleep(this.study.gap);
      await this.#playThrough(video);
      this.#played.add(turn);
      this.view.nameTurn(null);
    }
  }

  // The shorter clip keeps its last frame while the other goes on. Both have the same sound, so
  // only the longer is heard.
  async #together(videos) {
    videos.forEach((video, k) => this.view.panes[k].screen.replaceChildren(video));
    const [shorter, longer] = [...videos].sort((a, b) => a.duration - b.duration);
    if (this.study.sound) [longer.muted, shorter.volume] = [false, FAINT];
    await Promise.all([sleep(this.study.gap), ...videos.map(firstFrame)]);
    shorter.muted = shorter.volume > 2 * FAINT; // as it is on iOS, which ignores the volume
    const start = () => Promise.all(videos.map((video) => this.#playThrough(video)));
    // The other clip must not start without the other.
    const waits = this.study.sound && !(await mayPlay(longer));
    const ended = waits ? new Promise((resolve) => this.#onPlay(() => resolve(start()))) : start();
    await Promise.race([ended, untilOutOfStep(videos)]);
    videos.forEach((_, k) => this.#played.add(k));
  }

  #playThrough(video) {
    return playThrough(video, this.signal, (start) => this.#onPlay(start));
  }

  #onPlay(start) {
    if (this.#refused.push(start) === 1) this.#offerPlay();
  }

  // One press allows all of the trial's videos, so that the second of a pair follows by itself.
  #offerPlay() {
    const play = button(say("play"), say("keyEnter"), () => {
      offer.remove();
      this.#videos.forEach(allowToPlay);
      for (const start of this.#refused.splice(0)) start();
    });
    const offer = el("div", { className: "play-offer" }, el("p", {}, say("playNeeded")), play);
    this.view.element.append(offer);
    play.focus();
  }

  #measure() {
    const [{ screen: pane }] = this.view.panes;
    return {
      clip_width: pane.clientWidth,
      clip_height: pane.clientHeight,
      pixel_ratio: devicePixelRatio,
      window_width: innerWidth,
      window_height: innerHeight,
      screen_width: screen.width,
      screen_height: screen.height,
    };
  }

  #playback(milliseconds) {
    if (this.view.looping.some((pane) => pane.screen.firstChild.error)) {
      throw new PlaybackError("stopped");
    }
    const counts = this.#judged.map((video) => video.getVideoPlaybackQuality());
    const sum = (key) => counts.reduce((total, count) => total + count[key], 0);
    return {
      played: this.#played.size,
      response_ms: Math.round(milliseconds),
      replays: this.#replays,
      frames: sum("totalVideoFrames"),
      dropped_frames: sum("droppedVideoFrames"),
      ...(this.sorts ? this.#measure() : this.#sizes),
    };
  }
}
