// Fetching clips whole before they are needed, and playing them without controls.

import { el, sleep } from "./dom.js";
import { Refusal, download, waitingFor, withRetries } from "./network.js";

const MOST_BYTES = 400e6;
const LATE = (seconds) => 1.5 * seconds + 3; // by when a clip that plays has ended
const MOST_APART = 0.25; // seconds, by which one of two clips side by side may lead the other

// Why a clip was not seen whole, as it is logged for the researcher.
const CAUSES = {
  missing: "could not be fetched",
  undecoded: "could not be decoded",
  short: "is cut short",
  paused: "was paused",
  sped: "was sped up",
  skipped: "was skipped through",
  hidden: "played in a hidden tab",
  covered: "played in a window that was too small",
  stalled: "stalled",
  apart: "fell out of step with the one beside it",
  stopped: "stopped looping",
  unstarted: "would not start",
};

export class PlaybackError extends Error {
  constructor(kind, detail) {
    super(detail ? `${CAUSES[kind]} (${detail})` : CAUSES[kind]);
    Object.assign(this, { kind, detail });
  }
}

export class ClipCache {
  #blobs = new Map();
  #bytes = 0;
  idle = Promise.resolve(); // pending while clips play, when fetching would cost frames

  async preload(files) {
    for (const file of files) {
      if (this.#bytes > 0.75 * MOST_BYTES) return;
      await this.idle;
      await this.#blob(file).catch(() => {});
    }
  }

  // A video that is ready to start. It is let go when `signal` aborts.
  async video(clip, signal) {
    const video = el("video", { muted: true, playsInline: true, preload: "auto", tabIndex: -1 });
    video.disablePictureInPicture = video.disableRemotePlayback = true;
    const address = URL.createObjectURL(await waitingFor(this.#blob(clip.file)));
    signal.addEventListener("abort", () => {
      URL.revokeObjectURL(address);
      video.removeAttribute("src");
      video.load();
    });
    video.src = address;
    video.load(); // iOS loads nothing unasked, and may load no frame before it plays
    await until(video, "loadedmetadata", 30, { error: "undecoded" }, signal);
    if (Math.abs(video.duration - clip.seconds) > 0.1) throw new PlaybackError("short");
    return video;
  }

  forget(clips) {
    for (const { file } of clips) this.#blobs.delete(file);
  }

  #blob(file) {
    const blob = this.#blobs.get(file) ?? this.#fetch(file);
    this.#blobs.delete(file); // so that the first is always the longest unused
    this.#blobs.set(file, blob);
    return blob;
  }

  async #fetch(file) {
    const blob = await withRetries(async () => {
      const response = await download(file);
      if (!response.ok) throw new (response.status < 500 ? Refusal : Error)(response.status);
      return new Blob([await response.blob()], { type: "video/mp4" });
    }).catch((error) => {
      this.#blobs.delete(file);
      throw new PlaybackError("missing", error.message);
    });
    this.#bytes += blob.size;
    if (this.#bytes > MOST_BYTES) this.#dropOldest();
    return blob;
  }

  async #dropOldest() {
    const [[file, blob]] = this.#blobs;
    this.#blobs.delete(file);
    const { size } = await blob.catch(() => ({ size: 0 }));
    this.#bytes -= size;
  }
}

// Resolves once it has been seen from start to end. One that loops then goes on.
// If the browser wants a press first, `whenRefused` gets a function to call within that press.
export async function playThrough(video, signal, whenRefused) {
  while (document.hidden) await once(document, "visibilitychange");
  signal.throwIfAborted();
  try {
    await playOnce(video, signal);
  } catch (error) {
    if (error.detail !== "NotAllowedError") throw error;
    await new Promise((resolve) => whenRefused(() => resolve(playOnce(video, signal))));
  }
  video.classList.toggle("playing", video.loop);
  if (video.loop) video.onpause = () => video.play().catch(() => {});
}

// Resolves when it can start at once, or after a second, since iOS may load no frame unplayed.
export async function firstFrame(video) {
  if (video.readyState < video.HAVE_FUTURE_DATA) await Promise.race([once(video, "canplay"), sleep(1)]);
}

// Never resolves. It rejects if videos that were started together drift apart.
export function untilOutOfStep(videos) {
  const shortest = Math.min(...videos.map((video) => video.duration));
  return new Promise((_, reject) => {
    const check = () => {
      const times = videos.map((video) => Math.min(video.currentTime, shortest));
      if (Math.max(...times) - Math.min(...times) > MOST_APART) reject(new PlaybackError("apart"));
    };
    for (const video of videos) video.addEventListener("timeupdate", check);
  });
}

// Whether the browser would start it now. Safari wants a press for a video that has sound.
export async function mayPlay(video) {
  video.play().catch(() => {});
  if (video.paused) return false;
  video.pause();
  await once(video, "pause");
  return true;
}

// Safari lets a video play later on if it was once started within a press.
export function allowToPlay(video) {
  if (video.isConnected) return;
  video.play().catch(() => {});
  video.pause();
}

async function playOnce(video, signal) {
  if (video.error) throw new PlaybackError("undecoded");
  const failures = { error: "undecoded", pause: "paused", ratechange: "sped" };
  if (!video.loop) failures.seeking = "skipped";
  const wanted = video.loop ? "seeked" : "ended";
  const ended = until(video, wanted, LATE(video.duration), failures, signal, true);
  video.classList.add("playing");
  const started = video.play().catch((error) => {
    video.classList.remove("playing");
    throw new PlaybackError("unstarted", error.name);
  });
  await Promise.all([started, ended]);
}

function once(target, name) {
  return new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
}

function until(video, wanted, seconds, failures, signal, watched = false) {
  const over = new AbortController();
  const listen = (target, name, act) => target.addEventListener(name, act, { signal: over.signal });
  let timer;
  return new Promise((resolve, reject) => {
    const fail = (kind) => reject(new PlaybackError(kind));
    listen(video, wanted, resolve);
    listen(signal, "abort", () => reject(signal.reason));
    for (const [name, kind] of Object.entries(failures)) {
      listen(video, name, () => video.ended || fail(kind));
    }
    if (watched) listen(document, "visibilitychange", () => fail("hidden"));
    timer = setTimeout(() => document.hidden || fail("stalled"), 1000 * seconds);
  }).finally(() => {
    clearTimeout(timer);
    over.abort();
  });
}
