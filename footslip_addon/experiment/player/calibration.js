// Full screen, and measuring the display's size and distance, with jsPsych's own plugins.

import { el, html, paragraphs } from "./dom.js";
import { beginScreen } from "./input.js";
import { browserStorage } from "./network.js";
import { message, when } from "./screens.js";
import { say } from "./text.js";
import { isCalibrated, thisDisplay, useCalibration } from "./viewing.js";
import { fits, watchWindow } from "./window_check.js";

const MEASUREMENTS = 5;
const MOST_SPREAD = 0.4; // between the farthest and the nearest of them, as a share of their mean
const FIRST_CARD = 120; // pixels; too small to be plausible, so that it cannot be left as it is

const headed = (title, text) => () => html(el("h1", {}, say(title)), paragraphs(say(text)));
const plain = (key) => () => html(say(key));

// Shows nothing while the display is as the study needs it, so it can come before every trial.
export function displayTimeline(state) {
  return { timeline: [fullScreen(state), calibration(state)] };
}

export function leaveFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {});
}

// A browser that refuses is not asked again. Each trial records whether it was in full screen.
function fullScreen(state) {
  let isRefused = !document.fullscreenEnabled;
  return when(() => state.study.fullscreen && !isRefused && !document.fullscreenElement, {
    type: window.jsPsychFullscreen,
    css_classes: "set-up",
    message: headed("fullScreenTitle", "fullScreenNeeded"),
    button_label: plain("fullScreen"),
    on_start: () => watchWindow(null),
    on_load() {
      beginScreen();
      document.querySelector(".set-up button")?.focus();
      document.onfullscreenerror = () => (isRefused = true);
    },
    on_finish: ({ success }) => (isRefused ||= !success),
  });
}

// It is kept for this tab: a reload finds it, and someone who comes back later measures again.
function calibration(state) {
  const kept = () => browserStorage("sessionStorage", `footslip display ${state.participant}`);
  let found, problem, isAccepted, dots;
  let card = FIRST_CARD;
  const measure = {
    type: window.jsPsychVirtualChinrest,
    css_classes: "set-up",
    item_init_size: () => card,
    blindspot_reps: MEASUREMENTS,
    adjustment_prompt: headed("cardTitle", "card"),
    adjustment_button_prompt: plain("cardDone"),
    blindspot_prompt: headed("blindSpotTitle", "blindSpot"),
    blindspot_measurements_prompt: plain("measurementsLeft"),
    blindspot_done_prompt: "",
    viewing_distance_report: "none", // which has English in it, and whose repeat measures only once
    on_start: () => watchWindow(null),
    on_load() {
      beginScreen();
      dots = watchDot();
    },
    on_finish({ px2mm, view_dist_mm, item_width_px }) {
      const sizes = { pixels_per_mm: px2mm, distance_mm: Math.round(view_dist_mm) };
      found = { ...sizes, display: thisDisplay(), pixel_ratio: devicePixelRatio };
      const isPlausible = (key) => isWithin(found[key], state.study.plausible[key]);
      const isSteady = agree(dots());
      card = isPlausible("pixels_per_mm") ? item_width_px : FIRST_CARD;
      if (!isPlausible("pixels_per_mm")) problem = say("cardImplausible");
      else if (!isPlausible("distance_mm") || !isSteady) problem = say("distanceImplausible");
      else problem = lackOfRoom(state.study, found);
      isAccepted = false;
    },
  };
  const refusal = message(() => say("measureAgainTitle"), () => problem, {
    buttons: () => [say("measureAgain")],
  });
  const distance = () => say("distance", { distance: Math.round(found.distance_mm / 10) });
  const confirmation = message(() => say("blindSpotTitle"), distance, {
    buttons: () => [say("continue"), say("measureAgain")],
    on_finish({ pressed }) {
      isAccepted = !pressed;
      if (!isAccepted) return;
      useCalibration(found);
      kept().set(found);
    },
  });
  const isNeeded = () => {
    if (!state.study.calibrate || isCalibrated()) return false;
    useCalibration(kept().get());
    return !isCalibrated();
  };
  return when(isNeeded, {
    timeline: [measure, when(() => problem, refusal), when(() => !problem, confirmation)],
    loop_function: () => !isAccepted,
  });
}

const isWithin = (value, [least, most]) => least <= value && value <= most;

// The plugin gives only the mean. Returns a function that ends the watch, and gives each
// measurement's distance from the square, which is NaN if the dot had left the window.
function watchDot() {
  const [offsets, over] = [[], new AbortController()];
  let isMoving = false;
  const listener = ({ key, repeat }) => {
    const [dot, square] = ["circle", "square"].map((name) =>
      document.getElementById(`virtual-chinrest-${name}`)?.getBoundingClientRect(),
    );
    if (key !== " " || repeat || !dot) return;
    if (isMoving) offsets.push(dot.left < 0 ? NaN : square.left - dot.left);
    isMoving = !isMoving;
  };
  addEventListener("keydown", listener, { capture: true, signal: over.signal });
  return () => {
    over.abort();
    return offsets;
  };
}

function agree(offsets) {
  const mean = offsets.reduce((sum, each) => sum + each, 0) / offsets.length;
  return Math.max(...offsets) - Math.min(...offsets) <= MOST_SPREAD * mean;
}

// What to tell someone whose window cannot show the study's angle from where they sit, if anything.
function lackOfRoom(study, found) {
  const fitsAt = (distance_mm) => {
    useCalibration({ ...found, distance_mm });
    const hasRoom = fits(study);
    useCalibration(null);
    return hasRoom;
  };
  if (!study.degrees || fitsAt(found.distance_mm)) return "";
  const [nearest] = study.plausible.distance_mm;
  for (let distance = 5 * Math.floor(found.distance_mm / 50); 10 * distance > nearest; distance -= 5) {
    if (fitsAt(10 * distance)) return say("tooFar", { distance });
  }
  return `${say("tooSmallWindow")}\n\n${say("tooSmallElsewhere")}`;
}
