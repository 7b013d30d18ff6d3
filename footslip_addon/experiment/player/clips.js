// Fetching clips whole before they are needed, and playing them without controls.

import { el } from "./dom.js";
import { Refusal, download, waitingFor, withRetries } from "./network.js";

const MOST_BYTES = 400e6;
const LATE = (seconds) => 1.5 * seconds + 3; // by when a clip that plays has ended

// A clip was not seen whole.
export class PlaybackError extends Error {}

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
    await until(video, "loadeddata", 30, { error: "could not be decoded" });
    if (Math.abs(video.duration - clip.seconds) > 0.1) throw new PlaybackError("is cut short");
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
      throw new PlaybackError(`could not be fetched (${error.message})`);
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
export async function playThrough(video, signal) {
  while (document.hidden) await once(document, "visibilitychange");
  signal.throwIfAborted();
  const failures = { error: "could not be decoded", pause: "was paused", ratechange: "was sped up" };
  if (!video.loop) failures.seeking = "was skipped through";
  const ended = until(video, video.loop ? "seeked" : "ended", LATE(video.duration), failures, true);
  video.classList.add("playing");
  const started = video.play().catch((error) => {
    throw new PlaybackError(`would not start (${error.name})`);
  });
  await Promise.all([started, ended]);
  video.classList.toggle("playing", video.loop);
  if (video.loop) video.onpause = () => video.play().catch(() => {});
}

function once(target, name) {
  return new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
}

function until(video, wanted, seconds, failures, watched = false) {
  const over = new AbortController();
  const listen = (target, name, act) => target.addEventListener(name, act, { signal: over.signal });
  let timer;
  return new Promise((resolve, reject) => {
    const fail = (cause) => reject(new PlaybackError(cause));
    listen(video, wanted, resolve);
    for (const [name, cause] of Object.entries(failures)) {
      listen(video, name, () => video.ended || fail(cause));
    }
    if (watched) listen(document, "visibilitychange", () => fail("played in a hidden tab"));
    timer = setTimeout(() => document.hidden || fail("stalled"), 1000 * seconds);
  }).finally(() => {
    clearTimeout(timer);
    over.abort();
  });
}
